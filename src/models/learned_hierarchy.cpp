#include "models/learned_hierarchy.h"

#include "clustering/affinity.h"
#include "clustering/coarsening.h"
#include "models/feature_projection.h"

namespace hiergraph {

Hierarchy learn_hierarchy(const Graph& graph, const FeatureMatrix& features, const SparseMatrix& labels,
                          const ClusterSettings& settings) {
  const Matrix projection = fit_feature_projection(graph, features, kMaxProjectedColumns / 2, settings.seed);
  const FeatureMatrix denoised =
      denoise_features(graph, project_features(features, projection, graph.rows()));
  return coarsen_graph(reweight_edges(graph, denoised, fit_feature_metric(graph, denoised, labels)),
                       settings);
}

}  // namespace hiergraph
