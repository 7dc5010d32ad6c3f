#pragma once

#include "models/model_state.h"
#include "tasks/link/candidates.h"
#include "tasks/link/relation_groups.h"

namespace hiergraph {

// Returns rows of length 1, whose dot products compare nodes; no columns if there are no features.
std::shared_ptr<const SparseMatrix> comparable_features(const FeatureEncoding& encoding, const Dataset& data);

// The edges that a link model sees, and how it reads them. The references must outlive an IndexedGraph.
struct GraphInput {
  const LinkTargets& targets;
  const PairSpace& space;
  EdgeView edges;
  const EdgeEncoding& edge_encoding;
  const RelationGroups& relation_groups;
  FeatureGroups feature_groups;
};

// The result of all graph-wide work of a link model. Training, scoring and prediction all query one.
struct IndexedGraph {
  // `embeddings` are those of HC-GNN for `input.edges`, and `features` come from comparable_features().
  IndexedGraph(const GraphInput& input, const Config& config, Hierarchy hierarchy, Matrix embeddings,
               std::shared_ptr<const SparseMatrix> features);
  // Reuses the expensive parts of `earlier`, whose graph has since gained edges, and nodes at its end.
  IndexedGraph(const GraphInput& input, const IndexedGraph& earlier);
  IndexedGraph(const IndexedGraph&) = delete;
  IndexedGraph& operator=(const IndexedGraph&) = delete;

  LinkView view;
  CandidateFinder candidates;
};

}  // namespace hiergraph
