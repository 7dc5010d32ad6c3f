#include "tasks/link/indexed_graph.h"

#include <algorithm>
#include <utility>

#include "autograd/eager.h"
#include "models/smoothed_components.h"

namespace hiergraph {
namespace {

bool do_source_features_differ(const GraphInput& input, const SparseMatrix& features) {
  NodeId first = kNone;
  for (const NodeId v : input.space.sources()) {
    if (input.edges.graph.row_size(v) == 0) continue;
    if (first == kNone) first = v;
    if (!std::ranges::equal(features.indices_of(v), features.indices_of(first)) ||
        !std::ranges::equal(features.values_of(v), features.values_of(first)))
      return true;
  }
  return false;
}

NodeRepresentations compute_representations(const GraphInput& input, const Config& config,
                                            Hierarchy hierarchy, Matrix embeddings,
                                            std::shared_ptr<const SparseMatrix> features) {
  NodeRepresentations nodes;
  nodes.hierarchy = std::move(hierarchy);
  if (*config.decoder == DecoderKind::kDot) nodes.raw_embeddings = std::make_shared<const Matrix>(embeddings);
  nodes.embeddings = std::make_shared<const Matrix>(nn::unit_rows(std::move(embeddings)));
  if (features->columns > 0) {
    nodes.has_source_features = do_source_features_differ(input, *features);
    nodes.smoothed_features = std::make_shared<const Matrix>(
        smoothed_components(input.edges.graph, *features, {.count = 64, .steps = 2}, *config.seed));
  }
  nodes.features = std::move(features);
  if (const Index rank = input.feature_groups.spectral_rank; rank > 0) {
    nodes.spectral = std::make_shared<const SpectralBasis>(input.targets.get_full_data(), input.space,
                                                           input.edges.targets, rank, *config.seed);
  }
  return nodes;
}

LinkView make_view(const GraphInput& input, NodeRepresentations nodes) {
  std::optional<Recency> recency;
  if (input.feature_groups.has_recency) recency.emplace(input.targets.get_data(), input.edges.targets);
  return {input.space, input.edges,
          input.relation_groups.make_graphs(input.edge_encoding, input.targets.get_full_data(), input.edges),
          std::move(nodes), std::move(recency)};
}

}  // namespace

std::shared_ptr<const SparseMatrix> comparable_features(const FeatureEncoding& encoding,
                                                        const Dataset& data) {
  return std::make_shared<const SparseMatrix>(
      encoding.width() == 0 ? SparseMatrix()
                            : tf_idf(encoding.apply(data, sequence(data.node_count()), RowScaling::kAsRead)));
}

IndexedGraph::IndexedGraph(const GraphInput& input, const Config& config, Hierarchy hierarchy,
                           Matrix embeddings, std::shared_ptr<const SparseMatrix> features)
    : view(make_view(input, compute_representations(input, config, std::move(hierarchy),
                                                    std::move(embeddings), std::move(features)))),
      candidates(view, *config.seed) {}

IndexedGraph::IndexedGraph(const GraphInput& input, const IndexedGraph& earlier)
    : view(make_view(input, earlier.view.nodes.extend(earlier.view.graph(), input.edges.graph))),
      candidates(view, 0, &earlier.candidates) {}

}  // namespace hiergraph
