#include "tasks/edge/node_context.h"

#include <cmath>

#include "autograd/eager.h"
#include "models/make_hierarchy.h"
#include "tasks/inference/scorer.h"

namespace hiergraph {

NodeContext::NodeContext(const Graph& graph, const Hierarchy& hierarchy, std::span<const NodeId> nodes,
                         const Matrix& features)
    : row_of_(positions_in(nodes, features.rows())),
      mean_operator_(graph),
      community_sizes_(graph.rows() + 1, kLevelCount) {
  constexpr Index kMaxPropagatedFeatures = 15;
  const NodeId count = graph.rows();
  std::ranges::replace(row_of_, kNone, count);
  for (NodeId v = 0; v < count; ++v)
    std::ranges::fill(mean_operator_.values_of(v), 1 / static_cast<float>(graph.row_size(v)));
  mean_operator_.end_row();
  mean_operator_.columns = count + 1;

  communities_.fill(std::vector(count + 1, kNone));
  if (hierarchy.depth() > 0) {
    propagator_.emplace(graph, hierarchy);
    const std::vector<Partition> levels = complete_levels(hierarchy);
    for (int level = 0; level < kLevelCount; ++level) {
      const Partition& groups = level == 0 ? levels.front() : levels.back();
      const SparseMatrix members = members_of(groups.group_of, groups.count);
      std::ranges::copy(groups.group_of, communities_[level].begin());
      for (NodeId v = 0; v < count; ++v)
        community_sizes_[v][level] = std::log1p(static_cast<float>(members.row_size(groups.group_of[v])));
    }
  }

  Matrix values(count + 1, 1 + std::min(features.columns(), kMaxPropagatedFeatures));
  for (NodeId v = 0; v < count; ++v) {
    values[v][0] = std::log1p(static_cast<float>(graph.row_size(v)));
    std::copy_n(features[nodes[v]], values.columns() - 1, values[v] + 1);
  }
  features_ = propagate(values);
}

NodeContext::Propagated NodeContext::propagate(const Matrix& values) const {
  constexpr double kReach = 12;
  Propagated result{nn::multiply(mean_operator_, values), {values.rows(), values.columns()}};
  if (!propagator_) return result;
  const Matrix smoothed =
      propagator_->smooth(Matrix(ConstView{values[0], values.rows() - 1, values.columns()}), kReach);
  std::copy_n(smoothed[0], smoothed.view().size(), result.multilevel_means[0]);
  return result;
}

void NodeContext::fit_labels(EdgeList edges, Matrix targets, std::uint64_t seed) {
  renumber(edges.sources, row_of_);
  renumber(edges.targets, row_of_);
  factorization_ = factorize_labels(mean_operator_.rows(), edges, std::move(targets), seed);
  source_biases_ = propagate(factorization_.source_biases);
  target_biases_ = propagate(factorization_.target_biases);
}

void NodeContext::write_node(NodeId v, RowWriter& writer) const {
  const NodeId row = row_of_[v];
  writer.add(kStructureColumn, features_.neighbor_means.row(row));
  writer.add(kHierarchyColumn, features_.multilevel_means.row(row));
  writer.add(kHierarchyColumn, community_sizes_.row(row));
  writer.add_scores(factorization_.source_biases.row(row));
  writer.add_scores(factorization_.target_biases.row(row));
  for (const Propagated* biases : {&source_biases_, &target_biases_}) {
    writer.add_scores(biases->neighbor_means.row(row));
    writer.add_scores(biases->multilevel_means.row(row), 1, kHierarchyColumn);
  }
}

void NodeContext::write_factors(NodeId v, RowWriter& writer) const {
  writer.add(kLabelColumn, factorization_.source_factors.row(row_of_[v]));
  writer.add(kLabelColumn, factorization_.target_factors.row(row_of_[v]).first(Factorization::kRank));
}

void NodeContext::write_pair(Pair pair, RowWriter& writer) const {
  constexpr Index kRank = Factorization::kRank;
  const NodeId source = row_of_[pair.source], target = row_of_[pair.target];
  write_node(pair.source, writer);
  write_node(pair.target, writer);
  for (const std::vector<NodeId>& communities : communities_)
    writer.add(kHierarchyColumn,
               communities[source] != kNone && communities[source] == communities[target] ? 1 : 0);
  for (const bool adds_biases : {false, true}) {
    for (Index t = 0; t < factorization_.source_biases.columns(); ++t) {
      const float biases = factorization_.source_biases[source][t] + factorization_.target_biases[target][t];
      writer.add(kScoreColumn | kLabelColumn,
                 (adds_biases ? biases : 0) +
                     dot(factorization_.source_factors.row(source),
                         factorization_.target_factors.row(target).subspan(t * kRank, kRank)));
    }
  }
}

}  // namespace hiergraph
