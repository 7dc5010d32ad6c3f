#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "models/model_state.h"

namespace hiergraph {

// The feature rows of many items, each distinct row stored once. Atoms and bonds have only a few.
struct DistinctRows {
  SparseMatrix rows;
  std::vector<NodeId> index_of{};        // each item's row
  std::vector<std::uint64_t> colours{};  // a hash of the discrete columns of each row

  // Returns 0 if there are no features.
  std::uint64_t get_colour(Index item) const { return index_of.empty() ? 0 : colours[index_of[item]]; }
};

// The graphs of a dataset with their encoded features. The dataset must outlive it.
struct AttributedGraphs {
  // Uses the encodings of `model`. Nodes without features get their degrees and triangle counts.
  AttributedGraphs(const ModelState& model, const Dataset& data);

  // Sets the discrete columns of `encoding` from the features of `graphs`, and recomputes the colours.
  void fit_discrete_columns(std::span<const NodeId> graphs, GraphEncoding& encoding);

  const Graph& graph;
  double weight_unit;
  SparseMatrix members;           // graphs x nodes
  std::vector<NodeId> positions;  // of each node in its graph
  DistinctRows nodes;
  // An item for each entry of `graph`: the mean features and relations of its records, and its directions. It
  // has no items and no columns if the model has none of these.
  DistinctRows edges;
  SparseMatrix graph_features;  // of the graph table

 private:
  void compute_colours(const GraphEncoding& encoding);
};

}  // namespace hiergraph
