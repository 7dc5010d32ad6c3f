#include "models/uhgr.h"

#include <fmt/core.h>

#include <algorithm>

#include "autograd/pooling_ops.h"
#include "models/encoders.h"

namespace hiergraph {
namespace {

constexpr int kCoarseLayers = 3;

void quarter(View slope, Random& /*random*/) { slope[0][0] = 0.25F; }

void identity_affine(View gain_and_shift, Random& /*random*/) {
  std::ranges::fill(gain_and_shift.row(0), 1.0F);
}

nn::Blocks even_blocks(Index count, Index size) {
  std::vector<Index> offsets(count + 1);
  for (Index g = 0; g <= count; ++g) offsets[g] = g * size;
  return std::make_shared<std::vector<Index>>(std::move(offsets));
}

nn::Var sum(nn::Tape& tape, nn::Var a, nn::Var b) { return nn::scale(tape, b, 1, {.add = a}); }

}  // namespace

Uhgr::Uhgr(nn::Tape& tape, nn::Parameters& parameters, const ModelConfig& config, const GraphBatch& batch,
           Mode mode)
    : tape_(tape), parameters_(parameters), config_(config), batch_(batch), mode_(mode), h_(encode({})) {}

nn::Var Uhgr::activate(const std::string& name, nn::Var x) {
  return nn::prelu(tape_, x, parameters_.get(name + ".slope", 1, 1, quarter));
}

nn::Var Uhgr::batch_norm(const std::string& name, nn::Var x) {
  const std::string key = name + ".moments";
  const nn::Var moments =
      mode_ == Mode::kApplying ? parameters_.get(key, 2, x.columns) : nn::column_moments(tape_, x);
  moments_.emplace(key, moments);
  return nn::batch_norm(tape_, x, moments, parameters_.get(name + ".affine", 2, x.columns, identity_affine));
}

// H = PReLU(encoder(X)). Several layers each end in a batch norm, and H is the sum of their outputs.
nn::Var Uhgr::encode(std::span<const NodeId> shuffle) {
  const nn::Noise noise{mode_ == Mode::kTraining ? static_cast<float>(*config_.dropout) : 0,
                        derive_key(*config_.seed, "masking")};
  LayerInput x{.sparse = batch_.sparse_features,
               .sparse_noise = noise,
               .shared_products = &feature_products_,
               .row_order = shuffle};
  if (!x.sparse) {
    const nn::Var features = nn::dropout(tape_, batch_.dense_features.on(tape_), noise);
    x = {{shuffle.empty() ? features : nn::gather_rows(tape_, features, shuffle)}};
  }
  nn::Var total;
  for (int number = 1; number <= *config_.layers; ++number) {
    Layer layer{tape_, parameters_, *batch_.levels, config_, number, *config_.width, x, {}, {}, {}};
    nn::Var h = activate(layer.name("activation"),
                         layer.add_edge_messages(find_encoder(*config_.encoder).encode(layer)).nodes);
    if (*config_.layers > 1) h = batch_norm(layer.name("norm"), h);
    if (shuffle.empty()) layer_outputs_.push_back(h);
    total = sum(tape_, total, h);
    x = {{h}};
  }
  return total;
}

nn::Var Uhgr::record_vectors() {
  return *config_.steps == 0
             ? h_
             : nn::normalize(tape_, diffuse(tape_, batch_.smoothing(), h_, *config_.steps), 1);
}

// With the modularity term, rows have one length, or growing them would be the quickest way to sharpen
// clusters.
nn::Var Uhgr::assignment_input(nn::Var x) {
  constexpr float kLength = 16;
  return *config_.cohesion > 0 ? nn::normalize(tape_, x, kLength) : x;
}

nn::Var Uhgr::smooth_nodes(nn::Var x) {
  return nn::propagate(tape_, batch_.smoothing(), diffuse(tape_, batch_.smoothing(), x, *config_.steps));
}

nn::Var Uhgr::record_cluster_input() { return smooth_nodes(assignment_input(h_)); }

// S = softmax(smooth(x) W), smoothing on the narrower side.
nn::Var Uhgr::assign(const std::string& name, nn::Var x, Index clusters,
                     const std::function<nn::Var(nn::Var)>& smooth) {
  const nn::Var weights = parameters_.get(name, x.columns, clusters);
  x = assignment_input(x);
  const nn::Var logits =
      clusters < x.columns ? smooth(nn::linear(tape_, x, weights)) : nn::linear(tape_, smooth(x), weights);
  return assignments_.emplace_back(nn::softmax_in_place(tape_, logits));
}

// S^T A S
nn::Var Uhgr::pooled_adjacency(nn::Var assignments) {
  const nn::Var half =
      nn::pool(tape_, batch_.cover ? nn::propagate(tape_, batch_.cover, assignments) : assignments,
               nn::propagate(tape_, batch_.covered_edges, assignments), batch_.cover_blocks);
  return sum(tape_, half, nn::transpose(tape_, half, batch_.graph_count()));
}

const std::vector<nn::Var>& Uhgr::record_summary() {
  if (!summary_.empty()) return summary_;
  summary_.push_back(nn::column_max(tape_, h_, batch_.blocks));
  if (pooled_levels(config_) == 0) return summary_;

  const nn::Var s =
      assign(kFirstAssignments, h_, *config_.clusters, std::bind_front(&Uhgr::smooth_nodes, this));
  const nn::Blocks clusters = even_blocks(batch_.graph_count(), s.columns);
  const nn::Var adjacency = adjacencies_.emplace_back(pooled_adjacency(s));
  const auto smooth = [&, normalized = nn::normalize_adjacency(tape_, adjacency)](nn::Var x) {
    return nn::linear(tape_, normalized, x, {}, clusters);
  };
  nn::Var x = nn::pool(tape_, s, h_, batch_.blocks);
  for (int number = 1; number <= kCoarseLayers; ++number) {
    const std::string name = fmt::format("coarse{}", number);
    const nn::Var weights = parameters_.get(name + ".weights", x.columns, x.columns);
    x = batch_norm(name + ".norm", activate(name + ".activation", smooth(nn::linear(tape_, x, weights))));
  }
  summary_.push_back(nn::column_max(tape_, x, clusters));
  if (pooled_levels(config_) == 1) return summary_;

  const nn::Var top = assign("pool2.weights", x, *config_.top_clusters, smooth);
  summary_.push_back(nn::column_max(tape_, nn::pool(tape_, top, x, clusters),
                                    even_blocks(batch_.graph_count(), top.columns)));
  if (*config_.cohesion > 0)
    adjacencies_.push_back(nn::pool(tape_, top, nn::linear(tape_, adjacency, top, {}, clusters), clusters));
  return summary_;
}

const std::vector<nn::Var>& Uhgr::record_assignments() {
  record_summary();
  return assignments_;
}

// The mean loss of the entries of `targets`, plus that of the other pairs of a node and a graph.
nn::Var Uhgr::contrast(nn::Var h, nn::Var contexts, SparseMatrix targets) {
  const nn::Var total = tape_.temporary(1, 1);
  nn::minimize_loss(tape_, kernels::LossKind::kLogistic, nn::linear(tape_, h, contexts),
                    nn::make_operator(std::move(targets)), total,
                    {.absent = 1 / static_cast<float>(std::max<Index>(contexts.columns - 1, 1))});
  return total;
}

// The discriminator is sigmoid(h^T B sigmoid(summary)).
nn::Var Uhgr::record_loss(std::span<const NodeId> shuffle) {
  nn::Var contexts;
  for (std::size_t level = 0; level < record_summary().size(); ++level) {
    const nn::Var weights = parameters_.get(fmt::format("bilinear{}", level), h_.columns, h_.columns);
    contexts = nn::linear(tape_, nn::sigmoid(tape_, summary_[level]), weights, {.add = contexts});
  }
  contexts = nn::transpose(tape_, contexts);

  SparseMatrix targets = transpose(batch_.members());
  nn::Var loss = contrast(h_, contexts, targets);
  if (!shuffle.empty()) {
    std::ranges::fill(targets.values, 0.0F);
    loss = sum(tape_, loss, contrast(encode(shuffle), contexts, std::move(targets)));
  }
  if (*config_.cohesion == 0) return loss;
  for (const nn::Var adjacency : adjacencies_)
    loss = sum(tape_, loss,
               nn::maximize_modularity(tape_, adjacency, static_cast<float>(*config_.cohesion),
                                       static_cast<float>(*config_.resolution)));
  return loss;
}

}  // namespace hiergraph
