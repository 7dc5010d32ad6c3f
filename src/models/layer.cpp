#include "models/layer.h"

#include <fmt/core.h>

#include "autograd/streamer.h"

namespace hiergraph {

Signal LayerInput::times(nn::Tape& tape, nn::Var weights, const SignalFinish& finish) const {
  if (sparse && shared_products != nullptr) {
    nn::Var& product = (*shared_products)[weights.id];
    if (!product) product = nn::propagate(tape, sparse, weights, {}, 1, sparse_noise);
    return {nn::scale(tape, row_order.empty() ? product : nn::gather_rows(tape, product, row_order), 1,
                      finish.nodes())};
  }
  if (sparse) return {nn::propagate(tape, sparse, weights, finish.nodes(), 1, sparse_noise)};
  return {nn::linear(tape, dense.nodes, weights, finish.nodes()),
          dense.supers ? nn::linear(tape, dense.supers, weights, finish.supers()) : nn::Var{}};
}

nn::Var diffuse(nn::Tape& tape, const nn::Operator& adjacency, nn::Var h, int steps) {
  nn::Var mean = h;
  for (int step = 1; step <= steps; ++step) {
    const float share = 1 / static_cast<float>(step + 1);  // Horner's rule, for means
    mean = nn::propagate(tape, adjacency, mean, {.add = h, .add_scale = share}, 1 - share);
  }
  return mean;
}

std::string Layer::name(std::string_view part) const { return fmt::format("layer{}.{}", number, part); }

Signal Layer::bottom_up(const Signal& h) const {
  if (graph.is_flat() || !pools) return h;
  const nn::Var entering = nn::propagate(tape, graph.children(), h.nodes, {.add = h.supers});
  return {h.nodes, nn::propagate(tape, graph.carry(), entering)};
}

Signal Layer::a() {
  if (!pooled_input.nodes) pooled_input = bottom_up(input.dense);
  return pooled_input;
}

Signal Layer::a_times(nn::Var weights) { return bottom_up(input.times(tape, weights)); }

Signal Layer::wanted(const Signal& x) const {
  return {wanted_rows ? nn::gather_rows(tape, x.nodes, *wanted_rows) : x.nodes, x.supers};
}

nn::Operator Layer::wanted(const nn::Operator& matrix) const {
  return wanted_rows ? nn::make_operator(matrix->select(*wanted_rows)) : matrix;
}

Signal Layer::aggregate(Aggregation kind, const Signal& x, const SignalFinish& finish, float scale) const {
  const LevelOperators::Within& within = graph.within(kind);
  return {nn::propagate(tape, wanted(within.nodes), x.nodes, finish.nodes(), scale),
          x.supers ? nn::propagate(tape, within.supers, x.supers, finish.supers(), scale) : nn::Var{}};
}

Signal Layer::aggregate_a_times(Aggregation kind, nn::Var weights, const SignalFinish& finish) {
  // Constant features are aggregated once for all epochs, however wide they are.
  const bool map_first =
      input.sparse || (weights.columns < weights.rows && !tape.is_constant(input.dense.nodes));
  return map_first ? aggregate(kind, a_times(weights), finish)
                   : linear(aggregate(kind, a()), weights, finish);
}

Signal Layer::add_edge_messages(Signal b) const {
  LayerInput of_nodes = input;
  of_nodes.dense.supers = {};
  const auto map_input = [&](std::string_view part) {
    return of_nodes.times(tape, weights(part, input.width())).nodes;
  };
  const std::vector<nn::Operator>& channels = graph.get_channels();
  const nn::Operator& summary = graph.get_edge_summary();
  if (!summary) {
    for (std::size_t i = 0; i < channels.size(); ++i) {
      const nn::Var mapped = map_input(i == 0 ? "outgoing" : "incoming");
      b.nodes = nn::propagate(tape, wanted(channels[i]), mapped, {.add = b.nodes});
    }
    return b;
  }
  // All channels aggregate one narrow matrix, so a wide input is mapped once, a streamer keeps one matrix,
  // and the last layer maps only its output rows.
  const nn::Var shared =
      input.sparse || input.width() > width ? map_input("channel_input") : input.dense.nodes;
  b.nodes =
      nn::propagate(tape, wanted(summary), weights("edge_summary", summary->columns()), {.add = b.nodes});
  for (std::size_t i = 0; i < channels.size(); ++i) {
    const nn::Var aggregated = nn::propagate(tape, wanted(channels[i]), shared);
    b.nodes =
        nn::linear(tape, aggregated, weights(fmt::format("channel{}", i), shared.columns), {.add = b.nodes});
  }
  return b;
}

Signal Layer::wanted_a_times(nn::Var weights) {
  // A streamer would keep the wide input of every node for the pass up.
  const bool map_first = input.sparse || (weights.columns < weights.rows && !graph.is_flat() &&
                                          nn::streamer_of(tape, {input.dense.nodes}) != nullptr);
  return map_first ? wanted(a_times(weights)) : linear(wanted(a()), weights);
}

}  // namespace hiergraph
