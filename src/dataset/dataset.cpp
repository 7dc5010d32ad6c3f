#include "dataset/dataset.h"

#include <algorithm>
#include <ranges>

namespace hiergraph {

std::string get_role_name(ColumnRole role) {
  return get_choice(
      "feature|unused|ignored|id|label|split|graph|group|side|type|relation|time|source|target|weight|edge "
      "indicator|unused time",
      static_cast<int>(role));
}

void Dataset::set_node_types(std::vector<NodeType> types) {
  node_types = std::move(types);
  for (NodeSet& set : node_sets) set.nodes.clear();
  indices_in_set.clear();
  for (NodeId v = 0; v < std::ssize(node_types); ++v) {
    std::vector<NodeId>& nodes = node_sets[node_types[v]].nodes;
    if (has_named_types) indices_in_set.push_back(static_cast<NodeId>(nodes.size()));
    nodes.push_back(v);
  }
}

std::string Dataset::make_key(NodeId v) const {
  std::string key(ids[v]);
  if (has_scoped_ids() && !id_scopes[v].empty()) (key += '\0') += id_scopes[v];
  return key + get_node_set(v).key_suffix;
}

Strings Dataset::make_keys() const {
  return Strings::generate(ids.size(), [&](Index v) { return make_key(static_cast<NodeId>(v)); });
}

Dataset make_row_dataset(std::string name, std::string_view row_name, Strings ids) {
  Dataset rows;
  rows.name = std::move(name);
  rows.row_name = row_name;
  rows.graph = {.columns = ids.size(), .offsets = std::vector<Index>(ids.size() + 1)};
  rows.set_node_types(std::vector<NodeType>(ids.size()));
  rows.ids = std::move(ids);
  return rows;
}

std::vector<std::vector<NodeId>> group_by_type(const Dataset& data, std::span<const NodeId> nodes) {
  std::vector<std::vector<NodeId>> groups(data.node_sets.size());
  for (const NodeId v : nodes) groups[data.node_types[v]].push_back(data.indices_in_set[v]);
  return groups;
}

void release_pages(const Dataset& data, std::span<const NodeId> nodes) {
  const auto is_mapped = [](const NodeSet& set) {
    return set.rows && std::holds_alternative<MappedMatrix>(set.rows->features.matrix);
  };
  if (std::ranges::any_of(data.node_sets, is_mapped)) {
    for (const auto& [set, indices] : std::views::zip(data.node_sets, group_by_type(data, nodes)))
      release_pages(*set.rows, indices);
  }
  const NodeFeatures& features = data.features;
  if (!std::holds_alternative<MappedMatrix>(features.matrix)) return;
  Index begin = row_count(features.matrix), end = 0;
  for (const NodeId v : nodes) {
    if (features.matrix_row[v] == kNone) continue;
    begin = std::min<Index>(begin, features.matrix_row[v]);
    end = std::max<Index>(end, features.matrix_row[v] + 1);
  }
  release_pages(features.matrix, begin, end);
}

}  // namespace hiergraph
