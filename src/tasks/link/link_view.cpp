#include "tasks/link/link_view.h"

#include <utility>

#include "autograd/eager.h"
#include "clustering/growth.h"
#include "models/make_hierarchy.h"
#include "models/trees/stored_matrices.h"
#include "tasks/link/path_filter.h"

namespace hiergraph {
namespace {

constexpr const char* kFeatureGroupsName = "decoder.feature_groups";

std::vector<float> log_sizes(const Partition& groups) {
  std::vector<float> sizes(groups.count);
  for (const NodeId group : groups.group_of) ++sizes[group];
  for (float& size : sizes) size = std::log(size);
  return sizes;
}

}  // namespace

FeatureGroups FeatureGroups::load(const nn::Weights& weights) {
  if (!weights.contains(kFeatureGroupsName)) return {};
  const float* values = nn::find_weights(weights, kFeatureGroupsName, 1, 2)[0];
  return {to_index(values[0], 1, SpectralBasis::kMaxRank + 1, kFeatureGroupsName),
          to_index(values[1], 0, 2, kFeatureGroupsName) == 1};
}

void FeatureGroups::store(nn::Weights& weights) const {
  float* values = (weights[kFeatureGroupsName] = Matrix(1, 2))[0];
  values[0] = static_cast<float>(spectral_rank);
  values[1] = static_cast<float>(has_recency);
}

NodeRepresentations NodeRepresentations::extend(const Graph& graph, const Graph& grown) const {
  std::vector<NodeId> earlier_index = sequence(grown.rows());
  std::ranges::replace_if(
      earlier_index,
      [&](NodeId v) { return v >= graph.rows() || (graph.row_size(v) == 0 && grown.row_size(v) > 0); },
      kNone);
  if (!std::ranges::contains(earlier_index, kNone)) return *this;
  NodeRepresentations extended = *this;
  extended.hierarchy = extend_hierarchy(hierarchy, grown, earlier_index);
  const SparseMatrix mixture = stored_mixture(grown, earlier_index, graph.rows());
  for (auto* matrix : {&extended.embeddings, &extended.raw_embeddings, &extended.smoothed_features}) {
    if (!*matrix) continue;
    Matrix mixed = nn::multiply(mixture, **matrix);
    *matrix = std::make_shared<const Matrix>(
        matrix == &extended.raw_embeddings ? std::move(mixed) : nn::unit_rows(std::move(mixed)));
  }
  if (features->columns > 0) {
    const auto longer = std::make_shared<SparseMatrix>(*features);
    longer->offsets.resize(grown.rows() + 1, features->entries());
    extended.features = longer;
  }
  return extended;
}

LinkView::LinkView(const PairSpace& space, const EdgeView& edges, std::vector<Graph> relation_graphs,
                   NodeRepresentations representations, std::optional<Recency> recency)
    : space(space),
      nodes(std::move(representations)),
      recency(std::move(recency)),
      positions(positions_in(nodes.hierarchy.community_order(edges.graph.rows()), edges.graph.rows())),
      walks(edges.graph),
      relation_targets(&edges.targets != &edges.graph ? std::optional(edges.targets) : std::nullopt),
      relation_graphs(std::move(relation_graphs)),
      components(connected_components(edges.graph)),
      log_component_sizes(log_sizes(components)) {
  const Graph& graph = edges.graph;
  for (NodeId v = 0; v < graph.rows(); ++v)
    log_degrees.push_back(std::log(static_cast<float>(graph.row_size(v)) + 0.5F));
  for (NodeId v = 0; v < graph.rows(); ++v) {
    float mean = 0;
    for (const NodeId u : graph.indices_of(v)) mean += log_degrees[u] / static_cast<float>(graph.row_size(v));
    neighbour_degrees.push_back(mean);
  }
  active_source_count =
      std::ranges::count_if(space.sources(), [&](NodeId v) { return edges.targets.row_size(v) > 0; });
  if (has_filters()) path_damping = PathFilter::compute_damping(edges.targets);
  std::vector<Partition> partitions = complete_levels(nodes.hierarchy);
  if (std::ssize(partitions) > kLevelSlots)
    partitions.erase(partitions.begin() + kLevelSlots - 1, partitions.end() - 1);
  for (const Partition& groups : partitions)
    levels.push_back({groups, log_sizes(groups), WalkGraph(contract(graph, groups))});
}

}  // namespace hiergraph
