#include "models/paths/path_steps.h"

#include <ranges>

#include "autograd/eager.h"

namespace hiergraph {

PathSteps::PathSteps(const EdgeGroups& edges, const FeatureMatrix& features)
    : edges_(edges),
      features_(features),
      positions_(
          std::max({count_ends(kFeatureStep), count_ends(kStatisticsStep), count_ends(kFirstEdgeStep)}),
          kNone) {}

Index PathSteps::count_ends(NodeId step) const {
  if (step == kFeatureStep) return column_count(features_);
  if (step == kStatisticsStep)
    return edges_.group_count() * EdgeAggregator::count_statistics(column_count(edges_.get_features()));
  return edges_.node_count();
}

StepMatrix PathSteps::make_step(NodeId step, std::span<const NodeId> nodes) {
  StepMatrix result;
  SparseMatrix& matrix = result.matrix;
  const auto add = [&](Index end, float value) {
    if (value == 0) return;
    if (positions_[end] == kNone) {
      positions_[end] = static_cast<NodeId>(result.ends.size());
      result.ends.push_back(static_cast<NodeId>(end));
    }
    matrix.add(positions_[end], value);
  };
  EdgeAggregator aggregator(edges_);
  for (const NodeId v : nodes) {
    if (step == kFeatureStep) {
      for_each_nonzero(features_, v, add);
    } else if (step == kStatisticsStep) {
      edges_.for_each_group(v, [&](NodeId group) {
        const std::span<const float> statistics = aggregator.compute_statistics(v, group);
        for (Index i = 0; i < std::ssize(statistics); ++i)
          add(group * std::ssize(statistics) + i, statistics[i]);
      });
    } else {
      double total = 0;
      edges_.for_each_edge(v, step - kFirstEdgeStep, [&](NodeId neighbor, NodeId record) {
        add(neighbor, edges_.get_weight(record));
        total += std::abs(edges_.get_weight(record));
      });
      for (float& value : std::span(matrix.values).subspan(matrix.offsets.back()))
        value = static_cast<float>(value / total);
    }
    matrix.end_row();
  }
  matrix.columns = std::ssize(result.ends);
  for (const NodeId end : result.ends) positions_[end] = kNone;
  return result;
}

Matrix PathSteps::aggregate(std::span<const Path> paths, std::span<const NodeValues> values,
                            std::span<const NodeId> nodes, Index column_count) {
  std::vector<bool> is_used(paths.size());
  for (Index p = std::ssize(paths) - 1; p > 0; --p) {
    if (is_used[p] || !values[p].nodes.empty()) is_used[p] = is_used[paths[p].parent] = true;
  }
  Matrix sums(std::ssize(nodes), column_count);
  add_subtree(paths, values, is_used, 0, nodes, sums);
  return sums;
}

void PathSteps::add_subtree(std::span<const Path> paths, std::span<const NodeValues> values,
                            const std::vector<bool>& is_used, NodeId index, std::span<const NodeId> ends,
                            Matrix& sums) {
  const NodeValues& local = values[index];
  for (const auto [row, end] : std::views::enumerate(local.nodes)) positions_[end] = static_cast<NodeId>(row);
  for (const auto [row, end] : std::views::enumerate(ends)) {
    if (positions_[end] != kNone) std::ranges::copy(local.values.row(positions_[end]), sums[row]);
  }
  for (const NodeId end : local.nodes) positions_[end] = kNone;
  for (NodeId child = index + 1; child < std::ssize(paths); ++child) {
    if (paths[child].parent != index || !is_used[child]) continue;
    const StepMatrix step = make_step(paths[child].step, ends);
    if (step.ends.empty()) continue;
    Matrix child_sums(step.matrix.columns, sums.columns());
    add_subtree(paths, values, is_used, child, step.ends, child_sums);
    nn::multiply(step.matrix, child_sums.view(), sums.view(), 1, {.add = sums.view()});
  }
}

}  // namespace hiergraph
