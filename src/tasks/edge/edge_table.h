#pragma once

#include "clustering/hierarchy.h"
#include "tasks/edge/edge_rows.h"
#include "tasks/edge/related_rows.h"
#include "tasks/tabular/feature_table.h"

namespace hiergraph {

// Computes the trees' input for the edges of one dataset. No row depends on its own label: a labelled edge
// sees only the labels of the other folds or, with `--time`, only earlier edges, their labels and earlier
// nodes.
class EdgeTableBuilder {
 public:
  // The arguments must outlive the builder.
  EdgeTableBuilder(const ModelState& model, const Dataset& data, const Hierarchy& hierarchy,
                   Reporter& reporter);

  const EdgeRows& get_records() const { return records_; }

  // `queries` is either `get_records()`, or edges that the dataset lacks.
  void build_blocks(const EdgeLabels& labels, const EdgeRows& queries, std::span<const NodeId> rows,
                    const BlockConsumer& consume) const;
  // Returns the table of these records.
  FeatureTable build(const EdgeLabels& labels, std::span<const NodeId> rows) const;

  // Returns a row for each node: its features and all that the trees see of it, standardized.
  Matrix compute_node_embeddings(const EdgeLabels& labels) const;

 private:
  class Job;

  const ModelState& model_;
  const Dataset& data_;
  const Hierarchy& hierarchy_;
  Reporter& reporter_;
  EdgeRows records_;
  Matrix node_features_;
  RelatedRows related_rows_;
};

}  // namespace hiergraph
