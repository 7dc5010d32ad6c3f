#pragma once

#include "evaluation/metrics.h"
#include "models/label_spreading.h"
#include "models/trees/edge_groups.h"
#include "support/support.h"

namespace hiergraph::test {

// A graph with relations and at most one edge feature. The first `classes.size()` nodes have labels, and are
// dealt into a training, a validation and a test split.
struct TypedGraph {
  Dataset data;
  EdgeEncoding encoding;
  FeatureMatrix features;
  std::vector<NodeId> classes;

  TypedGraph(NodeId node_count, NodeId relation_count) {
    data.graph = build_graph(node_count, EdgeList());
    for (NodeId r = 0; r < relation_count; ++r) {
      data.relations.push_back({fmt::format("r{:04}", r)});
      encoding.relations.push_back(data.relations.back().name);
    }
  }

  void add_edge(NodeId source, NodeId target, NodeId relation) {
    data.records.sources.push_back(source);
    data.records.targets.push_back(target);
    data.records.relations.push_back(relation);
  }

  // The features are `values` as they are, one for each edge.
  void set_edge_feature(const std::vector<float>& values) {
    Matrix matrix(std::ssize(values), 1);
    for (Index e = 0; e < matrix.rows(); ++e) matrix[e][0] = values[e];
    const auto rows = std::make_shared<Dataset>();
    rows->features = {.table_row = std::vector(values.size(), kNone),
                      .matrix = std::move(matrix),
                      .matrix_row = sequence(std::ssize(values))};
    data.records.rows = rows;
    encoding.features.matrix_width = 1;
    encoding.features.matrix_columns = {Standardizer()};
    encoding.features.matrix_limits = {MatrixColumnLimits()};
  }

  std::vector<NodeId> get_split(NodeId index) const {
    std::vector<NodeId> nodes = sequence(std::ssize(classes));
    std::erase_if(nodes, [&](NodeId v) { return v % 3 != index; });
    return nodes;
  }

  SparseMatrix get_labels(std::span<const NodeId> nodes) const {
    std::vector<NodeId> all = classes;
    all.resize(data.node_count(), kNone);
    return labels_of(selection(all, std::ranges::max(classes) + 1), nodes);
  }

  // `outputs` has a row for each node of the test split.
  double compute_accuracy(const Matrix& outputs) const {
    const std::vector<NodeId> expected = select(classes, get_split(2));
    double hit_count = 0;
    for (Index i = 0; i < outputs.rows(); ++i)
      hit_count += largest_column(outputs.row(i)) == expected[i] ? 1 : 0;
    return hit_count / static_cast<double>(outputs.rows());
  }
};

}  // namespace hiergraph::test
