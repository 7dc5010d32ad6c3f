// Every figure of the default was chosen on validation scores. docs/embeddings.md gives the reasons.

#include "tasks/embedding/recipe.h"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/error.h"
#include "core/memory_budget.h"
#include "dataset/collection.h"
#include "models/model_state.h"
#include "models/uhgr.h"

namespace hiergraph {
namespace {

constexpr int kMaxDefaultClusters = 64;

Config paper() {
  Config o;
  o.hierarchy = {HierarchyKind::kDiffPool};
  o.layers = 1;
  o.width = 320;
  o.steps = 0;
  o.row_scaling = RowScaling::kSum;
  o.featureless = Featureless::kDegrees;
  o.weight_decay = 0;
  o.epochs = 1000;
  o.patience = 20;
  return o;
}

Config for_one_graph(const Dataset& data, const FeatureEncoding& encoding) {
  Config o = paper();
  o.width = data.node_count() > 50'000                                    ? 128
            : data.node_count() > 10'000 || !encoding.has_sparse_counts() ? 256
                                                                          : 512;
  o.featureless = Featureless::kLearned;
  o.steps = 3;
  o.dropout = 0.2;
  o.cohesion = std::clamp(100.0 / data.node_count(), 0.03, 1.0);
  o.weight_decay = data.node_count() > 10'000 ? 0 : 0.0002;
  o.epochs = data.node_count() > 50'000 ? 60 : data.node_count() > 10'000 ? 150 : 120;
  if (uses_community_contrast(data, encoding)) {  // which does part of the training
    o.epochs = 60;
    o.learning_rate = 0.003;
  }
  o.patience = 0;
  return o;
}

Config for_collection(const Dataset& data) {
  Config o = paper();
  o.encoder = EncoderKind::kGin;
  o.layers = 4;
  o.steps = 2;
  o.width = 128;
  o.row_scaling = RowScaling::kUnit;
  o.featureless = Featureless::kStructure;
  o.readout = Readout::kPrototypes;
  o.cohesion = 1;
  o.epochs = std::clamp(500'000 / data.node_count(), 2, 30);
  o.patience = 0;
  return o;
}

void refuse_other_options(const Config& given) {
  if (given.hierarchy.given() && given.hierarchy->kind != HierarchyKind::kNone &&
      given.hierarchy->kind != HierarchyKind::kDiffPool)
    refuse("UHGR learns its own hierarchy, so --hierarchy can only be diffpool or none");
  if (*given.encoder == EncoderKind::kGcnii || *given.encoder == EncoderKind::kDiffusion)
    refuse("UHGR's --encoder can be gcn, gat, sage or gin");
  if (*given.layers == 0) refuse("UHGR needs --layers 1 or more");
}

// Ascending.
std::vector<Index> graph_sizes(const Dataset& data) {
  const SparseMatrix members = nodes_of_graphs(data);
  std::vector<Index> sizes(members.rows());
  for (NodeId g = 0; g < members.rows(); ++g) sizes[g] = members.row_size(g);
  std::ranges::sort(sizes);
  return sizes;
}

int share_of(Index count, double ratio) {
  return std::max(1, static_cast<int>(std::ceil(ratio * static_cast<double>(count) - 1e-9)));
}

// The assignments with their gradients and products, and the dense adjacency matrices with theirs. One graph
// can be cut into batches, which shrinks the former.
void check_clusters_fit(const Config& o, std::span<const Index> sizes) {
  if (pooled_levels(o) == 0) return;
  const auto batch = sizes.last(std::min<std::size_t>(sizes.size(), *o.batch_graphs));
  const double clusters = *o.clusters, nodes = std::accumulate(batch.begin(), batch.end(), 0.0);
  const double bytes = sizeof(float) * clusters *
                       ((sizes.size() > 1 ? 4 * nodes : 0) +
                        5 * static_cast<double>(batch.size()) * (clusters + *o.top_clusters));
  check_memory(fmt::format("pooling {} into {}", counted(static_cast<Index>(nodes), "node"),
                           counted(*o.clusters, "cluster")),
               bytes, o,
               fmt::format("pass a smaller --pool-ratio or --clusters {}; without --preset paper and "
                           "--pool-ratio, there are never more",
                           kMaxDefaultClusters));
}

}  // namespace

bool uses_community_contrast(const Dataset& data, const FeatureEncoding& encoding) {
  return !data.is_collection() && encoding.has_sparse_counts() && data.node_count() <= 10'000;
}

Config embedding_recipe(const Dataset& data, const FeatureEncoding& encoding, const Config& given) {
  refuse_other_options(given);
  const bool is_paper = *given.preset == Preset::kPaper;
  Config o = (is_paper               ? paper()
              : data.is_collection() ? for_collection(data)
                                     : for_one_graph(data, encoding))
                 .overridden_by(given);
  if (data.is_collection() && encoding.width() == 0 && *o.featureless == Featureless::kLearned)
    refuse("a model of a collection must serve unseen graphs, so it cannot use --featureless learned");
  if (!data.is_collection() && *o.readout == Readout::kPrototypes)
    refuse("--readout prototypes requires a multi-graph dataset, and {} is one graph; pass --readout sums",
           data.name);
  if (data.is_collection() && given.batch_nodes.given())
    refuse("UHGR takes the graphs of a collection whole, so pass --batch-graphs and not --batch-nodes");

  const std::vector<Index> sizes = graph_sizes(data);
  const bool by_ratio = is_paper || given.pool_ratio.given();
  const int first = share_of(sizes[(sizes.size() * 95 + 99) / 100 - 1], *o.pool_ratio);
  if (!given.clusters.given()) o.clusters = by_ratio ? first : std::clamp(first, 2, kMaxDefaultClusters);
  if (!given.top_clusters.given())
    o.top_clusters = by_ratio ? share_of(*o.clusters, *o.pool_ratio)
                              : static_cast<int>(std::lround(std::sqrt(*o.clusters)));
  if (!given.resolution.given() && *o.cohesion > 0) o.resolution = std::max(2.0, std::sqrt(*o.clusters) / 2);
  if (data.is_collection() || by_ratio || given.clusters.given()) check_clusters_fit(o, sizes);
  return o;
}

}  // namespace hiergraph
