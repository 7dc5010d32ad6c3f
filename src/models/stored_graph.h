#pragma once

#include <optional>
#include <vector>

#include "clustering/hierarchy.h"
#include "dataset/dataset.h"
#include "models/edge_sketch.h"

namespace hiergraph {

// What a model of one graph remembers of it, so that known nodes keep their results when the graph grows.
struct StoredGraph {
  Strings keys;
  Hierarchy hierarchy;
  EdgeSketch edge_sketch;
  SparseMatrix input_labels;  // a row for each node, if the model takes labels as input

  std::vector<NodeId> held_out;  // the nodes whose labels were known, and not input

  static StoredGraph of(const Dataset& data, const Hierarchy& hierarchy);

  // Returns the stored index of each node of `data`, or kNone for an unknown id.
  std::vector<NodeId> find_nodes(const Dataset& data) const;

  // If `data` is this graph, perhaps grown: each node's stored number, or kNone for a new one.
  std::optional<std::vector<NodeId>> match(const Dataset& data, bool has_same_features = false) const;
};

}  // namespace hiergraph
