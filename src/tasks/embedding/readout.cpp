#include "tasks/embedding/readout.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "autograd/devices.h"
#include "autograd/eager.h"
#include "autograd/pooling_ops.h"
#include "models/randomized.h"
#include "models/uhgr_prototypes.h"
#include "tasks/embedding/network.h"

namespace hiergraph {
namespace {

constexpr const char *kVectorMoments = "readout.moments", *kNodePrototypes = "node_prototypes";

bool has_sums(const Config& config) { return *config.readout != Readout::kSummary; }
bool has_prototypes(const Config& config) { return *config.readout == Readout::kPrototypes; }

// The count depends on the training data, so it is read from the weights. A flat model has no node
// prototypes.
Index count_node_prototypes(const ModelState& model) {
  const auto centers = model.weights.find(std::string(kNodePrototypes) + ".centers");
  return has_prototypes(model.config) && centers != model.weights.end() ? centers->second.columns() : 0;
}

PrototypeLayer make_node_prototypes(const Config& config, Index prototype_count) {
  constexpr double kWhiteningExponent = 0.5;
  return {kNodePrototypes, *config.width, prototype_count, kWhiteningExponent};
}

PrototypeLayer make_graph_prototypes(const ModelState& model) {
  constexpr double kWhiteningExponent = 0.25;
  return {"graph_prototypes", get_pooled_dim(model), count_graph_prototypes(model.config),
          kWhiteningExponent};
}

// Stores the moments of the batch norms on a sample. If the model needs node prototypes, returns the
// encoder's output for some nodes of that sample.
Matrix measure_batch_norms(ModelState& model, const Batches& batches, std::span<const NodeId> graphs) {
  const std::unique_ptr<GraphBatch> batch = batches.make_sample(graphs, *model.config.seed);
  nn::Tape tape(nn::open_device(*model.config.device));
  nn::Parameters parameters(tape, model.weights, *model.config.seed);
  Uhgr network(tape, parameters, model.config, *batch, Uhgr::Mode::kMeasuring);
  network.record_summary();
  for (const auto& [name, moments] : network.moments())
    nn::copy(tape, moments, tape.external(model.weights[name] = Matrix(2, moments.columns)));
  if (has_prototypes(model.config) && pooled_levels(model.config) > 0) {
    const nn::Var h = network.get_encoder_output();
    const std::vector<NodeId> rows = draw_sample(sequence(h.rows), kMaxSampledNodes, *model.config.seed);
    return nn::evaluate(tape, nn::gather_rows(tape, h, rows));
  }
  tape.plan_and_run();
  return {};
}

}  // namespace

Index get_pooled_dim(const ModelState& model) {
  const Config& config = model.config;
  return Index{*config.width} * (1 + pooled_levels(config) + (has_sums(config) ? *config.layers : 0)) +
         count_node_prototypes(model);
}

Index get_graph_embedding_dim(const ModelState& model) {
  if (!has_prototypes(model.config)) return get_pooled_dim(model);
  nn::find_weights(model.weights, kVectorMoments, 2, get_pooled_dim(model));  // throws for a corrupt model
  return count_graph_prototypes(model.config);
}

// The summary; then each layer's sums of what exceeds 1, which is one standard deviation after its batch
// norm; then the number of nodes at each node prototype.
std::vector<nn::Var> record_pooled_blocks(nn::Tape& tape, nn::Parameters& parameters, Uhgr& network,
                                          const GraphBatch& batch, const ModelState& model) {
  constexpr float kInverseTemperature = 10;
  const Config& config = model.config;
  std::vector<nn::Var> blocks = network.record_summary();
  if (!has_sums(config)) return blocks;
  const nn::Operator members = nn::make_operator(batch.members());
  Matrix threshold(1, *config.width);
  std::ranges::fill(threshold.row(0), *config.layers > 1 ? -1.0F : 0.0F);
  const nn::Finish excess{.bias = tape.constant(std::move(threshold)), .relu = true};
  for (const nn::Var h : network.layer_outputs())
    blocks.push_back(nn::propagate(tape, members, nn::scale(tape, h, 1, excess)));
  if (count_node_prototypes(model) == 0) return blocks;
  const nn::Var logits =
      make_node_prototypes(config, count_node_prototypes(model))
          .record_similarities(tape, parameters, network.get_encoder_output(), kInverseTemperature);
  blocks.push_back(nn::propagate(tape, members, nn::softmax_in_place(tape, logits)));
  return blocks;
}

// The blocks after the summary count kinds of node, so their square roots are taken, as for word counts.
Matrix finish_readout(const ModelState& model, std::span<const Matrix* const> blocks) {
  Matrix pooled(blocks[0]->rows(), get_pooled_dim(model));
  for (Index graph = 0; graph < pooled.rows(); ++graph) {
    for (float* out = pooled[graph]; const auto [index, block] : std::views::enumerate(blocks)) {
      const bool is_summary = index <= pooled_levels(model.config);
      for (const float value : block->row(graph)) *out++ = is_summary ? value : std::sqrt(value);
    }
  }
  if (!model.weights.contains(kVectorMoments)) return pooled;
  nn::standardise(pooled, nn::find_weights(model.weights, kVectorMoments, 2, pooled.columns()));
  if (!has_prototypes(model.config)) return pooled;
  return make_graph_prototypes(model).apply_kernel_map(model.weights, pooled);
}

void fit_readout(ModelState& model, const Batches& batches, std::span<const NodeId> graphs,
                 PrototypeWeights prototype_weights) {
  constexpr float kMinVariance = 0.1F;  // a column that is nearly constant in the sample stays small
  const Config& config = model.config;
  const auto seed = static_cast<std::uint64_t>(*config.seed);
  const auto set_weights = [&](const PrototypeLayer& layer, const Matrix& points) {
    layer.draw_weights(model.weights, seed);
    if (prototype_weights == PrototypeWeights::kTrained) layer.fit_weights(model.weights, points, seed);
  };
  if (const Matrix points = measure_batch_norms(model, batches, graphs); points.rows() > 0)
    set_weights(make_node_prototypes(config, choose_node_prototype_count(config, std::ssize(graphs))),
                points);

  const std::vector<NodeId> sample =
      has_prototypes(config) ? draw_sample({graphs.begin(), graphs.end()}, kMaxGraphPrototypePoints, seed)
                             : batches.sample(graphs, seed);
  if (!has_prototypes(config) && (!has_sums(config) || sample.size() < 2)) return;
  model.weights.erase(kVectorMoments);
  Matrix points = pool_graphs(model, batches, sample);
  Matrix& moments = model.weights[kVectorMoments] = nn::moments_of(points);
  for (float& variance : moments.row(1)) variance += kMinVariance;
  if (!has_prototypes(config)) return;
  nn::standardise(points, moments);
  const PrototypeLayer layer = make_graph_prototypes(model);
  set_weights(layer, points);
  layer.fit_kernel_map(model.weights);
}

}  // namespace hiergraph
