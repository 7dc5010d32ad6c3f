#include "models/stored_graph.h"

#include <algorithm>

#include "core/interner.h"

namespace hiergraph {

std::vector<NodeId> StoredGraph::find_nodes(const Dataset& data) const {
  const Strings data_keys = data.make_keys();
  if (keys == data_keys) return sequence(keys.size());
  const Interner stored(keys);
  const bool shared_ids = std::ranges::any_of(keys, [](std::string_view key) { return key.ends_with('\0'); });
  std::vector<NodeId> stored_of(data.node_count());
  for (NodeId v = 0; v < data.node_count(); ++v) {
    stored_of[v] = stored.find(data_keys[v]);
    if (stored_of[v] == kNone && !shared_ids && !data.has_scoped_ids())
      stored_of[v] = stored.find(data.id(v));  // the sides have come to share ids
  }
  return stored_of;
}

StoredGraph StoredGraph::of(const Dataset& data, const Hierarchy& hierarchy) {
  return {data.make_keys(), hierarchy, EdgeSketch::compute(data), {}, {}};
}

std::optional<std::vector<NodeId>> StoredGraph::match(const Dataset& data, bool has_same_features) const {
  const std::vector<NodeId> stored_of = find_nodes(data);
  const auto known = static_cast<double>(data.node_count() - std::ranges::count(stored_of, kNone));
  auto entries = static_cast<double>(data.graph.entries());  // among the known nodes
  for (NodeId v = 0; v < data.node_count(); ++v) {
    if (stored_of[v] != kNone) continue;
    for (const NodeId u : data.graph.indices_of(v)) entries -= stored_of[u] == kNone ? 1 : 2;
  }
  if (edge_sketch.is_empty())
    return entries == 0 && 2 * known > static_cast<double>(keys.size()) ? std::optional(stored_of)
                                                                        : std::nullopt;

  // Unlike row numbers, names seldom coincide between unrelated graphs.
  const bool has_same_names =
      10 * known >= 9 * static_cast<double>(keys.size()) && !keys.empty() && !parse_number(keys[0]);
  const double share = edge_sketch.estimate_overlap(data, stored_of, static_cast<Index>(entries / 2),
                                                    has_same_features || has_same_names);
  // A dense graph on the same ids holds many of the stored edges by chance.
  const double chance = entries / std::max(known * (known - 1), 1.0);
  return share == 1 || share > (1 + chance) / 2 ? std::optional(stored_of) : std::nullopt;
}

}  // namespace hiergraph
