#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <utility>

#include "core/error.h"
#include "io/formats/layouts.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

// Where each graph's nodes, or edges, start.
std::vector<Index> offsets_from(const Table& counts) {
  std::vector<Index> offsets = whole_numbers(counts, 0, 0, INT32_MAX);
  offsets.insert(offsets.begin(), 0);
  std::partial_sum(offsets.begin(), offsets.end(), offsets.begin());
  return offsets;
}

// Each graph numbers its nodes from 0; the ids count through all graphs.
Table edge_table(const Table& local, const std::vector<Index>& first_nodes,
                 const std::vector<Index>& first_edges) {
  if (first_edges.size() != first_nodes.size() || first_edges.back() != local.rows())
    refuse(
        "{} has {}, which is not what num-edge-list.csv says; the files do not belong together, or one is "
        "cut off",
        local.name, counted(local.rows(), "row"));
  Table edges{local.name, {{"source"}, {"target"}}};
  for (std::size_t end = 0; end < 2; ++end) {
    const std::vector<Index> nodes = whole_numbers(local, end, 0, first_nodes.back() - 1);
    for (std::size_t g = 0; g + 1 < first_edges.size(); ++g) {
      for (Index e = first_edges[g]; e < first_edges[g + 1]; ++e) {
        if (first_nodes[g] + nodes[e] >= first_nodes[g + 1])
          refuse("{}, line {}: graph {} has no node {}", local.name, local.line(e), g, nodes[e]);
        edges.columns[end].cells.push_back(std::to_string(first_nodes[g] + nodes[e]));
      }
    }
  }
  return edges;
}

bool holds_only(const Table& table, std::string_view letters, std::string_view missing_value = "") {
  const auto is_valid = [&](std::string_view cell) {
    return cell == missing_value ||
           without_zero_fraction(cell).find_first_not_of(letters) == std::string_view::npos;
  };
  return std::ranges::all_of(
      table.columns, [&](const Column& column) { return std::ranges::all_of(column.cells, is_valid); });
}

// A few integers for each node or edge of a multi-graph dataset are codes, as of atoms and bonds.
bool holds_category_codes(const Table& features, bool is_collection) {
  constexpr std::size_t kMaxCodes = 32;
  return is_collection && features.columns.size() <= kMaxCodes && holds_only(features, "0123456789");
}

void add_features(RawData& raw, Table features, bool is_collection) {
  if (holds_category_codes(features, is_collection)) {
    raw.categories = append_columns(*raw.nodes, std::move(features), "code");
    return;
  }
  raw.matrix_name = features.name;
  raw.matrix = matrix_of(features);
}

// Returns the names of the columns that are 1 in `row`, and "?NAME" for those that are blank.
std::string join_labels(const Table& labels, Index row) {
  std::vector<std::string> present, missing;
  for (const Column& task : labels.columns) {
    if (task.cells[row].empty() || task.cells[row] == "nan") missing.push_back('?' + task.name);
    if (task.cells[row].starts_with('1')) present.push_back(task.name);
  }
  if (missing.size() == labels.columns.size()) return "";
  if (present.empty()) present.emplace_back(missing.empty() ? "no_label" : "?no_label");
  present.append_range(missing);
  return fmt::format("{}", fmt::join(present, ";"));
}

// Several columns of 0 and 1 are several labels. With missing values or amounts, each is a task that
// `--label` can choose. For graphs, the default is then all of them, with the missing ones marked.
void add_labels(Table& table, Table labels, bool of_graphs) {
  if (labels.columns.size() > 1 && holds_only(labels, "01", "nan")) {
    Column joined{"label",
                  Cells::generate(labels.rows(), [&](Index row) { return join_labels(labels, row); })};
    const auto is_complete = [](std::string_view cell) { return !cell.empty() && !cell.contains('?'); };
    if (std::ranges::all_of(joined.cells, is_complete)) {
      labels.columns = {std::move(joined)};
    } else if (of_graphs && labels.rows() == table.rows()) {
      table.columns.push_back(std::move(joined));
    }
  }
  append_columns(table, std::move(labels), "label");
}

// Of the first folder under split/.
void add_split(Table& table, Parts& parts, Reporter& reporter) {
  const std::vector<std::string> choices = parts.ending_with("/train.csv");
  if (choices.empty()) return;
  const std::string folder = std::filesystem::path(choices[0]).parent_path().filename().string();
  if (choices.size() > 1) reporter.notice("{} has several splits; {} is used", parts.path(), quote(folder));
  std::vector<std::string_view> part_of(table.rows());
  for (const std::string_view part : {"train", "valid", "test"}) {
    if (const auto rows = take_numbers(parts, fmt::format("/{}/{}.csv", folder, part), reporter)) {
      for (const Index row : whole_numbers(*rows, 0, 0, table.rows() - 1)) part_of[row] = part;
    }
  }
  Column& column = table.columns.emplace_back(Column{"split"});
  for (const std::string_view part : part_of) column.cells.push_back(part);
}

}  // namespace

std::optional<RawData> read_ogb(Parts& parts, Reporter& reporter) {
  const std::optional<Table> node_counts = take_numbers(parts, "/num-node-list.csv", reporter);
  if (!node_counts) return std::nullopt;
  const std::optional<Table> edge_counts = take_numbers(parts, "/num-edge-list.csv", reporter),
                             edges = take_numbers(parts, "/edge.csv", reporter);
  if (!edge_counts || !edges)
    refuse("{} is in the OGB raw layout, but lacks edge.csv or num-edge-list.csv", parts.path());
  const std::vector<Index> first_nodes = offsets_from(*node_counts);
  check_declared_nodes(node_counts->name, first_nodes.back(), edges->rows());
  RawData raw{
      .name = parts.path(), .edges = edge_table(*edges, first_nodes, offsets_from(*edge_counts)), .sides = 1};
  Table& nodes = raw.nodes.emplace(Table{node_counts->name, {counting_column("id", first_nodes.back(), 0)}});

  std::optional<Table> graph_labels = take_numbers(parts, "/graph-label.csv", reporter);
  const bool is_collection = node_counts->rows() > 1 || graph_labels;
  if (is_collection) {
    Column& graphs = nodes.columns.emplace_back(Column{"graph"});
    for (Index g = 0; g < node_counts->rows(); ++g) {
      while (graphs.cells.size() < first_nodes[g + 1]) graphs.cells.push_back(std::to_string(g));
    }
    raw.graphs = Table{graph_labels ? graph_labels->name : node_counts->name,
                       {counting_column("graph", node_counts->rows(), 0)}};
    if (graph_labels) add_labels(*raw.graphs, *std::move(graph_labels), true);
    raw.graph_columns_are_labels = true;
  }
  if (auto features = take_numbers(parts, "/node-feat.csv", reporter))
    add_features(raw, *std::move(features), is_collection);
  if (auto features = take_numbers(parts, "/edge-feat.csv", reporter)) {
    const bool has_codes = holds_category_codes(*features, is_collection);
    std::vector<std::string> names = append_columns(raw.edges, *std::move(features), "edge_feature");
    if (has_codes) raw.edge_categories = std::move(names);
  }
  if (auto labels = take_numbers(parts, "/node-label.csv", reporter)) {
    const std::size_t before = nodes.columns.size();
    add_labels(nodes, *std::move(labels), false);
    for (std::size_t c = before; c < nodes.columns.size(); ++c)
      raw.never_features.push_back(nodes.columns[c].name);
  }
  add_split(is_collection ? *raw.graphs : nodes, parts, reporter);
  return raw;
}

}  // namespace hiergraph
