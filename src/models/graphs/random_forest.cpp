#include "models/graphs/random_forest.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <ranges>

#include "autograd/eager.h"
#include "core/parallel.h"
#include "core/sparse_rows.h"
#include "models/trees/forest.h"
#include "models/trees/stored_matrices.h"

namespace hiergraph {
namespace {

// The value of a leaf is its column in the matrix of leaves, whose rows are the outputs.
constexpr const char* kLeafMatrix = "forest.leaves";
constexpr const char* kImportanceMatrix = "forest.importances";

constexpr Index kMaxBinnedValues = Index{1} << 27, kMaxBinnedColumns = 16'384, kMaxBins = 256;
constexpr Index kMaxTreeRows = 12'000;
constexpr Index kMaxCandidates = 48;  // of the splits at one node

// Returns the ascending columns that the trees may split on: the most frequent ones, and those whose presence
// says most about the `centred` targets.
std::vector<NodeId> select_split_columns(const SparseMatrix& by_column, const Matrix& centred) {
  const Index max_count = std::clamp<Index>(kMaxBinnedValues / centred.rows(), 256, kMaxBinnedColumns);
  std::vector<NodeId> columns = sequence(by_column.rows());
  std::erase_if(columns, [&](NodeId column) { return by_column.row_size(column) == 0; });
  if (std::ssize(columns) <= max_count) return columns;
  std::vector<double> gains(by_column.rows());
  parallel_for(std::ssize(columns), [&](Index i) {
    std::vector<double> sums(centred.columns());
    for (const NodeId row : by_column.indices_of(columns[i]))
      std::ranges::transform(sums, centred.row(row), sums.begin(), std::plus());
    gains[columns[i]] = std::inner_product(sums.begin(), sums.end(), sums.begin(), 0.0) /
                        static_cast<double>(by_column.row_size(columns[i]) + 10);
  });
  std::ranges::stable_sort(columns, std::greater(),
                           [&](NodeId column) { return by_column.row_size(column); });
  std::ranges::stable_sort(columns | std::views::drop(max_count / 2), std::greater(),
                           [&](NodeId column) { return gains[column]; });
  columns.resize(max_count);
  std::ranges::sort(columns);
  return columns;
}

// The selected columns of the training rows, with a byte for each value.
struct BinnedColumns {
  BinnedColumns(const SparseMatrix& by_column, const Matrix& centred)
      : row_count(centred.rows()),
        columns(select_split_columns(by_column, centred)),
        thresholds(columns.size()),
        bins(columns.size() * row_count),
        nonzero_columns(row_count) {
    parallel_for(std::ssize(columns), [&](Index i) { bin_column(by_column, i); });
    for (const auto [index, column] : std::views::enumerate(columns)) {
      for (const NodeId row : by_column.indices_of(column))
        nonzero_columns[row].push_back(static_cast<std::uint16_t>(index));
    }
  }

  void bin_column(const SparseMatrix& by_column, Index index) {
    std::vector<float> values(std::from_range, by_column.values_of(columns[index]));
    if (std::ssize(values) < row_count) values.push_back(0);
    std::ranges::sort(values);
    values.erase(std::ranges::unique(values).begin(), values.end());
    std::vector<float>& bounds = thresholds[index];
    const Index bin_count = std::min(kMaxBins, std::ssize(values));
    for (Index bin = 1; bin < bin_count; ++bin) {
      const Index first = bin * std::ssize(values) / bin_count;
      bounds.push_back(std::midpoint(values[first - 1], values[first]));
    }
    const auto find_bin = [&](float value) {
      return static_cast<std::uint8_t>(std::ranges::upper_bound(bounds, value) - bounds.begin());
    };
    std::uint8_t* column = &bins[index * row_count];
    std::fill_n(column, row_count, find_bin(0));
    by_column.for_each(columns[index], [&](NodeId row, float value) { column[row] = find_bin(value); });
  }

  Index row_count;
  std::vector<NodeId> columns;
  std::vector<std::vector<float>> thresholds;               // between the bins of each column
  std::vector<std::uint8_t> bins;                           // column-major
  std::vector<std::vector<std::uint16_t>> nonzero_columns;  // of each row
};

struct GrownTree {
  Tree tree{};
  std::vector<std::vector<float>> leaves{};
  std::vector<double> gains{};  // of the split at each node
};

class TreeGrower {
 public:
  TreeGrower(const BinnedColumns& binned, const Matrix& targets, Index min_split_rows, std::uint64_t key)
      : binned_(binned), targets_(targets), min_split_rows_(min_split_rows), random_(key, "tree") {}

  // Row i is in the tree with probability `rates[i]`.
  GrownTree grow(std::span<const double> rates) {
    std::vector<NodeId> rows = sequence(binned_.row_count);
    std::erase_if(rows, [&](NodeId row) { return random_.uniform() >= rates[row]; });
    GrownTree result;
    std::vector<std::span<NodeId>> rows_of_node{rows};
    for (NodeId index = 0; index < std::ssize(rows_of_node); ++index) {
      const std::span<NodeId> own = rows_of_node[index];
      const NodeSplit split = std::ssize(own) >= min_split_rows_ ? find_split(own) : NodeSplit();
      result.gains.push_back(split.gain);
      if (split.gain == 0) {
        result.tree.nodes.push_back({.left = index, .value = static_cast<float>(result.leaves.size())});
        result.leaves.push_back(compute_mean_target(own));
        continue;
      }
      const std::uint8_t* bins = &binned_.bins[split.column * binned_.row_count];
      const auto right =
          std::ranges::stable_partition(own, [&](NodeId row) { return bins[row] < split.bin; });
      result.tree.nodes.push_back({static_cast<NodeId>(rows_of_node.size()), binned_.columns[split.column],
                                   binned_.thresholds[split.column][split.bin - 1]});
      rows_of_node.insert(rows_of_node.end(), {own.first(own.size() - right.size()), right});
    }
    return result;
  }

 private:
  struct NodeSplit {
    double gain = 0;
    Index column = 0;
    std::uint8_t bin = 0;  // the first on the right
  };

  std::vector<float> compute_mean_target(std::span<const NodeId> rows) const {
    std::vector<float> mean(targets_.columns());
    for (const NodeId row : rows) std::ranges::transform(mean, targets_.row(row), mean.begin(), std::plus());
    for (float& value : mean) value /= static_cast<float>(rows.size());
    return mean;
  }

  // Sets `projections_` to the centred targets along the difference between two rows, so that a candidate
  // costs the same for any number of outputs. Returns false if all rows have the same targets.
  bool project_targets(std::span<const NodeId> rows) {
    const std::span<const float> first = targets_.row(rows[random_.below(std::ssize(rows))]);
    std::vector<std::pair<Index, float>> direction;
    for (Index i = 0, start = random_.below(std::ssize(rows)); i < std::ssize(rows) && direction.empty();
         ++i) {
      const float* second = targets_[rows[(start + i) % rows.size()]];
      for (Index c = 0; c < std::ssize(first); ++c) {
        if (first[c] != second[c]) direction.emplace_back(c, first[c] > second[c] ? 1 : -1);
      }
    }
    projections_.assign(rows.size(), 0);
    for (const auto& [c, sign] : direction) {
      for (std::size_t i = 0; i < rows.size(); ++i) projections_[i] += sign * targets_[rows[i]][c];
    }
    const auto mean = static_cast<float>(std::accumulate(projections_.begin(), projections_.end(), 0.0) /
                                         static_cast<double>(rows.size()));
    for (float& value : projections_) value -= mean;
    return !direction.empty();
  }

  // A candidate is a random non-zero of a random row, so no time goes to the columns that the node lacks.
  NodeSplit find_split(std::span<const NodeId> rows) {
    NodeSplit best;
    if (!project_targets(rows)) return best;
    const Index size = std::ssize(rows), candidate_count = std::min(kMaxCandidates, 4 * size);
    for (Index count = 0; count < candidate_count || (best.gain == 0 && count < 4 * kMaxCandidates);
         ++count) {
      const NodeId pivot = rows[random_.below(size)];
      const std::vector<std::uint16_t>& columns = binned_.nonzero_columns[pivot];
      if (columns.empty()) continue;
      const Index column = columns[random_.below(std::ssize(columns))];
      const std::uint8_t *bins = &binned_.bins[column * binned_.row_count], bin = bins[pivot];
      if (bin == 0) continue;
      float right_sum = 0;
      Index right_count = 0;
      for (Index i = 0; i < size; ++i) {
        const std::uint32_t is_right = bins[rows[i]] >= bin ? 1 : 0;
        right_sum +=
            std::bit_cast<float>(std::bit_cast<std::uint32_t>(projections_[i]) & -is_right);  // no branch
        right_count += is_right;
      }
      if (right_count == size) continue;
      const double gain = double{right_sum} * right_sum * static_cast<double>(size) /
                          static_cast<double>(right_count * (size - right_count));
      if (gain > best.gain) best = {gain, column, bin};
    }
    return best;
  }

  const BinnedColumns& binned_;
  const Matrix& targets_;
  Index min_split_rows_;
  Random random_;
  std::vector<float> projections_;
};

// Returns each row's probability of being in a tree.
std::vector<double> compute_sampling_rates(const Matrix& centred, bool has_rare_targets) {
  std::vector<double> rates(centred.rows(), 1);
  if (centred.rows() <= kMaxTreeRows) return rates;
  for (Index row = 0; row < centred.rows() && has_rare_targets; ++row)
    rates[row] = std::pow(
        std::inner_product(centred[row], centred[row] + centred.columns(), centred[row], 1e-6), 0.25);
  const double scale = kMaxTreeRows / std::accumulate(rates.begin(), rates.end(), 0.0);
  for (double& rate : rates) rate *= scale;
  return rates;
}

}  // namespace

nn::Weights train_random_forest(const SparseMatrix& features, std::span<const NodeId> rows,
                                const Matrix& targets, const RandomForestConfig& config) {
  constexpr Index kTotalTreeRows = 2'400'000, kMaxTrees = 256, kGroupSize = 16;
  Matrix centred = targets;
  const Matrix moments = nn::moments_of(targets);
  for (Index row = 0; row < centred.rows(); ++row)
    std::ranges::transform(centred.row(row), moments.row(0), centred[row], std::minus());
  const BinnedColumns binned(transpose(select_rows(features, rows)), centred);
  const std::vector<double> rates = compute_sampling_rates(centred, config.has_rare_targets);
  const Index tree_rows = std::min(targets.rows(), kMaxTreeRows),
              tree_count = std::min(kMaxTrees, kTotalTreeRows / tree_rows);
  const Index min_split_rows =
      std::max<Index>(3, tree_rows * targets.columns() / 30'000);  // bounds the model's size

  Forest forest;
  std::map<std::vector<float>, NodeId> leaf_indices;
  nn::Weights weights;
  Matrix& importances = weights[kImportanceMatrix] = Matrix(1, features.columns);
  while (std::ssize(forest) < tree_count && (forest.empty() || !config.should_stop())) {
    std::vector<GrownTree> group(kGroupSize);
    parallel_for(kGroupSize, [&](Index i) {
      group[i] =
          TreeGrower(binned, targets, min_split_rows, derive_key(config.seed, forest.size() + i)).grow(rates);
    });
    for (auto& [tree, leaves, gains] : group) {
      for (auto [node, gain] : std::views::zip(tree.nodes, gains)) {
        importances[0][node.column] += static_cast<float>(gain);
        if (gain == 0)
          node.value = static_cast<float>(
              leaf_indices.try_emplace(leaves[std::lround(node.value)], leaf_indices.size()).first->second);
      }
      forest.push_back(std::move(tree));
    }
  }
  store_forest(forest, weights);
  Matrix& leaves = weights[kLeafMatrix] = Matrix(targets.columns(), std::ssize(leaf_indices));
  for (const auto& [leaf, index] : leaf_indices) {
    for (Index c = 0; c < leaves.rows(); ++c) leaves[c][index] = leaf[c];
  }
  return weights;
}

Matrix predict_random_forest(const nn::Weights& weights, const SparseMatrix& features, Index output_count) {
  constexpr Index kBlockRows = 64;
  const Matrix leaves = nn::transposed(Matrix(find_rows(weights, kLeafMatrix, output_count)));
  Forest forest = load_forest(weights, features.columns, 1);
  std::vector<NodeId> index_of(features.columns, kNone), columns;
  for (TreeNode& node : forest | std::views::transform(&Tree::nodes) | std::views::join) {
    if (index_of[node.column] == kNone) {
      index_of[node.column] = static_cast<NodeId>(columns.size());
      columns.push_back(node.column);
    }
    node.column = index_of[node.column];
  }
  Matrix outputs(features.rows(), output_count);
  const std::vector<NodeId> rows = sequence(features.rows());
  parallel_ranges(features.rows(), kBlockRows, [&](Index begin, Index end) {
    const Matrix block = gather_columns(features, std::span(rows).subspan(begin, end - begin), columns);
    for (const Tree& tree : forest) {
      for (Index row = begin; row < end; ++row) {
        const float* values = block[row - begin];
        const TreeNode* node = tree.nodes.data();
        while (!std::isnan(node->threshold))
          node = &tree.nodes[node->left + (values[node->column] >= node->threshold ? 1 : 0)];
        const float* leaf = leaves[to_index(node->value, 0, leaves.rows(), kLeafMatrix)];
        for (Index c = 0; c < output_count; ++c)
          outputs[row][c] += leaf[c] / static_cast<float>(forest.size());
      }
    }
  });
  return outputs;
}

std::vector<NodeId> find_important_columns(const nn::Weights& weights, Index column_count, Index max_count) {
  const float* importances = nn::find_weights(weights, kImportanceMatrix, 1, column_count)[0];
  std::vector<NodeId> columns = sequence(column_count);
  std::ranges::stable_sort(columns, std::greater(), [&](NodeId column) { return importances[column]; });
  columns.resize(std::min(column_count, max_count));
  return columns;
}

Matrix gather_columns(const SparseMatrix& features, std::span<const NodeId> rows,
                      std::span<const NodeId> columns) {
  const std::vector<NodeId> index_of = positions_in(columns, features.columns);
  Matrix result(std::ssize(rows), std::ssize(columns));
  for (Index i = 0; i < result.rows(); ++i) {
    features.for_each(rows[i], [&](NodeId column, float value) {
      if (index_of[column] != kNone) result[i][index_of[column]] = value;
    });
  }
  return result;
}

}  // namespace hiergraph
