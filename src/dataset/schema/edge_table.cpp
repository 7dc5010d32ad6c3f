#include "dataset/schema/edge_table.h"

#include <algorithm>
#include <cfloat>
#include <cmath>
#include <utility>

#include "dataset/schema/column_names.h"
#include "dataset/schema/edge_attributes.h"
#include "dataset/schema/edge_labels.h"
#include "dataset/schema/neighbor_lists.h"
#include "dataset/schema/sides.h"
#include "table/dictionary_encoder.h"
#include "table/numbers.h"
#include "table/times.h"

namespace hiergraph {
namespace {

// Where the two columns share a dictionary, its entries are the ids, and no text needs a second look.
void number_by_codes(Cells& sources, Cells& targets, ReadEdges& result) {
  const Strings& dictionary = *sources.dictionary();
  EdgeList& edges = result.edges;
  edges.sources = sources.take_codes();
  edges.targets = targets.take_codes();
  std::vector<char> used(dictionary.size());
  for (const std::vector<NodeId>* codes : {&edges.sources, &edges.targets}) mark(*codes, used);
  std::vector<NodeId> numbers(used.size());
  for (Index code = 0; code < dictionary.size(); ++code) {
    numbers[code] = static_cast<NodeId>(result.keys.size());
    if (used[code] != 0) result.keys.push_back(dictionary[code]);
  }
  if (result.keys.size() == dictionary.size()) return;
  for (std::vector<NodeId>* codes : {&edges.sources, &edges.targets}) renumber(*codes, numbers);
}

// Returns the first row that has node `v`, and whether `v` is its source.
std::pair<Index, bool> find_first_row(const EdgeList& edges, NodeId v) {
  const Index as_source = std::ranges::find(edges.sources, v) - edges.sources.begin(),
              as_target = std::ranges::find(edges.targets, v) - edges.targets.begin();
  return {std::min(as_source, as_target), as_source <= as_target};
}

void number_ids(Table& table, const Column& source, const Column& target, ReadEdges& result) {
  if (source.cells.dictionary() != nullptr && source.cells.dictionary() == target.cells.dictionary()) {
    number_by_codes(table.get_cells(source), table.get_cells(target), result);
  } else if (auto encoded = encode_together(table.get_cells(source), table.get_cells(target))) {
    result.edges.sources = std::move(encoded->codes[0]);
    result.edges.targets = std::move(encoded->codes[1]);
    result.keys = std::move(encoded->dictionary);
  } else {
    Interner keys;
    result.edges.sources = keys.add_all(source.cells);
    result.edges.targets = keys.add_all(target.cells);
    result.keys = keys.take_strings();
  }
}

// Throws InputError if the last row starts with a caption such as "Total" that no other row has. Among
// endpoints that are words, the caption could be an id.
void check_for_totals_row(const Table& table, const EdgeColumns& columns) {
  const Index last = table.rows() - 1;
  const Column& first = table.columns[0];
  if (last < 1 || !is_totals_caption(first.cells[last])) return;
  const bool is_endpoint = &first == columns.source || &first == columns.target;
  for (Index row = 0; row < last; ++row) {
    if (first.cells[row] == first.cells[last] ||
        (is_endpoint && first.cells[row].find_first_of("0123456789") == std::string_view::npos))
      return;
  }
  refuse("{}, line {}: this looks like a row of totals; remove it or, if it is an edge, move it up",
         table.name, table.line(last));
}

// Returns the order in which read_times() reads `column` if none is given, or kInferred if it does not
// matter.
DateOrder infer_date_order(const Table& table, const Column& column) {
  const bool has_order =
      column.cells.get_typed_values() == nullptr && DateColumn::is_likely(column) &&
      std::ranges::any_of(column.cells, [](std::string_view cell) { return cell.find_first_of("/-") <= 2; });
  return has_order ? DateColumn(table, column, DateOrder::kInferred).order : DateOrder::kInferred;
}

// Reads the rows of an edge table whose columns have their roles.
class EdgeReader {
 public:
  EdgeReader(Table& table, const EdgeColumns& columns, const ReadConfig& config, const ListedIds& listed_ids,
             bool is_graph_format, Reporter& reporter, const Strings* graph_ids = nullptr)
      : table_(table),
        columns_(columns),
        config_(config),
        listed_ids_(listed_ids),
        reporter_(reporter),
        row_count_(table.rows()),
        is_graph_format_(is_graph_format),
        graph_ids_(graph_ids) {}

  ReadEdges read_rows(NonEdgeRows non_edges, std::vector<ColumnUse> roles) {
    result_.columns = std::move(roles);
    is_skipped_ = std::move(non_edges.is_non_edge);
    if (non_edges.column != nullptr) {
      reporter_.notice(
          "{0}: skipped {1} whose {2} is 0, false or negative as non-edges; to keep them as edges, pass "
          "--ignore {2}",
          table_.name, counted(std::ranges::count(is_skipped_, 1), "row"), quote(non_edges.column->name));
    }
    // number_ids() may empty the first column, by which the table counts its rows.
    std::vector<double> weights;
    if (columns_.weight != nullptr) weights = NumberColumn(table_, *columns_.weight).values;
    if (columns_.time != nullptr) result_.times = read_times(table_, *columns_.time, *config_.date_order);
    if (columns_.time != nullptr && *config_.date_order == DateOrder::kInferred)
      result_.date_order = infer_date_order(table_, *columns_.time);
    number_ids(table_, *columns_.source, *columns_.target, result_);
    if (graph_ids_ != nullptr) append_graph_ids();
    check_blank_keys();
    normalize_integer_keys();
    remove_missing_keys();
    if (columns_.weight != nullptr) set_weights(std::exchange(weights, {}));

    const EndpointMasks masks = *config_.sides != 1 ? mark_endpoints() : EndpointMasks();
    remove_skipped_rows();
    if (graph_ids_ == nullptr) check_times();
    if (*config_.sides != 1 && !result_.keys.empty())
      find_sides(table_, columns_, masks, config_, listed_ids_.exists(), result_, reporter_);
    return std::move(result_);
  }

 private:
  bool is_skipped(Index row) const { return !is_skipped_.empty() && is_skipped_[row] != 0; }

  void skip_row(Index row) {
    is_skipped_.resize(row_count_);
    is_skipped_[row] = 1;
  }

  void append_graph_ids() {
    Interner keys;
    for (const std::string_view key : result_.keys) keys.add(key);
    for (const std::string_view id : *graph_ids_) keys.add(id);
    result_.keys = keys.take_strings();
  }

  void replace_keys(Strings keys, std::span<const NodeId> numbers) {
    result_.keys = std::move(keys);
    for (std::vector<NodeId>* nodes : {&result_.edges.sources, &result_.edges.targets})
      renumber(*nodes, numbers);
  }

  // Throws InputError for blank endpoints, unless they are in a minority of a table's rows and each such row
  // has its other endpoint.
  void check_blank_keys() const {
    const Index blank = std::ranges::find(result_.keys, "").index;
    if (blank == result_.keys.size()) return;
    const EdgeList& edges = result_.edges;
    const auto throw_blank_id_error = [&](Index row) {
      refuse("{}: the id is blank; fill it in or remove the row",
             table_.where(row, edges.sources[row] == blank ? *columns_.source : *columns_.target));
    };
    Index blank_count = 0;
    for (Index row = 0; row < row_count_; ++row) {
      if (edges.sources[row] == blank && edges.targets[row] == blank) throw_blank_id_error(row);
      blank_count += edges.sources[row] == blank || edges.targets[row] == blank ? 1 : 0;
    }
    if (is_graph_format_ || (graph_ids_ == nullptr && 2 * blank_count >= row_count_))
      throw_blank_id_error(find_first_row(edges, blank).first);
  }

  // Merges "7.0" into "7".
  void normalize_integer_keys() {
    const Strings& keys = result_.keys;
    NodeId first = 0;
    while (first < keys.size() && !parse_integer_spelling(keys[first])) ++first;
    if (first == keys.size() || std::ranges::any_of(keys, is_fractional_id) || listed_ids_.has_fractions())
      return;
    Interner normalized;
    std::vector<NodeId> numbers;
    for (NodeId v = 0; v < keys.size(); ++v) {
      const std::optional<IntegerSpelling> spelling = parse_integer_spelling(keys[v]);
      if (spelling && spelling->is_rounded) {
        const auto [row, is_source] = find_first_row(result_.edges, v);
        throw_rounded_id_error(table_, is_source ? *columns_.source : *columns_.target, row, keys[v]);
      }
      numbers.push_back(normalized.add(spelling ? spelling->key : keys[v]));
    }
    reporter_.notice("{}: ids such as {} are read as integers, such as {}", table_.name, quote(keys[first]),
                     quote(normalized.strings()[numbers[first]]));
    replace_keys(normalized.take_strings(), numbers);
  }

  // Adds the markers to `is_missing` that need the edges as evidence: -1 if no other id is negative, and None
  // or undefined if it occurs in only one of the two columns. An id that the node table lists is no marker.
  void mark_placeholder_keys(std::vector<char>& is_missing) const {
    const Strings& keys = result_.keys;
    const auto is_placeholder = [](std::string_view key) {
      const std::string_view id = get_id(key);
      return id == "-1" || id == "None" || id == "undefined";
    };
    if (std::ranges::none_of(keys, is_placeholder)) return;
    const bool has_negative_ids = std::ranges::any_of(
        keys, [&](std::string_view key) { return key.starts_with('-') && !is_placeholder(key); });
    const EndpointMasks masks = mark_endpoints();
    for (NodeId v = 0; v < keys.size(); ++v) {
      if (!is_placeholder(keys[v]) || listed_ids_.contains(keys[v]) ||
          (keys[v].starts_with('-') ? has_negative_ids : masks.is_source[v] == masks.is_target[v]))
        continue;
      is_missing.resize(keys.size());
      is_missing[v] = 1;
    }
  }

  // Turns the endpoints that mark a missing value into kNone, and skips their rows.
  void remove_missing_keys() {
    std::vector<char> is_missing = find_missing_ids(result_.keys, listed_ids_);
    mark_placeholder_keys(is_missing);
    for (NodeId v = 0; v < std::ssize(is_missing) && graph_ids_ != nullptr; ++v) {
      if (is_missing[v] != 0 && listed_ids_.contains(result_.keys[v])) is_missing[v] = 0;
    }
    if (!std::ranges::contains(is_missing, 1)) return;
    const auto example = static_cast<NodeId>(std::ranges::find(is_missing, 1) - is_missing.begin());
    const std::string marker = result_.keys[example].empty() ? "a blank" : quote(result_.keys[example]);
    const Index line = table_.line(find_first_row(result_.edges, example).first);
    Strings kept;
    std::vector<NodeId> numbers;
    for (NodeId v = 0; v < result_.keys.size(); ++v) {
      numbers.push_back(is_missing[v] != 0 ? kNone : static_cast<NodeId>(kept.size()));
      if (is_missing[v] == 0) kept.push_back(result_.keys[v]);
    }
    replace_keys(std::move(kept), numbers);
    Index count = 0;
    for (Index row = 0; row < row_count_; ++row) {
      if (result_.edges.sources[row] != kNone && result_.edges.targets[row] != kNone) continue;
      skip_row(row);
      ++count;
    }
    reporter_.notice(
        "{}: skipped {} with a missing endpoint, such as {} on line {}; the other endpoint remains a node",
        table_.name, counted(count, "row"), marker, line);
  }

  // A negative weight gives its magnitude, unless --min-weight is given, which skips its row.
  void set_weights(const std::vector<double>& weights) {
    result_.edges.weights.resize(row_count_);
    Index negative_count = 0;
    for (Index row = 0; row < row_count_; ++row) {
      const double weight = weights[row];
      if (is_skipped(row)) continue;
      if (!(std::abs(weight) <= FLT_MAX)) {
        refuse(
            "{}: a weight must be a number, not {}; correct it, or pass --weight none to make every row an "
            "edge",
            table_.where(row, *columns_.weight), quote(columns_.weight->cells[row]));
      }
      result_.edges.weights[row] = static_cast<float>(std::abs(weight));
      if (weight < 0 && config_.min_weight.given()) {
        skip_row(row);
        ++negative_count;
      } else if (weight < 0) {
        result_.is_negative.resize(row_count_);
        result_.is_negative[row] = 1;
      }
    }
    if (negative_count > 0)
      reporter_.notice("{}: --min-weight skips {} of negative weight", table_.name,
                       counted(negative_count, "row"));
    if (!result_.is_negative.empty()) {
      reporter_.notice(
          "{}: the weight is negative in {}, so its magnitude is the weight and its value an edge feature; "
          "--min-weight 0 skips those rows",
          table_.name, counted(std::ranges::count(result_.is_negative, 1), "row"));
    }
  }

  EndpointMasks mark_endpoints() const {
    const auto mark_nodes = [&](std::span<const NodeId> nodes) {
      std::vector<char> mask(result_.keys.size());
      for (const NodeId v : nodes) {
        if (v != kNone) mask[v] = 1;
      }
      return mask;
    };
    return {mark_nodes(result_.edges.sources), mark_nodes(result_.edges.targets)};
  }

  void remove_skipped_rows() {
    if (is_skipped_.empty()) return;
    if (columns_.graph != nullptr || graph_ids_ != nullptr) {
      result_.row_sources = result_.edges.sources;
      result_.row_targets = result_.edges.targets;
    }
    const auto remove_from = [&](auto& values) {
      std::size_t kept_count = 0;
      for (std::size_t row = 0; row < values.size(); ++row) {
        if (is_skipped_[row] == 0) values[kept_count++] = values[row];
      }
      values.resize(kept_count);
    };
    remove_from(result_.edges.sources);
    remove_from(result_.edges.targets);
    remove_from(result_.edges.weights);
    remove_from(result_.times);
    result_.rows = sequence(row_count_);
    remove_from(result_.rows);
  }

  void check_times() const {
    const Index count = std::ranges::count_if(result_.times, [](double time) { return std::isnan(time); });
    if (count == 0) return;
    if (count == result_.edges.size())
      refuse("{}: the column {} has no times; choose another with --time", table_.name,
             quote(columns_.time->name));
    reporter_.notice("{}: the column {} has no time for {} of {}; those edges are never held out",
                     table_.name, quote(columns_.time->name), with_commas(count),
                     counted(result_.edges.size(), "row"));
  }

  Table& table_;
  const EdgeColumns& columns_;
  const ReadConfig& config_;
  const ListedIds& listed_ids_;
  Reporter& reporter_;
  Index row_count_;
  bool is_graph_format_;
  const Strings* graph_ids_;      // of the graph to which the rows are added, or null
  std::vector<char> is_skipped_;  // for each row; empty if all rows are edges
  ReadEdges result_;
};

}  // namespace

ReadEdges read_edges(RawData& raw, const ReadConfig& config, const ListedIds& listed_ids,
                     Reporter& reporter) {
  Table& table = raw.edges;
  const bool is_graph_format = raw.sides > 0;
  if (table.columns.empty()) return {};
  if (table.columns.size() >= 2) settle_edge_header(table, listed_ids, reporter);
  const EdgeColumns columns(table, config, listed_ids);
  const bool may_be_node_table = table.header == Header::kPresent && !config.source.given() &&
                                 !config.target.given() && table.find(kIdNames) != nullptr &&
                                 !name_one_kind(columns.source->name, columns.target->name);
  if (may_be_node_table || columns.is_inferred) {
    reporter.notice(
        "{}: edges are read from the columns {} and {}; {}", table.name, quote(columns.source->name),
        quote(columns.target->name),
        may_be_node_table ? "a table of nodes goes after --nodes" : "--source and --target choose others");
  }
  if (!is_graph_format) check_for_totals_row(table, columns);
  if (!is_graph_format) expand_neighbor_lists(table, columns, listed_ids, reporter);
  NonEdgeRows non_edges = is_graph_format ? NonEdgeRows() : find_non_edge_rows(table, columns, reporter);
  if (!is_graph_format && non_edges.column == nullptr && !config.edge_label.given())
    check_flag_columns(table, columns, config, reporter);
  std::vector<ColumnUse> roles = assign_edge_roles(raw, columns, non_edges.column, config);
  return EdgeReader(table, columns, config, listed_ids, is_graph_format, reporter)
      .read_rows(std::move(non_edges), std::move(roles));
}

ReadEdges read_added_edge_rows(Table& table, const EdgeColumns& columns, NonEdgeRows non_edges,
                               std::vector<ColumnUse> roles, const Strings& graph_ids, ReadConfig config,
                               Reporter& reporter) {
  config.sides = 1;
  Interner ids;
  for (const std::string_view id : graph_ids) ids.add(id);
  const ListedIds listed_ids(ids);
  return EdgeReader(table, columns, config, listed_ids, false, reporter, &graph_ids)
      .read_rows(std::move(non_edges), std::move(roles));
}

}  // namespace hiergraph
