#pragma once

#include <span>
#include <vector>

#include "models/propagation.h"

namespace hiergraph {

// Row i of `values` belongs to node `nodes[i]`.
struct NodeValues {
  std::vector<NodeId> nodes{};
  Matrix values{};

  // Returns the entries at `indices`.
  NodeValues select_entries(std::span<const NodeId> indices) const {
    return {select(nodes, indices), select_rows(values.view(), indices)};
  }
};

// Returns the nodes whose rows in `labels` are not empty.
std::vector<NodeId> find_labelled_nodes(const SparseMatrix& labels);

// Returns for each node a weighted mean of the rows of `known`, by the probability that a random walk from
// the node ends at each. A node that no walk connects to them gets zeros, so centre the rows first. The
// parameters are those of `Propagator::interpolate`.
Matrix interpolate_labels(const Propagator& propagator, const NodeValues& known, double reach,
                          double absorption);

// `means` is the result of `interpolate_labels`. Returns it with the row of each node of `known` interpolated
// from the other folds alone, so that it resembles the row of an unlabelled node.
Matrix replace_with_out_of_fold(Matrix means, const Propagator& propagator, const NodeValues& known,
                                double reach, double absorption);

}  // namespace hiergraph
