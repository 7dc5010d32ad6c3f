#include "tasks/embedding/batches.h"

#include <cmath>

#include "autograd/eager.h"
#include "core/error.h"
#include "core/sparse_rows.h"
#include "dataset/collection.h"
#include "execution/model_input.h"
#include "models/levels/edge_channels.h"
#include "models/make_hierarchy.h"
#include "models/randomized.h"

namespace hiergraph {

namespace {

// The graphs whose nodes are the rows of `members`, side by side.
Graph whole_graphs(const Graph& graph, const SparseMatrix& members,
                   std::span<const NodeId> position_in_graph) {
  Graph result = select_rows(graph, members.indices);
  result.columns = result.rows();
  for (NodeId g = 0; g < members.rows(); ++g) {
    for (Index e = result.offsets[members.offsets[g]]; e < result.offsets[members.offsets[g + 1]]; ++e)
      result.indices[e] = static_cast<NodeId>(members.offsets[g] + position_in_graph[result.indices[e]]);
  }
  return result;
}

constexpr const char* kEdgeScaleName = "edge_inputs.scale";

SparseMatrix compute_edge_statistics(const ModelState& model, const Dataset& data) {
  const LevelTree tree(Hierarchy(), data.node_count());
  const EdgeChannels channels(model.edge_encoding, *model.config.directed, {data, data.graph});
  return channels.make_summary(tree)->select(tree.row_of_node);
}

double sum_squares(const FeatureMatrix& matrix) {
  double sum = 0;
  for (NodeId row = 0; row < row_count(matrix); ++row)
    for_each_nonzero(matrix, row, [&](NodeId, double value) { sum += value * value; });
  return sum;
}

}  // namespace

Batches::Batches(const ModelState& model, const Dataset& data, const SparseMatrix& learned_rows)
    : data_(data),
      weight_unit_(model.weight_unit),
      arcs_(arcs_for(model.config, data).matrix),
      members_(nodes_of_graphs(data)),
      position_in_graph_(positions_in_rows(members_)),
      encoding_(model.encoding) {
  if (model.encoding.width() > 0) {
    encoder_.emplace(encoding_, data, *model.config.row_scaling);
  } else if (model.has_learned_rows()) {
    const auto rows = model.weights.find("rows");
    if (rows == model.weights.end() || rows->second.rows() != learned_rows.columns)
      refuse("the model file is damaged: it lacks the rows of its nodes; train the model again");
    features_ = nn::multiply(learned_rows, rows->second);
  } else {
    features_ = degree_features(data.graph, *model.config.featureless == Featureless::kStructure);
  }
  if (!model.weights.contains(kEdgeScaleName)) return;
  edge_scale_ = nn::find_weights(model.weights, kEdgeScaleName, 1, 1)[0][0];
  edge_statistics_ = compute_edge_statistics(model, data);
}

void Batches::fit_edge_inputs(ModelState& model, std::span<const NodeId> nodes) {
  constexpr double kRelativeNorm = 0.7;  // of the edge statistics, relative to the features
  if (model.edge_encoding.empty()) return;
  edge_statistics_ = compute_edge_statistics(model, data_);
  const std::vector<NodeId> sample =
      draw_sample({nodes.begin(), nodes.end()}, kMaxSampledNodes, *model.config.seed);
  const double feature_squares = sum_squares(features_of(sample)),
               edge_squares = sum_squares(select_rows(edge_statistics_, sample));
  edge_scale_ = feature_squares > 0 && edge_squares > 0
                    ? static_cast<float>(kRelativeNorm * std::sqrt(feature_squares / edge_squares))
                    : 1;
  (model.weights[kEdgeScaleName] = Matrix(1, 1))[0][0] = edge_scale_;
}

FeatureMatrix Batches::get_inputs(std::span<const NodeId> nodes) const {
  FeatureMatrix rows = data_.is_collection() ? select_rows(features(), nodes) : features_of(nodes);
  if (edge_statistics_.columns == 0) return rows;
  const Index feature_count = column_count(rows);
  SparseMatrix inputs =
      make_rows(std::ssize(nodes), feature_count + edge_statistics_.columns, [&](Index i, SparseMatrix& out) {
        for_each_nonzero(rows, static_cast<NodeId>(i),
                         [&](NodeId column, float value) { out.add(column, value); });
        edge_statistics_.for_each(nodes[i], [&](NodeId column, float value) {
          out.add(feature_count + column, edge_scale_ * value);
        });
      });
  // Hundreds of relations would make a dense input large.
  constexpr Index kMaxDenseEdgeColumns = 256;
  if (std::holds_alternative<SparseMatrix>(rows) || edge_statistics_.columns > kMaxDenseEdgeColumns)
    return inputs;
  return to_dense(inputs);
}

const FeatureMatrix& Batches::features() const {
  if (encoder_) std::call_once(encoded_, [&] { features_ = features_of(sequence(data_.node_count())); });
  return features_;
}

FeatureMatrix Batches::features_of(std::span<const NodeId> nodes) const {
  return encoder_ ? (*encoder_)(nodes) : select_rows(features_, nodes);
}

void Batches::cut_into_pieces(const Config& config) {
  communities_ = communities_for_batches(data_.graph, {}, config);
  large_.emplace(data_, data_.graph, communities_, weight_unit_, Arcs{arcs_});
  pieces_.emplace(large_->tree(), *config.batch_nodes, ranks_of(config));
}

std::unique_ptr<GraphBatch> Batches::make_from_pieces(std::span<const NodeId> chosen) const {
  const BatchRows batch(*pieces(), chosen);
  const std::vector<NodeId> nodes = large_graph()->nodes_of(batch.rows());
  const Graph graph = make_rows(batch.size(), batch.size(), [&](Index i, Graph& out) {
    data_.graph.for_each(nodes[i], [&](NodeId u, float weight) {
      if (const NodeId place = batch.place_of(large_graph()->tree().row_of_node[u]); place < batch.size())
        out.add(place, weight);
    });
  });
  return std::make_unique<GraphBatch>(graph, std::vector<Index>{0, batch.size()}, get_inputs(nodes),
                                      weight_unit_, Arcs{arcs_, nodes});
}

std::unique_ptr<GraphBatch> Batches::make_sample(std::span<const NodeId> graphs, std::uint64_t seed) const {
  if (!pieces_) return make(sample(graphs, seed));
  const Index count = divide_up(pieces_->count(), pieces_->steps() * pieces_->ranks());
  return make_from_pieces(draw_sample(sequence(pieces_->count()), count, seed));
}

std::vector<NodeId> Batches::sample(std::span<const NodeId> graphs, std::uint64_t seed) const {
  constexpr std::size_t kMostGraphs = 512, kFewestGraphs = 32;
  constexpr Index kEnoughNodes = 50'000;
  std::vector<NodeId> shuffled(graphs.begin(), graphs.end());
  Random(seed, "sample").shuffle(shuffled);
  std::size_t count = 0;
  for (Index nodes = 0;
       count < std::min(kMostGraphs, shuffled.size()) && (nodes < kEnoughNodes || count < kFewestGraphs);
       ++count)
    nodes += members_.row_size(shuffled[count]);
  shuffled.resize(count);
  return shuffled;
}

std::unique_ptr<GraphBatch> Batches::make(std::span<const NodeId> graphs) const {
  const SparseMatrix own = select_rows(members_, graphs);
  return std::make_unique<GraphBatch>(whole_graphs(data_.graph, own, position_in_graph_), own.offsets,
                                      get_inputs(own.indices), weight_unit_, Arcs{arcs_, own.indices});
}

}  // namespace hiergraph
