#include "io/formats/graph_tables.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "dataset/schema/column_names.h"
#include "io/table_rows.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

constexpr std::string_view kCaption = "(caption)";

Column* find_exactly(Table& table, std::string_view name) {
  const auto found = std::ranges::find(table.columns, name, &Column::name);
  return found == table.columns.end() ? nullptr : &*found;
}

// Rows that give no weight weigh 1. GML and Pajek call it a value.
void complete_weights(Table& edges) {
  const Column* found = edges.find(kWeightNames);
  Column* weights = find_exactly(edges, found != nullptr ? found->name : "value");
  if (weights == nullptr || (found == nullptr && !NumberColumn(edges, *weights).is_mostly_numbers())) return;
  const auto get_weight = [&](Index row) { return weights->cells[row].empty() ? "1" : weights->cells[row]; };
  *weights = {found != nullptr ? found->name : "weight", Cells::generate(edges.rows(), get_weight)};
}

// Writers give a node that has no caption its id.
void settle_captions(Table& nodes) {
  Column* captions = find_exactly(nodes, kCaption);
  if (captions == nullptr) return;
  Interner distinct;
  const std::vector<NodeId> numbers = distinct.add_all(captions->cells);
  const SparseMatrix rows_of = members_of(numbers, distinct.size());
  Cells kept;
  Index filled = 0;
  double kinds = 0;
  for (Index row = 0; row < nodes.rows(); ++row) {
    const Index alike = rows_of.row_size(numbers[row]);
    kept.push_back(alike == 1 && captions->cells[row] == nodes.columns[0].cells[row] ? ""
                                                                                     : captions->cells[row]);
    filled += kept[row].empty() ? 0 : 1;
    kinds += kept[row].empty() ? 0 : 1 / static_cast<double>(alike);
  }
  const bool repeat = 2 * std::lround(kinds) <= filled;
  *captions = {repeat && nodes.find(kLabelNames) == nullptr ? "label" : "caption", std::move(kept)};
  if (filled == 0) nodes.columns.erase(nodes.columns.begin() + (captions - nodes.columns.data()));
}

}  // namespace

void check_declared_nodes(const std::string& name, Index nodes, Index edges) {
  constexpr Index kFree = 5'000'000, kPerEdge = 100;
  if (nodes <= std::min<Index>(kFree + kPerEdge * edges, INT32_MAX)) return;
  refuse("{} claims {} for at most {}; the limit is {}, and {} more for each entry", name,
         counted(nodes, "node"), counted(edges, "entry", "entries"), with_commas(kFree), kPerEdge);
}

TableBuilder::TableBuilder(const File& file, std::vector<std::string> fixed)
    : table_{file.name},
      fixed_count_(static_cast<NodeId>(fixed.size())),
      spare_cells_(10'000'000 + 4 * std::ssize(file.bytes)) {
  for (std::string& name : fixed) table_.columns.push_back({std::move(name)});
}

void TableBuilder::add_row(Index line, std::initializer_list<std::string_view> fixed) {
  table_.set_line(rows(), line);
  auto column = table_.columns.begin();
  for (const std::string_view cell : fixed) (column++)->cells.push_back(trim(cell));
}

NodeId TableBuilder::column_of(std::string_view attribute) {
  const NodeId column = fixed_count_ + attributes_.add(attribute);
  if (column == std::ssize(table_.columns)) {
    const auto is_fixed = [&](const Column& own) {
      return canonical_name(own.name) == canonical_name(attribute);
    };
    const bool taken = std::ranges::any_of(std::span(table_.columns).first(fixed_count_), is_fixed);
    table_.columns.push_back(
        {std::string(attribute) + (taken ? " attribute" : ""), {}, texts_.contains(attribute)});
  }
  return column;
}

void TableBuilder::fill(NodeId column, Index rows) {
  Cells& cells = table_.columns[column].cells;
  if (cells.size() >= rows) return;
  const auto own = defaults_.find(column);
  const std::string_view fallback = own == defaults_.end() ? std::string_view() : own->second;
  spare_cells_ -= (rows - cells.size()) * (1 + std::ssize(fallback) / 8);
  if (spare_cells_ < 0 || attributes_.size() > kMaxColumns) {
    refuse("{} has {} that most elements lack; the limit is 10 million such gaps, and 4 more for each byte",
           table_.name, counted(attributes_.size(), "attribute"));
  }
  while (cells.size() < rows) cells.push_back(fallback);
}

void TableBuilder::set(std::string_view attribute, std::string_view value) {
  const NodeId column = column_of(attribute);
  fill(column, rows() - 1);
  if (Cells& cells = table_.columns[column].cells; cells.size() < rows()) cells.push_back(trim(value));
}

void TableBuilder::set_default(std::string_view attribute, std::string_view value) {
  defaults_[column_of(attribute)] = trim(value);
}

Table TableBuilder::finish() {
  for (NodeId column = fixed_count_; column < std::ssize(table_.columns); ++column) fill(column, rows());
  return std::move(table_);
}

GraphTables::GraphTables(const GraphFile& input)
    : nodes(input.file, {"id"}), edges(input.file, {"source", "target"}), input_(input) {}

void GraphTables::add_edge(Index line, std::string_view source, std::string_view target, bool directed) {
  if (!directed && *input_.config.directed) undirected_.push_back(static_cast<NodeId>(edges.rows()));
  edges.add_row(line, {source, target});
}

void GraphTables::set_caption(std::string_view caption) {
  if (!caption.empty()) nodes.set(kCaption, caption);
}

RawData GraphTables::finish() {
  RawData raw{.name = input_.file.name, .edges = edges.finish(), .nodes = nodes.finish(), .sides = 1};
  complete_weights(raw.edges);
  add_reverses(raw.edges, undirected_);
  settle_captions(*raw.nodes);
  if (raw.nodes->rows() == 0) raw.nodes.reset();
  return raw;
}

void add_reverses(Table& edges, std::span<const NodeId> rows) {
  if (rows.empty()) return;
  std::vector<Column> columns;
  for (std::size_t c = 0; c < edges.columns.size(); ++c) {
    Cells& cells =
        columns.emplace_back(Column{edges.columns[c].name, {}, edges.columns[c].declared_text}).cells;
    for (Index row = 0; row < edges.rows(); ++row) cells.push_back(edges.columns[c].cells[row]);
    for (const NodeId row : rows) {
      if (edges.columns[0].cells[row] != edges.columns[1].cells[row])
        cells.push_back(edges.columns[c < 2 ? 1 - c : c].cells[row]);
    }
  }
  edges.columns = std::move(columns);
}

void name_nodes_by_captions(RawData& raw) {
  Column* captions = raw.nodes ? find_exactly(*raw.nodes, "caption") : nullptr;
  if (captions == nullptr) return;
  const Interner ids(raw.nodes->columns[0].cells);
  Interner names;
  for (NodeId v = 0; v < ids.size(); ++v)
    names.add(captions->cells[v].empty() ? ids.strings()[v] : captions->cells[v]);
  if (names.size() < raw.nodes->rows()) return;
  for (Column& ends : std::span(raw.edges.columns).first(2)) {
    ends.cells = Cells::generate(ends.cells.size(), [&](Index row) {
      const NodeId v = ids.find(ends.cells[row]);
      return v == kNone ? ends.cells[row] : names.strings()[v];
    });
  }
  raw.nodes->columns[0].cells = Cells(names.take_strings());
  raw.nodes->columns.erase(raw.nodes->columns.begin() + (captions - raw.nodes->columns.data()));
}

Index LineCounter::at(Index offset) {
  offset = std::clamp<Index>(offset, offset_, std::ssize(text_));
  line_ += count_lines(text_.substr(offset_, offset - offset_));
  offset_ = offset;
  return line_;
}

}  // namespace hiergraph
