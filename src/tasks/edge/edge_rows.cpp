#include "tasks/edge/edge_rows.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "autograd/eager.h"
#include "models/feature_projection.h"
#include "models/trees/column_selection.h"
#include "models/trees/stored_matrices.h"

namespace hiergraph {
namespace {

constexpr const char* kNodeProjection = "edges.node_projection";
constexpr const char* kEdgeProjection = "edges.edge_projection";
constexpr const char* kTableProjectionPrefix = "edges.table_projection.";
constexpr const char* kMeanWeight = "edges.mean_weight";  // absent if training had no weights

// Returns the principal directions of wide `features`, or else the identity.
Matrix fit_projection(const FeatureMatrix& features, std::uint64_t seed) {
  constexpr Index kComponentCount = 24;
  const Index count = column_count(features) > 0 ? row_count(features) : 0;
  return fit_feature_projection(selection(std::vector(count, kNone), count), features, kComponentCount, seed);
}

Matrix apply_projection(const ModelState& model, const char* name, const FeatureMatrix& features,
                        Index count) {
  return project_features(features, Matrix(find_rows(model.weights, name, column_count(features))), count);
}

FeatureMatrix apply_encoding(const FeatureEncoding& encoding, const Dataset& data,
                             std::span<const NodeId> nodes) {
  return encoding.width() > 0 ? encoding.apply(data, nodes, RowScaling::kUnit) : FeatureMatrix();
}

bool is_related_table(const Dataset& data, const std::string& name) {
  return data.schema && !name.empty() && name != data.node_sets[data.relations[0].source_type].name &&
         name != data.node_sets[data.relations[0].target_type].name;
}

// Leaves out the columns of the tables that hold no endpoints.
FeatureMatrix encode_nodes(const ModelState& model, const Dataset& data, std::span<const NodeId> nodes) {
  FeatureEncoding encoding = model.encoding;
  for (FeatureEncoding& type : encoding.types) {
    if (is_related_table(data, type.type_name)) type.columns.clear();
  }
  return apply_encoding(encoding, data, nodes);
}

// Returns the endpoints of the `training` records and the rows of a database's other tables, without the
// nodes that are no earlier than all those records.
std::vector<NodeId> list_training_nodes(const Dataset& data, std::span<const NodeId> training) {
  const EdgeRecords& records = data.records;
  std::vector<NodeId> nodes = select(records.sources, training);
  nodes.append_range(select(records.targets, training));
  for (const NodeSet& set : data.node_sets) {
    if (is_related_table(data, set.name)) nodes.append_range(set.nodes);
  }
  std::ranges::sort(nodes);
  nodes.erase(std::ranges::unique(nodes).begin(), nodes.end());
  if (data.node_times.empty() || records.rows->node_times.empty()) return nodes;
  double end_time = -INFINITY;
  for (const NodeId e : training) end_time = std::fmax(end_time, records.rows->node_times[e]);
  std::erase_if(nodes, [&](NodeId v) { return data.node_times[v] >= end_time; });
  return nodes;
}

void fit_node_encoders(ModelState& model, const Dataset& data, std::span<const NodeId> training,
                       Reporter& reporter) {
  const auto seed = static_cast<std::uint64_t>(*model.config.seed);
  std::vector<NodeId> nodes = list_training_nodes(data, training);
  model.encoding = FeatureEncoding::fit(data, nodes, reporter);
  if (data.schema) {
    for (const auto& [set, indices] : std::views::zip(data.node_sets, group_by_type(data, nodes))) {
      if (!is_related_table(data, set.name)) continue;
      const FeatureEncoding& type =
          *std::ranges::find(model.encoding.types, set.name, &FeatureEncoding::type_name);
      model.weights[kTableProjectionPrefix + set.name] =
          fit_projection(apply_encoding(type, *set.rows, indices), seed);
    }
    std::erase_if(nodes, [&](NodeId v) { return is_related_table(data, data.get_node_set(v).name); });
  }
  model.weights[kNodeProjection] = fit_projection(encode_nodes(model, data, nodes), seed);
}

}  // namespace

void fit_edge_encoders(ModelState& model, const Dataset& data, const SparseMatrix& labels,
                       std::span<const NodeId> training, Reporter& reporter) {
  const EdgeRecords& records = data.records;
  const auto seed = static_cast<std::uint64_t>(*model.config.seed);
  fit_node_encoders(model, data, training, reporter);
  model.edge_encoding = EdgeEncoding::fit(data, training, reporter);
  FeatureMatrix features;
  if (model.edge_encoding.features.width() > 0)
    features = model.edge_encoding.features.apply(*records.rows, training, RowScaling::kAsRead);
  model.weights[kEdgeProjection] = fit_projection(features, seed);
  fit_column_selection(features, model.weights);
  if (!records.weights.empty()) {
    (model.weights[kMeanWeight] = Matrix(1, 1))[0][0] = static_cast<float>(
        std::ranges::fold_left(select(records.weights, training), 0.0, std::plus()) / std::ssize(training));
  }

  fit_targets(model, select_rows(labels, training));
}

EdgeRows encode_edge_rows(const ModelState& model, const Dataset& data) {
  constexpr Index kMaxAttributes = 8, kMaxRelationColumns = 32;
  const EdgeRecords& records = data.records;
  EdgeRows rows{records.sources, records.targets, model.edge_encoding.encode_relations(data)};
  if (model.config.time.given()) {
    if (!records.rows || records.rows->node_times.empty())
      refuse("--time {} must name a column of the edge table of {}", quote(*model.config.time), data.name);
    rows.times = records.rows->node_times;
    std::ranges::replace_if(rows.times, [](double time) { return std::isnan(time); }, -INFINITY);
  }

  const FeatureMatrix features = model.edge_encoding.encode_features(data);
  const Matrix projected = apply_projection(model, kEdgeProjection, features, rows.size()),
               selected = apply_column_selection(features, sequence(rows.size()), model.weights);
  const bool has_weights = model.weights.contains(kMeanWeight);
  const float mean_weight = has_weights ? nn::find_weights(model.weights, kMeanWeight, 1, 1)[0][0] : 0;
  const Index numeric_count = selected.columns() + projected.columns() + (has_weights ? 1 : 0),
              relation_count = std::ssize(model.edge_encoding.relations),
              indicator_count = relation_count > 1 ? std::min(relation_count, kMaxRelationColumns) : 0;
  rows.attribute_count = std::min(numeric_count, kMaxAttributes);
  rows.features = Matrix(rows.size(), numeric_count + indicator_count);
  for (Index e = 0; e < rows.size(); ++e) {
    float* row = rows.features[e];
    if (selected.columns() > 0) std::ranges::copy(selected.row(e), row);
    std::ranges::copy(projected.row(e), row + selected.columns());
    if (has_weights)
      row[numeric_count - 1] = std::asinh(records.weights.empty() ? mean_weight : records.weights[e]);
    if (indicator_count > 0) row[numeric_count + rows.relations[e] % indicator_count] = 1;
  }
  return rows;
}

Matrix encode_endpoint_features(const ModelState& model, const Dataset& data) {
  Matrix features = apply_projection(
      model, kNodeProjection, encode_nodes(model, data, sequence(data.node_count())), data.node_count());
  for (NodeId v = 0; v < data.node_count() && data.schema; ++v) {
    if (data.features.table_row[v] == kNone) std::ranges::fill(features.row(v), 0);
  }
  return features;
}

Matrix encode_table_features(const ModelState& model, const NodeSet& table) {
  const auto type = std::ranges::find(model.encoding.types, table.name, &FeatureEncoding::type_name);
  if (type == model.encoding.types.end())
    refuse("the model was not trained on the table {}; train again", quote(table.name));
  const Matrix projection(find_rows(model.weights, kTableProjectionPrefix + table.name, type->width()));
  if (table.nodes.empty()) return {0, projection.columns()};
  return project_features(apply_encoding(*type, *table.rows, sequence(std::ssize(table.nodes))), projection,
                          std::ssize(table.nodes));
}

}  // namespace hiergraph
