#include "preprocessing/edge_encoding.h"

#include <algorithm>

#include "core/error.h"
#include "table/find_token.h"

namespace hiergraph {
namespace {

// `relations` has each record's index in `encoding.relations`. A node without a type may be any endpoint.
void check_endpoint_types(const EdgeEncoding& encoding, const Dataset& data,
                          std::span<const NodeId> relations) {
  const auto has_type = [&](NodeId v, const std::string& type) {
    return type.empty() || data.node_types[v] == 0 ||
           find_token(data.node_sets, type, &NodeSet::name) - data.node_sets.begin() == data.node_types[v];
  };
  const auto format_type = [](const std::string& type) { return type.empty() ? "any type" : quote(type); };
  for (Index e = 0; e < std::ssize(relations) && data.has_named_types; ++e) {
    const NodeId source = data.records.sources[e], target = data.records.targets[e], r = relations[e];
    if (has_type(source, encoding.source_types[r]) && has_type(target, encoding.target_types[r])) continue;
    const NodeFeatures& features = data.records.rows->features;
    refuse(
        "{}, line {}: the relation {} runs from {} to {} in the model, but this edge runs from {} of type {} "
        "to {} of type {}; correct the edge, or train again",
        features.table.name, features.table.line(features.table_row[e]), quote(encoding.relations[r]),
        format_type(encoding.source_types[r]), format_type(encoding.target_types[r]), quote(data.id(source)),
        quote(data.get_node_set(source).name), quote(data.id(target)), quote(data.get_node_set(target).name));
  }
}

}  // namespace

EdgeEncoding EdgeEncoding::list_relations(const Dataset& data) {
  EdgeEncoding encoding;
  for (const Relation& relation : data.relations) {
    encoding.relations.push_back(relation.name);
    encoding.source_types.push_back(data.has_named_types ? data.node_sets[relation.source_type].name : "");
    encoding.target_types.push_back(data.has_named_types ? data.node_sets[relation.target_type].name : "");
  }
  return encoding;
}

EdgeEncoding EdgeEncoding::fit(const Dataset& data, std::span<const NodeId> records, Reporter& reporter) {
  EdgeEncoding encoding = list_relations(data);
  if (data.records.rows) encoding.features = FeatureEncoding::fit(*data.records.rows, records, reporter);
  return encoding;
}

std::vector<NodeId> EdgeEncoding::encode_relations(const Dataset& data) const {
  if (relations.empty()) return std::vector<NodeId>(data.records.size());
  if (data.relations.empty() && data.graph.entries() > 0) {
    refuse("the model was trained on {}, but {} has none; name their column with --edge-type",
           counted(std::ssize(relations), "relation"), data.name);
  }
  std::vector<NodeId> indices;
  for (const Relation& relation : data.relations) {
    auto found = std::ranges::lower_bound(relations, relation.name);
    if (found == relations.end() || *found != relation.name) found = find_token(relations, relation.name);
    if (found == relations.end()) {
      refuse("{} has the relation {}, which the model was not trained on; remove its edges, or train again",
             data.name, quote(relation.name));
    }
    indices.push_back(static_cast<NodeId>(found - relations.begin()));
  }
  indices = select(indices, data.records.relations);
  check_endpoint_types(*this, data, indices);
  return indices;
}

FeatureMatrix EdgeEncoding::encode_features(const Dataset& data) const {
  if (features.width() == 0) return {};
  if (!data.records.rows) {
    refuse("the model was trained with edge features such as {}, but the edge table of {} has none",
           quote(features.columns.at(0).name), data.name);
  }
  return features.apply(*data.records.rows, sequence(data.records.size()), RowScaling::kAsRead);
}

}  // namespace hiergraph
