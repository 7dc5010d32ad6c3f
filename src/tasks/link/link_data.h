#pragma once

#include <memory>
#include <span>

#include "tasks/link/edge_split.h"
#include "tasks/link/indexed_graph.h"

namespace hiergraph {

// A dataset with its split, and the graph and features that describe its pairs.
struct LinkData {
  LinkData(LinkTargets link_targets, EdgeSplit edge_split, FeatureEncoding feature_encoding);

  bool is_by_time() const { return !split.times.empty(); }

  // Returns what a model sees if it knows only these `edges`, which by time are the earliest ones.
  VisibleEdges keep_edges(std::span<const Pair> edges) const;

  // Returns how many of the folds give examples to the decoder.
  Index choose_fold_count() const;

  // Some training edges, and those from which the decoder learns to predict them.
  struct Fold {
    VisibleEdges known;
    Graph hidden;
  };
  Fold make_fold(Index index, std::uint64_t seed) const;

  LinkTargets targets;
  const Dataset& data;
  PairSpace space;
  EdgeSplit split;
  VisibleEdges training;  // its targets have arcs only by time; otherwise those of the dataset apply
  FeatureEncoding encoding;
  std::shared_ptr<const SparseMatrix> features;
};

}  // namespace hiergraph
