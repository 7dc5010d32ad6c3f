#pragma once

#include <span>
#include <vector>

#include "models/label_interpolation.h"
#include "models/trees/edge_groups.h"

namespace hiergraph {

// A step leads from a node to the columns of its features, to the columns of its edge statistics, or to its
// neighbors in one group of edges. The first two end a path.
inline constexpr NodeId kFeatureStep = 0, kStatisticsStep = 1, kFirstEdgeStep = 2;

// A path extends its parent by one step. In a list of paths, the first is the empty path, and a parent
// precedes its children.
struct Path {
  NodeId parent = kNone, step = kNone;
  float variance = 0;  // of the prior of its coefficients, relative to the variance of the noise

  bool ends_at_nodes() const { return step != kFeatureStep && step != kStatisticsStep; }
};

// One step from a list of nodes. For an edge step, each row sums to 1 or is empty.
struct StepMatrix {
  SparseMatrix matrix;       // a row for each of the nodes, and a column for each of `ends`
  std::vector<NodeId> ends;  // the nodes or columns that the step reaches
};

// Builds steps in a time that is proportional to their entries. It has scratch memory, so threads cannot
// share one. Its arguments must outlive it.
class PathSteps {
 public:
  PathSteps(const EdgeGroups& edges, const FeatureMatrix& features);

  const EdgeGroups& get_edges() const { return edges_; }
  // Returns the number of nodes or columns that `step` can reach.
  Index count_ends(NodeId step) const;

  StepMatrix make_step(NodeId step, std::span<const NodeId> nodes);

  // Returns for each of `nodes` the sum over `paths` of the weighted sum of `values` at the path's ends.
  // `values` has an element for each path, which has `column_count` columns or no rows.
  Matrix aggregate(std::span<const Path> paths, std::span<const NodeValues> values,
                   std::span<const NodeId> nodes, Index column_count);

 private:
  // Adds the terms of the path `index` and of its descendants to `sums`, which has a row for each of `ends`.
  void add_subtree(std::span<const Path> paths, std::span<const NodeValues> values,
                   const std::vector<bool>& is_used, NodeId index, std::span<const NodeId> ends,
                   Matrix& sums);

  const EdgeGroups& edges_;
  const FeatureMatrix& features_;
  std::vector<NodeId> positions_;  // kNone between calls
};

}  // namespace hiergraph
