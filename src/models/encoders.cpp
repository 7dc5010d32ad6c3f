// N is the normalised adjacency, and a the input after the bottom-up pass.

#include "models/encoders.h"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/error.h"

namespace hiergraph {
namespace {

// Kipf and Welling (2017): N a W + bias.
Signal gcn(Layer& layer) {
  const nn::Var weights = layer.times_output_map(layer.weights("weights", layer.input.width()));
  return layer.aggregate_a_times(Aggregation::kSymmetric, weights,
                                 {.bias = layer.times_output_map(layer.bias("bias"))});
}

// Hamilton et al. (2017): a W_own + (mean of the neighbours' a) W + bias.
Signal sage(Layer& layer) {
  const Signal own = layer.wanted_a_times(layer.times_output_map(layer.weights("own", layer.input.width())));
  const nn::Var weights = layer.times_output_map(layer.weights("weights", layer.input.width()));
  return layer.aggregate_a_times(Aggregation::kMean, weights,
                                 {.add = own, .bias = layer.times_output_map(layer.bias("bias"))});
}

// Velickovic et al. (2018), with one head. An edge's weight multiplies its attention before normalising.
Signal gat(Layer& layer) {
  const Signal z = layer.a_times(layer.weights("weights", layer.input.width()));
  const nn::Var score = layer.weights("score", 2);
  const nn::Finish finish{.bias = layer.bias("bias")};
  const LevelOperators::Within& within = layer.graph.within(Aggregation::kLogits);
  Signal b{
      nn::attend(layer.tape, {layer.wanted(within.nodes), z.nodes, layer.wanted(z).nodes, score}, finish)};
  if (z.supers) b.supers = nn::attend(layer.tape, {within.supers, z.supers, z.supers, score}, finish);
  return b.each([&](nn::Var x) { return layer.times_output_map(x); });
}

// Xu et al. (2019), with epsilon 0: ReLU((A + I) a W_1 + bias_1) W_2 + bias_2.
Signal gin(Layer& layer) {
  const Signal hidden =
      layer.aggregate_a_times(Aggregation::kSum, layer.weights("inner", layer.input.width()),
                              {.bias = layer.bias("inner_bias"), .relu = true});
  return layer.linear(hidden, layer.times_output_map(layer.weights("weights", layer.width)),
                      {.bias = layer.times_output_map(layer.bias("bias"))});
}

// Chen et al. (2020): ((1 - alpha) N a + alpha a_0) ((1 - beta) I + beta W), beta = log(1 + lambda / layer).
Signal gcnii(Layer& layer) {
  constexpr float kAlpha = 0.1F, kLambda = 0.5F;
  const float beta = std::log1p(kLambda / static_cast<float>(layer.number));
  Matrix identity(layer.width, layer.width);
  for (Index i = 0; i < layer.width; ++i) identity[i][i] = 1 - beta;
  const nn::Var weights = nn::scale(layer.tape, layer.weights("weights", layer.width), beta,
                                    {.add = layer.tape.constant(std::move(identity))});
  const Signal initial = layer.wanted(layer.bottom_up(layer.initial));
  const Signal mixed =
      layer.aggregate(Aggregation::kSymmetric, layer.a(), {.add = initial, .add_scale = kAlpha}, 1 - kAlpha);
  return layer.linear(mixed, layer.times_output_map(weights));
}

// No weights: the mean of h, N h, ..., N^steps h on the graph, which is then pooled, and takes one step
// within each level.
Signal diffusion(Layer& layer) {
  const LevelOperators::Within& within = layer.graph.within(Aggregation::kSymmetric);
  const nn::Var mean = diffuse(layer.tape, within.nodes, layer.input.dense.nodes, *layer.config.steps);
  Signal b = layer.wanted(layer.bottom_up({mean, layer.input.dense.supers}));
  if (b.supers) b.supers = nn::propagate(layer.tape, within.supers, b.supers);
  return b.each([&](nn::Var x) { return layer.times_output_map(x); });
}

constexpr auto kEncoders = std::to_array<Encoder>({
    {EncoderKind::kGcn, gcn, false},
    {EncoderKind::kSage, sage, false},
    {EncoderKind::kGat, gat, false},
    {EncoderKind::kGin, gin, false},
    {EncoderKind::kGcnii, gcnii, true},
    {EncoderKind::kDiffusion, diffusion, true},
});

}  // namespace

const Encoder& find_encoder(EncoderKind kind) {
  const auto* found = std::ranges::find(kEncoders, kind, &Encoder::kind);
  expect(found != kEncoders.end(), "find_encoder: kEncoders lacks an EncoderKind");
  return *found;
}

}  // namespace hiergraph
