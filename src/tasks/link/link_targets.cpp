#include "tasks/link/link_targets.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "core/error.h"
#include "dataset/relation_names.h"
#include "table/find_token.h"

namespace hiergraph {
namespace {

NodeId find_relation(const Dataset& data, const std::string& name) {
  const auto found = find_token(data.relations, name, &Relation::name);
  if (found != data.relations.end()) return static_cast<NodeId>(found - data.relations.begin());
  if (data.relations.empty())
    refuse("--relation {}: {} has no relations; name their column with --edge-type", quote(name), data.name);
  refuse("--relation {}: {} has no such relation; it has {}", quote(name), data.name,
         format_relation_names(data));
}

// Returns negative infinity for a record without a time.
double get_record_time(const EdgeRecords& records, NodeId record) {
  const std::vector<double>& times = records.rows->node_times;
  return times.empty() || std::isnan(times[record]) ? -INFINITY : times[record];
}

// A record of weight zero is a non-edge, and a self-loop joins no pair.
bool is_link(const EdgeRecords& records, NodeId record) {
  return records.sources[record] != records.targets[record] &&
         (records.weights.empty() || records.weights[record] != 0);
}

EdgeList list_edges(const EdgeRecords& records, std::span<const NodeId> indices) {
  return {select(records.sources, indices), select(records.targets, indices),
          records.weights.empty() ? std::vector<float>() : select(records.weights, indices)};
}

std::unique_ptr<Dataset> select_relation(const Dataset& data, NodeId relation) {
  const EdgeRecords& records = data.records;
  std::vector<NodeId> indices = sequence(records.size());
  std::erase_if(indices, [&](NodeId record) {
    return records.relations[record] != relation || !is_link(records, record);
  });
  if (indices.empty())
    refuse("--relation {}: {} has no edge of it between two nodes", quote(data.relations[relation].name),
           data.name);

  auto result = std::make_unique<Dataset>();
  result->name = data.name;
  result->columns = data.columns;
  result->ids = data.ids;
  result->id_scopes = data.id_scopes;
  result->output_order = data.output_order;
  result->node_sets = data.node_sets;
  result->node_types = data.node_types;
  result->has_named_types = data.has_named_types;
  result->sides = data.sides;
  result->graphs = data.graphs;
  result->per_graph = data.per_graph;

  EdgeSet set{data.relations[relation].source_type, data.relations[relation].target_type,
              data.edges().is_weighted, data.edges().merging};
  // The relation is bipartite only if its targets have one type, which none of its sources has.
  if (set.source_type != set.target_type && std::ranges::any_of(indices, [&](NodeId record) {
        return data.node_types[records.sources[record]] == set.target_type ||
               data.node_types[records.targets[record]] != set.target_type;
      }))
    set.source_type = set.target_type = 0;
  if (!data.edges().rows.empty()) {
    for (const NodeId record : indices) {
      set.rows.push_back({records.sources[record], records.targets[record], get_record_time(records, record),
                          records.weights.empty() ? 1 : records.weights[record]});
    }
    sort_edge_rows(set.rows);
  }
  set_edges(*result, std::move(set), list_edges(records, indices));
  return result;
}

}  // namespace

EdgeView VisibleEdges::get_view() const {
  const auto& [graph, arcs] = all ? *all : targets;
  return {graph, targets.graph, arcs ? &*arcs : nullptr, &records};
}

LinkTargets::LinkTargets(const Dataset& data, const ReadConfig& config, Reporter& reporter) : data_(data) {
  if (!config.relation.given()) return;
  relation_ = find_relation(data, *config.relation);
  selected_ = select_relation(data, relation_);
  find_duplicate_relations(reporter);
}

// A relation on nearly the same pairs, such as a stored inverse, would reveal every held-out edge.
void LinkTargets::find_duplicate_relations(Reporter& reporter) {
  constexpr double kMinOverlap = 0.9;
  const EdgeRecords& records = data_.records;
  std::vector<Index> totals(data_.relations.size()), overlaps(data_.relations.size());
  for (NodeId record = 0; record < records.size(); ++record) {
    ++totals[records.relations[record]];
    if (has_edge(selected_->graph, records.sources[record], records.targets[record]))
      ++overlaps[records.relations[record]];
  }
  for (NodeId relation = 0; relation < std::ssize(totals); ++relation) {
    const auto required =
        kMinOverlap * static_cast<double>(std::max(totals[relation], edge_count(selected_->graph)));
    const bool is_duplicate = relation != relation_ && static_cast<double>(overlaps[relation]) >= required;
    is_held_out_.push_back(relation == relation_ || is_duplicate);
    if (is_duplicate) {
      reporter.notice("{}: the relation {} joins nearly the same pairs as {}, so they are held out together",
                      data_.name, quote(data_.relations[relation].name),
                      quote(data_.relations[relation_].name));
    }
  }
}

VisibleEdges LinkTargets::find_visible_edges(MergedEdges targets, double end_time) const {
  const EdgeRecords& records = data_.records;
  VisibleEdges visible{std::move(targets)};
  if (records.size() == 0) return visible;
  const Graph& all_targets = get_data().graph;
  const bool is_by_time = !get_data().edges().rows.empty();
  const std::vector<double> edge_times = is_by_time ? find_edge_times(get_data()) : std::vector<double>();
  for (NodeId record = 0; record < records.size(); ++record) {
    const NodeId source = records.sources[record], target = records.targets[record];
    const double time = get_record_time(records, record);
    const Index entry = find_edge(all_targets, source, target);
    bool is_visible = time < end_time;
    if (!selected_ || (entry >= 0 && is_held_out_[records.relations[record]])) {
      // As in `merge_edges_before`, the rows that created a visible edge are visible at any time.
      is_visible = has_edge(visible.targets.graph, source, target) &&
                   (is_visible || (is_by_time && entry >= 0 && time <= edge_times[entry]));
    }
    if (is_visible && is_link(records, record)) visible.records.push_back(record);
  }
  if (selected_)
    visible.all =
        merge_edges(data_.node_count(), list_edges(records, visible.records), data_.edges().merging);
  return visible;
}

std::vector<NodeId> LinkTargets::find_context_nodes(double end_time) const {
  const EdgeRecords& records = data_.records;
  std::vector<NodeId> nodes;
  for (NodeId record = 0; selected_ && record < records.size(); ++record) {
    if (!is_held_out_[records.relations[record]] && get_record_time(records, record) <= end_time)
      nodes.insert(nodes.end(), {records.sources[record], records.targets[record]});
  }
  return nodes;
}

std::vector<Pair> LinkTargets::find_split_edges(const PairSpace& space, Part part) const {
  const EdgeRecords& records = data_.records;
  std::vector<Pair> pairs;
  if (!records.rows || records.rows->split.empty()) return pairs;
  for (NodeId record = 0; record < records.size(); ++record) {
    if (records.rows->split[record] != part || (selected_ && records.relations[record] != relation_))
      continue;
    const Pair pair = space.ordered({records.sources[record], records.targets[record]});
    if (has_edge(get_data().graph, pair.source, pair.target)) pairs.push_back(pair);
  }
  std::ranges::sort(pairs);
  pairs.erase(std::ranges::unique(pairs).begin(), pairs.end());
  return pairs;
}

}  // namespace hiergraph
