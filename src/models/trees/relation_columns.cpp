#include "models/trees/relation_columns.h"

#include <array>
#include <cmath>
#include <ranges>

#include "autograd/eager.h"
#include "core/parallel.h"
#include "models/trees/stored_matrices.h"
#include "models/trees/tree_table.h"

namespace hiergraph {
namespace {

// Its rows are the group of each column, and its index among the candidates of that group.
constexpr const char* kRelationColumnMatrix = "trees.relation_columns";

Index count_edge_statistics(const EdgeGroups& edges) {
  return EdgeAggregator::count_statistics(column_count(edges.get_features()));
}

// Writes the edge statistics of `v` in `group` to `candidates`, and then its neighbors' means.
void compute_candidates(const EdgeGroups& edges, EdgeAggregator& aggregator, const Matrix& node_values,
                        NodeId v, NodeId group, std::span<float> candidates) {
  const std::span<float> means = candidates.last(node_values.columns());
  std::ranges::copy(aggregator.compute_statistics(v, group), candidates.begin());
  std::ranges::fill(means, 0);
  float count = 0;
  edges.for_each_edge(v, group, [&](NodeId neighbor, NodeId /*record*/) {
    std::ranges::transform(means, node_values.row(neighbor), means.begin(), std::plus());
    ++count;
  });
  for (float& mean : means) mean /= std::max(count, 1.0F);
}

struct ScoredColumn {
  double score = 0;  // the variance of the targets that it explains, up to a factor
  double mean = 0;
  NodeId group = 0, index = 0;
};

// `values` has the rows that are not zero, and `targets` the centred targets of these rows.
std::vector<ScoredColumn> score_columns(const Matrix& values, const Matrix& targets, Index row_count,
                                        NodeId group) {
  const Matrix products = nn::multiply_transposed(values, targets), moments = nn::moments_of(values);
  const double coverage = static_cast<double>(values.rows()) / static_cast<double>(row_count);
  std::vector<ScoredColumn> columns;
  for (NodeId c = 0; c < values.columns(); ++c) {
    const double mean = moments[0][c], variance = coverage * (moments[1][c] + (1 - coverage) * mean * mean);
    if (variance < 1e-6 * (1 + mean * mean)) continue;
    double squared_norm = 0;
    for (const double product : products.row(c)) squared_norm += product * product;
    columns.push_back({squared_norm / variance, mean, group, c});
  }
  return columns;
}

}  // namespace

void fit_relation_columns(const EdgeGroups& edges, const Matrix& node_values,
                          std::span<const NodeId> labelled_nodes, const Matrix& targets, std::uint64_t seed,
                          nn::Weights& weights) {
  constexpr Index kMaxScoringRows = 1 << 14;
  const std::vector<NodeId> rows =
      sample_at_most(sequence(targets.rows()), kMaxScoringRows, Random(seed, "relation columns"));
  Matrix centred = select_rows(targets.view(), rows);
  const Matrix moments = nn::moments_of(centred);
  std::vector<std::vector<NodeId>> members(edges.group_count());
  for (NodeId i = 0; i < centred.rows(); ++i) {
    std::ranges::transform(centred.row(i), moments.row(0), centred[i], std::minus());
    edges.for_each_group(labelled_nodes[rows[i]], [&](NodeId group) { members[group].push_back(i); });
  }
  const Index statistic_count = count_edge_statistics(edges);
  std::vector<std::vector<ScoredColumn>> scored(members.size());
  parallel_for(edges.group_count(), [&](Index index) {
    const auto group = static_cast<NodeId>(index);
    if (members[group].empty()) return;
    EdgeAggregator aggregator(edges);
    Matrix values(std::ssize(members[group]), statistic_count + node_values.columns());
    for (const auto [i, member] : std::views::enumerate(members[group]))
      compute_candidates(edges, aggregator, node_values, labelled_nodes[rows[member]], group, values.row(i));
    scored[group] = score_columns(values, select_rows(centred.view(), members[group]), centred.rows(), group);
  });

  // Columns repeat each other where a relation has one direction, or a node one edge.
  std::vector<ScoredColumn> columns(std::from_range, std::views::join(scored));
  const auto get_key = [](const ScoredColumn& column) { return std::pair(column.score, column.mean); };
  std::ranges::stable_sort(columns, std::greater(), get_key);
  columns.erase(std::ranges::unique(columns, {}, get_key).begin(), columns.end());
  std::array<Index, 2> kind_counts{};
  std::vector<ScoredColumn> kept;
  for (const ScoredColumn& column : columns) {
    if (kind_counts[column.index < statistic_count ? 0 : 1]++ < kMaxRelationColumns / 2)
      kept.push_back(column);
  }
  if (kept.empty()) return;
  Matrix& selected = weights[kRelationColumnMatrix] = Matrix(2, std::ssize(kept));
  std::ranges::copy(std::views::transform(kept, &ScoredColumn::group), selected[0]);
  std::ranges::copy(std::views::transform(kept, &ScoredColumn::index), selected[1]);
}

Index count_relation_columns(const nn::Weights& weights) {
  return weights.contains(kRelationColumnMatrix) ? weights.at(kRelationColumnMatrix).columns() : 0;
}

Matrix compute_relation_columns(const EdgeGroups& edges, const Matrix& node_values,
                                std::span<const NodeId> nodes, const nn::Weights& weights) {
  const ConstView selected = find_rows(weights, kRelationColumnMatrix, 2);
  const Index candidate_count = count_edge_statistics(edges) + node_values.columns();
  std::vector<std::vector<std::pair<Index, NodeId>>> columns_of(edges.group_count());
  for (Index c = 0; c < selected.columns; ++c) {
    columns_of[to_index(selected[0][c], 0, edges.group_count(), kRelationColumnMatrix)].emplace_back(
        c, to_index(selected[1][c], 0, candidate_count, kRelationColumnMatrix));
  }
  Matrix values(std::ssize(nodes), selected.columns);
  parallel_ranges(values.rows(), 256, [&](Index begin, Index end) {
    EdgeAggregator aggregator(edges);
    std::vector<float> candidates(candidate_count);
    for (Index i = begin; i < end; ++i) {
      edges.for_each_group(nodes[i], [&](NodeId group) {
        if (columns_of[group].empty()) return;
        compute_candidates(edges, aggregator, node_values, nodes[i], group, candidates);
        for (const auto& [column, index] : columns_of[group]) values[i][column] = candidates[index];
      });
    }
  });
  return values;
}

}  // namespace hiergraph
