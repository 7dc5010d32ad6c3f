#pragma once

#include <span>
#include <vector>

#include "tasks/tabular/table_trees.h"

// The numeric input of an edge model. The fitted encoders are in `ModelState`, most of them in its `weights`.
namespace hiergraph {

// Edges to learn from or to predict: the records of a dataset, or the pairs of `--pairs`.
struct EdgeRows {
  std::vector<NodeId> sources{}, targets{}, relations{};
  std::vector<double> times{};  // empty without `--time`; negative infinity for a missing time
  Matrix features{};            // the encoded feature columns, the weight, and then relation indicators
  Index attribute_count = 0;    // the leading columns of `features`, by which edges are compared

  Index size() const { return std::ssize(sources); }
};

// The labels that may be input.
struct EdgeLabels {
  Matrix targets{};             // a row for each record, as `TargetProjection` encodes it
  std::vector<NodeId> edges{};  // ascending; the other rows of `targets` are never read
};

// Fits the encoders of `model`, whose `coding` must be set, to the `training` records and their endpoints.
// `labels` has a row for each record.
void fit_edge_encoders(ModelState& model, const Dataset& data, const SparseMatrix& labels,
                       std::span<const NodeId> training, Reporter& reporter);

// Encodes `data.records`. Throws InputError if `data` lacks a column of the training data.
EdgeRows encode_edge_rows(const ModelState& model, const Dataset& data);

// Returns a row of at most kMaxProjectedColumns features for each node. In a database, a node that is no
// table's row has zeros.
Matrix encode_endpoint_features(const ModelState& model, const Dataset& data);

// Returns such a row for each node of a database's table that holds no endpoints.
Matrix encode_table_features(const ModelState& model, const NodeSet& table);

}  // namespace hiergraph
