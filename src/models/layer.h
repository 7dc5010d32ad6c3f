#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>

#include "autograd/ops.h"
#include "autograd/parameters.h"
#include "core/config.h"
#include "models/levels/level_operators.h"

namespace hiergraph {

// A vector for each node and super node. Absent `supers` are zero, or there are none.
struct Signal {
  nn::Var nodes{}, supers{};

  // Applies `op(part)` to each part that is there.
  template <class Op>
  Signal each(Op op) const {
    return {op(nodes), supers ? op(supers) : nn::Var{}};
  }
};

// nn::Finish for both parts of a signal.
struct SignalFinish {
  Signal add{};
  float add_scale = 1;
  nn::Var bias{};
  bool relu = false;

  nn::Finish nodes() const { return {add.nodes, add_scale, bias, relu}; }
  nn::Finish supers() const { return {add.supers, add_scale, bias, relu}; }
};

// What enters a layer: vectors, or in the first layer perhaps sparse features, which only a map can read.
struct LayerInput {
  Signal dense{};
  nn::Operator sparse{};
  nn::Noise sparse_noise{};
  // Two passes over the same sparse rows, the second in another order, make each product once.
  std::map<int, nn::Var>* shared_products = nullptr;
  std::span<const NodeId> row_order{};

  Index width() const { return sparse ? sparse->columns() : dense.nodes.columns; }
  Signal times(nn::Tape& tape, nn::Var weights, const SignalFinish& finish = {}) const;
};

// The mean of h, N h, ..., N^steps h.
nn::Var diffuse(nn::Tape& tape, const nn::Operator& adjacency, nn::Var h, int steps);

// One layer as its encoder sees it. `a` is the layer's input after the bottom-up pass.
// Pooling, aggregation and linear maps commute, so each method takes the cheapest order.
struct Layer {
  nn::Tape& tape;
  nn::Parameters& parameters;
  const LevelOperators& graph;
  const ModelConfig& config;
  int number;  // from 1
  Index width;
  LayerInput input;
  Signal initial;      // the first layer's input, where that is dense
  nn::Var output_map;  // V, which the encoder's result must be multiplied by; may be absent
  std::optional<std::span<const NodeId>> wanted_rows;  // of the result; all if absent
  Signal pooled_input{};
  bool pools = true;  // if false, the encoder sees the nodes only

  std::string name(std::string_view part) const;
  nn::Var weights(std::string_view part, Index rows) const { return parameters.get(name(part), rows, width); }
  nn::Var bias(std::string_view part) const { return parameters.bias(name(part), width); }

  // x V. Folding V into an encoder's last weights saves a product over all nodes.
  nn::Var times_output_map(nn::Var x) const { return output_map ? nn::linear(tape, x, output_map) : x; }

  // a_s = (sum of the children's a + h_s) / (children + 1), level by level.
  Signal bottom_up(const Signal& h) const;
  Signal a();
  Signal a_times(nn::Var weights);
  Signal wanted(const Signal& x) const;
  nn::Operator wanted(const nn::Operator& matrix) const;

  // These give the wanted rows only.
  Signal aggregate(Aggregation kind, const Signal& x, const SignalFinish& finish = {}, float scale = 1) const;
  Signal aggregate_a_times(Aggregation kind, nn::Var weights, const SignalFinish& finish);
  Signal wanted_a_times(nn::Var weights);

  // Adds to `b` a linear map of the input along each of the graph's channels, and one of its edge summary.
  Signal add_edge_messages(Signal b) const;

  Signal linear(const Signal& x, nn::Var weights, const SignalFinish& finish = {}) const {
    return LayerInput{x}.times(tape, weights, finish);
  }
};

}  // namespace hiergraph
