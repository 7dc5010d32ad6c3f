#include "tasks/link/relation_groups.h"

#include <algorithm>

namespace hiergraph {
namespace {

constexpr const char* kRelationGroupsName = "decoder.relation_groups";

}  // namespace

RelationGroups::RelationGroups(const EdgeEncoding& encoding, const LinkTargets& targets,
                               std::span<const NodeId> records)
    : groups_(1, std::ssize(encoding.relations)) {
  if (encoding.relations.empty()) return;
  const Dataset& data = targets.get_full_data();
  const std::vector<NodeId> relations = encoding.encode_relations(data);
  std::vector<std::pair<bool, Index>> priorities(encoding.relations.size());
  for (const NodeId record : records) {
    auto& [is_target, frequency] = priorities[relations[record]];
    is_target = data.records.relations[record] == targets.get_relation();
    ++frequency;
  }
  std::vector<NodeId> order = sequence(groups_.columns());
  std::ranges::stable_sort(order, std::greater(), [&](NodeId relation) { return priorities[relation]; });
  for (Index rank = 0; rank < groups_.columns(); ++rank)
    groups_[0][order[rank]] = static_cast<float>(std::min(rank, kCount - 1));
}

RelationGroups::RelationGroups(const EdgeEncoding& encoding, const nn::Weights& weights) {
  if (!encoding.relations.empty())
    groups_ = nn::find_weights(weights, kRelationGroupsName, 1, std::ssize(encoding.relations));
}

void RelationGroups::store(nn::Weights& weights) const {
  if (groups_.columns() > 0) weights[kRelationGroupsName] = groups_;
}

std::vector<Graph> RelationGroups::make_graphs(const EdgeEncoding& encoding, const Dataset& data,
                                               const EdgeView& edges) const {
  std::vector<Graph> graphs;
  if (groups_.columns() == 0) return graphs;
  const std::vector<NodeId> relations = encoding.encode_relations(data),
                            records =
                                edges.records != nullptr ? *edges.records : sequence(data.records.size());
  for (Index group = 0; group < kCount; ++group) {
    EdgeList list;
    for (const NodeId record : records) {
      const NodeId source = data.records.sources[record], target = data.records.targets[record];
      if (groups_[0][relations[record]] == static_cast<float>(group) && has_edge(edges.graph, source, target))
        list.add(source, target);
    }
    graphs.push_back(build_graph(data.node_count(), std::move(list)));
  }
  return graphs;
}

}  // namespace hiergraph
