#include "dataset/append_edges.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <ranges>
#include <set>
#include <tuple>

#include "core/interner.h"
#include "dataset/node_types.h"
#include "dataset/relation_names.h"
#include "dataset/snapshot.h"
#include "graph/outliers.h"
#include "table/find_token.h"

namespace hiergraph {
namespace {

template <class T>
void resize_if_present(std::vector<T>& values, Index size, T fill) {
  if (!values.empty()) values.resize(size, fill);
}

// Gives the nodes that `data.ids` has beyond its graph an entry in each of its vectors, except for their
// types.
void add_blank_nodes(Dataset& data) {
  const Index count = data.ids.size();
  for (NodeId v = data.node_count(); v < count && !data.output_order.empty(); ++v)
    data.output_order.push_back(v);
  for (std::vector<NodeId>* indices :
       {&data.features.table_row, &data.features.matrix_row, &data.split_groups})
    resize_if_present(*indices, count, kNone);
  resize_if_present(data.split, count, Part::kUnassigned);
  resize_if_present<double>(data.node_times, count, NAN);
  resize_if_present<Index>(data.labels.lines, count, 0);
  while (!data.labels.of_node.empty() && data.labels.of_node.size() < count)
    data.labels.of_node.push_back("");
  data.graph.offsets.resize(count + 1, data.graph.entries());
  data.graph.columns = count;
}

// Matches the endpoints of new records with the nodes of a dataset, to which it adds those that are missing.
class EndpointMatcher {
 public:
  explicit EndpointMatcher(Dataset& data)
      : data_(data), keys_(data.make_keys()), types_(data.node_types), relations_(data.relations) {
    if (relations_.empty()) relations_.push_back({"", data.edges().source_type, data.edges().target_type});
    for (const NodeSet& set : data.node_sets) suffixes_.insert(set.key_suffix);
  }

  // Returns the relation, the source and the target of a record of `added`.
  std::array<NodeId, 3> match_record(const Dataset& added, NodeId record) {
    const std::string_view source = added.id(added.records.sources[record]),
                           target = added.id(added.records.targets[record]);
    // The relation that fits and that has the most known endpoints wins.
    NodeId best = kNone;
    int best_count = -1, tie_count = 0;
    for (const NodeId r : list_relations(added, record)) {
      const std::array nodes{find_node(source, relations_[r].source_type, Side::kSource),
                             find_node(target, relations_[r].target_type, Side::kTarget)};
      const auto count = static_cast<int>(2 - std::ranges::count(nodes, kNone));
      if (std::ranges::contains(nodes, kMismatch) || count < best_count) continue;
      tie_count = count == best_count ? tie_count + 1 : 1;
      best_count = count;
      best = r;
    }
    if (tie_count != 1) {
      refuse("{}: the edge from {} to {} {}", added.name, quote(source), quote(target),
             tie_count == 0
                 ? "does not fit the sides or the types of its nodes; correct the row, or bind the whole "
                   "graph again"
                 : "fits several relations; add the column of relations, or bind the whole graph again");
    }
    return {best, add_node(source, relations_[best].source_type, Side::kSource),
            add_node(target, relations_[best].target_type, Side::kTarget)};
  }

  void add_isolated_node(std::string_view id, Side side) {
    const NodeType type = side == Side::kSource ? data_.edges().source_type : data_.edges().target_type;
    if (find_node(id, type, side) == kNone) add_node(id, type, side);
  }

  void finish() {
    const NodeId known_count = data_.node_count();
    add_blank_nodes(data_);
    data_.set_node_types(types_);
    for (NodeSet& set : data_.node_sets) {
      if (!data_.has_named_types || set.nodes.empty() || set.nodes.back() < known_count) continue;
      const auto rows = std::make_shared<Dataset>(*set.rows);
      for (const NodeId v : set.nodes | std::views::drop(rows->node_count()))
        rows->ids.push_back(data_.id(v));
      rows->features.table_row.resize(set.nodes.size(), kNone);
      rows->features.matrix_row.resize(set.nodes.size(), kNone);
      add_blank_nodes(*rows);
      rows->set_node_types(std::vector<NodeType>(set.nodes.size()));
      set.rows = rows;
    }
  }

 private:
  static constexpr NodeId kMismatch = kNone - 1;

  std::vector<NodeId> list_relations(const Dataset& added, NodeId record) const {
    if (added.relations.empty() || data_.relations.empty()) return sequence(std::ssize(relations_));
    const std::string& name = added.relations[added.records.relations[record]].name;
    const auto found = find_token(relations_, name, &Relation::name);
    if (found == relations_.end()) {
      refuse("{}: the graph has no relation {}; it has {}", added.name, quote(name),
             format_relation_names(data_));
    }
    return {static_cast<NodeId>(found - relations_.begin())};
  }

  // Returns kNone for a new id, and kMismatch if the id belongs to another type or side, or to several types.
  NodeId find_node(std::string_view id, NodeType type, Side side) const {
    NodeId node = kNone;
    for (const std::string& suffix : suffixes_) {
      if (type != 0 && suffix != data_.node_sets[type].key_suffix) continue;
      const NodeId v = keys_.find(std::string(id) + suffix);
      if (v == kNone) continue;
      const bool has_other_side =
          !data_.sides.empty() && data_.sides[v] != Side::kUnknown && data_.sides[v] != side;
      if (node != kNone || has_other_side || (type != 0 && types_[v] != 0 && types_[v] != type))
        return kMismatch;
      node = v;
    }
    return node;
  }

  NodeId add_node(std::string_view id, NodeType type, Side side) {
    NodeId v = find_node(id, type, side);
    if (v == kMismatch)
      refuse("{} cannot be both the source and the target of an edge of {}", quote(id), data_.name);
    if (v == kNone) {
      v = keys_.add(std::string(id) + data_.node_sets[type].key_suffix);
      data_.ids.push_back(id);
      types_.push_back(type);
      resize_if_present(data_.sides, v + 1, side);
    }
    if (!data_.sides.empty()) data_.sides[v] = side;
    if (!data_.has_named_types) types_[v] = type;
    return v;
  }

  Dataset& data_;
  Interner keys_;
  std::vector<NodeType> types_;
  std::vector<Relation> relations_;
  std::set<std::string> suffixes_;
};

// Returns the union of the entries of two matrices with sorted rows. `matrix` may have fewer rows than
// `added`.
SparseMatrix merge_entries(const SparseMatrix& matrix, const SparseMatrix& added, Merge merge) {
  SparseMatrix merged{.columns = added.columns};
  merged.indices.reserve(matrix.entries() + added.entries());
  merged.values.reserve(matrix.entries() + added.entries());
  Index next = 0;
  const auto copy_until = [&](Index end) {
    merged.indices.append_range(std::span(matrix.indices).subspan(next, end - next));
    merged.values.append_range(std::span(matrix.values).subspan(next, end - next));
    next = end;
  };
  for (NodeId row = 0; row < added.rows(); ++row) {
    const Index end = matrix.offsets[std::min(row + 1, matrix.rows())];
    added.for_each(row, [&](NodeId column, float value) {
      const auto first = matrix.indices.begin();
      copy_until(std::lower_bound(first + next, first + end, column) - first);
      const float known = next < end && matrix.indices[next] == column ? matrix.values[next++] : 0;
      merged.add(column, merge == Merge::kMax ? std::max(known, value) : known + value);
    });
    copy_until(end);
    merged.end_row();
  }
  return merged;
}

void merge_into_graph(Dataset& data, EdgeList edges, std::span<const double> times) {
  EdgeSet& set = data.edge_set;
  for (Index e = 0; e < edges.size() && !set.rows.empty(); ++e)
    set.rows.push_back(
        {edges.sources[e], edges.targets[e], times[e], edges.weights.empty() ? 1 : edges.weights[e]});
  sort_edge_rows(set.rows);
  if (set.merging.caps_outliers && !edges.weights.empty()) {
    std::vector<float> weights = data.graph.values;
    weights.append_range(edges.weights);
    const float max_weight = find_max_inlier_weight(weights);
    for (float& weight : edges.weights) weight = std::min(weight, max_weight);
  }
  const MergedEdges merged = merge_edges(data.node_count(), edges,
                                         {set.merging.merge, set.merging.min_weight, set.merging.directed});
  data.graph = merge_entries(data.graph, merged.graph, set.merging.merge);
  if (!set.arcs) return;
  set.arcs = merge_entries(*set.arcs, *merged.arcs, set.merging.merge);
  Matrix degrees = flows_of(data.node_count(), edges);
  const ConstView known = set.degrees.view();
  std::transform(known.data, known.data + known.size(), degrees[0], degrees[0], std::plus());
  set.degrees = std::move(degrees);
}

// Returns `first` and `second` joined and then permuted, or nothing if `first` is empty. `second` may be
// short.
template <class T>
std::vector<T> join_in_order(std::vector<T> first, const std::vector<T>& second,
                             std::span<const NodeId> order, T fill = {}) {
  if (first.empty()) return first;
  first.append_range(second);
  first.resize(order.size(), fill);
  return select(first, order);
}

Table join_feature_tables(const Table& known, const Dataset& added) {
  // The known rows are valid, so any error is about a line of `added`.
  Table table = known;
  if (table.columns.empty()) return table;
  table.name = added.name;
  for (NodeId e = 0; e < added.node_count(); ++e)
    table.set_line(known.rows() + e, added.features.table.line(added.features.table_row[e]));
  for (Column& column : table.columns) {
    const Column* other = added.features.table.find(column.name);
    column.cells = Cells::generate(known.rows() + added.node_count(), [&](Index row) -> std::string_view {
      if (row < known.rows()) return column.cells[row];
      return other == nullptr ? "" : other->cells[added.features.table_row[row - known.rows()]];
    });
  }
  return table;
}

// Row i of the result is row `order[i]` of the rows of `known` followed by those of `added`.
std::shared_ptr<const Dataset> join_record_rows(const Dataset& known, const Dataset& added,
                                                const std::vector<double>& times,
                                                std::span<const NodeId> order) {
  const NodeId known_count = known.node_count();
  const auto rows = std::make_shared<Dataset>(
      make_row_dataset(known.name, known.row_name, make_record_ids(std::ssize(order))));
  rows->output_order = known.output_order;
  for (const NodeId record : added.output_order) rows->output_order.push_back(known_count + record);
  renumber(rows->output_order, positions_in(order, std::ssize(order)));
  rows->node_times = join_in_order(known.node_times, times, order);
  rows->split = join_in_order(known.split, added.split, order);
  rows->labels = known.labels;
  rows->labels.lines = join_in_order(known.labels.lines, added.labels.lines, order);
  rows->labels.of_node =
      Strings::generate(known.labels.of_node.empty() ? 0 : std::ssize(order), [&](Index i) {
        return order[i] < known_count ? known.labels[order[i]] : added.labels[order[i] - known_count];
      });
  const NodeFeatures& features = known.features;
  const auto first_row = static_cast<NodeId>(features.table.rows());
  rows->features = {
      .table = join_feature_tables(features.table, added),
      .table_row = join_in_order(
          features.table_row, {std::from_range, std::views::iota(first_row, first_row + added.node_count())},
          order),
      .matrix = features.matrix,
      .matrix_row = join_in_order(features.matrix_row, {}, order, kNone),
      .forced_types = features.forced_types,
      .date_order = features.date_order,
      .keeps_outliers = features.keeps_outliers};
  return rows;
}

EdgeRecords join_records(EdgeRecords records, const EdgeRecords& added, const std::vector<double>& times) {
  const Index known_count = records.size();
  std::vector<NodeId> order = sequence(known_count + added.size());
  const auto get_key = [&](NodeId i) {
    const EdgeRecords& own = i < known_count ? records : added;
    const Index e = i < known_count ? i : i - known_count;
    return std::tuple(own.sources[e], own.targets[e], records.relations.empty() ? 0 : own.relations[e]);
  };
  std::ranges::stable_sort(order.begin() + known_count, order.end(), {}, get_key);
  std::ranges::inplace_merge(order, order.begin() + known_count, {}, get_key);
  if (!added.is_negative.empty()) records.is_negative.resize(known_count);
  return {join_in_order(std::move(records.sources), added.sources, order),
          join_in_order(std::move(records.targets), added.targets, order),
          join_in_order(std::move(records.relations), added.relations, order),
          join_in_order(std::move(records.weights), added.weights, order, 1.0F),
          join_in_order(std::move(records.is_negative), added.is_negative, order),
          join_record_rows(*records.rows, *added.rows, times, order)};
}

std::vector<double> fill_missing_times(const Dataset& data, const Dataset& added_rows) {
  std::vector<double> times = added_rows.node_times;
  times.resize(added_rows.node_count(), NAN);
  double latest = -INFINITY;
  for (const TimedEdge& row : data.edges().rows) latest = std::max(latest, row.time);
  for (const double time : times) latest = std::fmax(latest, time);
  std::ranges::replace_if(times, [](double time) { return std::isnan(time); }, latest);
  return times;
}

}  // namespace

void check_appendable(const Dataset& data) {
  if (data.schema || data.per_graph || data.queries.rows) {
    refuse(
        "edges cannot be added to a database, a multi-graph dataset or dated labels; bind the larger dataset "
        "instead");
  }
  if (const Merging& merging = data.edges().merging; merging.min_weight > 0 && merging.merge != Merge::kMax) {
    refuse(
        "edges cannot be added to a graph that was read with --min-weight {}, since the weights below it "
        "were "
        "discarded and cannot be summed; pass --merge max, or bind the larger graph instead",
        merging.min_weight);
  }
}

std::shared_ptr<const Dataset> append_edges(const Dataset& data, const AddedEdges& batch) {
  const Dataset& added = batch.data;
  const auto result = std::make_shared<Dataset>(data);
  EdgeRecords records = added.records;
  records.relations.resize(records.size());
  EndpointMatcher matcher(*result);
  // New nodes are numbered in the order of the records, so the order of the rows has no effect.
  for (NodeId e = 0; e < records.size(); ++e) {
    const auto [relation, source, target] = matcher.match_record(added, e);
    records.relations[e] = relation;
    records.sources[e] = source;
    records.targets[e] = target;
  }
  for (const auto& [v, side] : batch.non_edge_endpoints) matcher.add_isolated_node(added.id(v), side);
  matcher.finish();
  const std::vector<double> times =
      records.size() > 0 ? fill_missing_times(data, *records.rows) : std::vector<double>();
  merge_into_graph(
      *result,
      {records.sources, records.targets, data.edges().is_weighted ? records.weights : std::vector<float>()},
      times);
  if (data.records.size() > 0 && records.size() > 0)
    result->records = join_records(std::move(result->records), records, times);
  return result;
}

}  // namespace hiergraph
