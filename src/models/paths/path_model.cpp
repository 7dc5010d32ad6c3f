#include "models/paths/path_model.h"

#include <cmath>
#include <ranges>

#include "models/paths/path_ridge.h"
#include "models/paths/path_search.h"
#include "models/trees/score_blend.h"
#include "models/trees/stored_matrices.h"
#include "models/trees/target_projection.h"

namespace hiergraph {
namespace {

// Its rows are each path's parent, step and variance, and whether its mean label is a score.
constexpr const char* kPathMatrix = "paths.paths";
constexpr const char *kPathBlendMatrix = "paths.blend", *kInterceptMatrix = "paths.intercepts",
                     *kRowLimitMatrix = "paths.max_rows";

constexpr NodeId kPathFoldCount = 7;  // as a fold, it selects the fit on all labels
constexpr Index kMaxSolvedColumns = 64, kMaxRegressionRows = 1 << 16;
constexpr Index kMaxLabelPaths = 6;

std::string get_coefficient_name(Index path) { return fmt::format("paths.coefficients.{}", path); }

Index count_folds_per_solve(Index target_count) {
  return std::max<Index>(kMaxSolvedColumns / target_count, 1);
}

// Returns about the mean number of columns in the regressions for the variances and for the folds.
Index count_solved_columns(Index target_count) { return padded(3 * target_count + 12); }

// Returns the total size of the steps for which the regressions take about 20 CPU seconds.
Index get_max_path_size(Index target_count) { return 400'000'000 / count_solved_columns(target_count); }

// Returns the number of rows for which the neighbors' features take a quarter of that size.
Index choose_row_limit(const PathInput& input, Index target_count) {
  const double node_count = input.edges.node_count();
  const auto* sparse = std::get_if<SparseMatrix>(&input.features);
  const double row_size = sparse != nullptr ? static_cast<double>(sparse->entries()) / node_count
                                            : static_cast<double>(column_count(input.features));
  const double degree = 2 * static_cast<double>(input.edges.record_count()) / node_count;
  const double max_size = static_cast<double>(get_max_path_size(target_count)) / 4;
  if (node_count * (degree + row_size + kEntriesPerEnd) <= max_size) return kMaxRegressionRows;
  return std::clamp(static_cast<Index>(max_size / (1 + degree) / (1 + row_size + kEntriesPerEnd)),
                    Index{1024}, kMaxRegressionRows);
}

// Returns whether the second half of the path `index` retraces the first.
bool is_round_trip(std::span<const Path> paths, NodeId index) {
  std::vector<NodeId> groups;
  for (NodeId p = index; p > 0; p = paths[p].parent) groups.push_back(paths[p].step - kFirstEdgeStep);
  return groups.size() % 2 == 0 &&
         std::ranges::equal(groups, std::views::reverse(groups), {}, {}, EdgeGroups::reverse_group);
}

struct PathSet {
  std::vector<Path> paths;
  std::vector<NodeId> label_paths;  // indices into `paths`

  Matrix to_matrix() const {
    Matrix matrix(4, std::ssize(paths));
    std::ranges::copy(std::views::transform(paths, &Path::parent), matrix[0]);
    std::ranges::copy(std::views::transform(paths, &Path::step), matrix[1]);
    std::ranges::copy(std::views::transform(paths, &Path::variance), matrix[2]);
    for (const NodeId p : label_paths) matrix[3][p] = 1;
    return matrix;
  }

  static PathSet load(const nn::Weights& weights, const EdgeGroups& edges) {
    const ConstView matrix = find_rows(weights, kPathMatrix, 4);
    PathSet result{{Path()}, {}};
    for (NodeId p = 1; p < matrix.columns; ++p) {
      const Path path{to_index(matrix[0][p], 0, p, kPathMatrix),
                      to_index(matrix[1][p], 0, kFirstEdgeStep + edges.group_count(), kPathMatrix),
                      matrix[2][p]};
      if (!result.paths[path.parent].ends_at_nodes())
        refuse("the model file is corrupt: path {} of '{}' starts at a feature; train the model again", p,
               kPathMatrix);
      result.paths.push_back(path);
      if (matrix[3][p] != 0) result.label_paths.push_back(p);
    }
    return result;
  }
};

// Computes the scores that the blend reads: the regression's estimate, then the mean label along each label
// path. A labelled node is in a fold, and its scores depend on the labels of the other folds only.
class PathScorer {
 public:
  PathScorer(const PathInput& input, const TargetProjection& projection, Index max_rows, bool reads_labels)
      : steps_(input.edges, input.features),
        fold_of_(input.edges.node_count(), kPathFoldCount),
        has_gap_scores_(input.kind == TargetKind::kMulti) {
    const std::vector<NodeId> labelled =
        reads_labels ? find_labelled_nodes(input.labels) : std::vector<NodeId>();
    known_ = {labelled, projection.encode_labels(select_rows(input.labels, labelled))};
    const std::uint64_t key = derive_key(input.seed, "path folds");
    for (const NodeId v : labelled) fold_of_[v] = static_cast<NodeId>(derive_key(key, v) % kPathFoldCount);
    sample_ = known_.select_entries(
        sample_at_most(sequence(std::ssize(labelled)), max_rows, Random(input.seed, "path rows")));
  }

  const NodeValues& get_sample() const { return sample_; }
  TreeLayout get_layout(const PathSet& set) const {
    const Index count = known_.values.columns(),
                block_count = 1 + std::ssize(set.label_paths) + (has_gap_scores_ ? 1 : 0);
    return {count, block_count, block_count * count};
  }

  PathSet fit_paths(const PathInput& input) {
    PathSet set{search_paths(steps_, sample_,
                             {get_max_path_size(sample_.values.columns()), input.takes_labels, input.seed}),
                {}};
    PathRidge ridge(steps_, set.paths, sample_.nodes);
    set.paths = ridge.fit_variances(sample_.values, input.seed);
    for (NodeId p = 1;
         input.takes_labels && p < std::ssize(set.paths) && std::ssize(set.label_paths) < kMaxLabelPaths;
         ++p) {
      // The indicators at the middle of a round trip already carry the labels of the regression's rows.
      if (!set.paths[p].ends_at_nodes() ||
          (sample_.nodes.size() == known_.nodes.size() && is_round_trip(set.paths, p)))
        continue;
      if (std::ranges::any_of(ridge.get_ends(p), [&](NodeId v) { return fold_of_[v] != kPathFoldCount; }))
        set.label_paths.push_back(p);
    }
    return set;
  }

  // `stored`, if not null, receives the regression on all labels.
  Matrix compute_scores(const PathSet& set, std::span<const NodeId> nodes, nn::Weights* stored) {
    const TreeLayout layout = get_layout(set);
    const PathRidge ridge(steps_, set.paths, sample_.nodes);
    Matrix scores(std::ssize(nodes), layout.column_count);
    const std::vector<NodeId> node_folds = select(fold_of_, nodes), all_folds = sequence(kPathFoldCount + 1);
    for (const std::span<const NodeId> folds :
         std::views::chunk(std::span(all_folds), count_folds_per_solve(layout.output_count))) {
      std::vector<NodeId> rows = sequence(scores.rows());
      std::erase_if(rows, [&](NodeId i) { return !std::ranges::contains(folds, node_folds[i]); });
      std::vector<NodeId> starts;
      starts.reserve(rows.size());
      for (const NodeId i : rows) starts.push_back(nodes[i]);
      const auto add_block = [&](Index block, std::span<const NodeValues> values, const Matrix& offsets) {
        const Matrix sums = steps_.aggregate(set.paths, values, starts, offsets.columns());
        for (const auto [i, row] : std::views::enumerate(rows)) {
          const Index first = (node_folds[row] - folds[0]) * layout.output_count;
          for (Index c = 0; c < layout.output_count; ++c)
            scores[row][layout.get_score_column(block, c)] = sums[i][first + c] + offsets[0][first + c];
        }
      };
      const auto [targets, mask] = repeat_for_folds(sample_, folds);
      const PathRidge::Solution solution = ridge.solve(targets, mask);
      add_block(0, solution.coefficients, solution.intercepts);
      if (stored != nullptr && folds.back() == kPathFoldCount) store_solution(set, solution, *stored);

      auto [labels, label_mask] = repeat_for_folds(known_, folds);
      const Matrix means = compute_masked_means(labels, label_mask);
      centre_masked(labels, label_mask);
      for (const auto [index, path] : std::views::enumerate(set.label_paths)) {
        std::vector<NodeValues> values(set.paths.size());
        values[path] = {known_.nodes, labels};
        add_block(1 + index, values, means);
      }
    }
    return add_gap_scores(std::move(scores));
  }

  Matrix compute_stored_scores(const PathSet& set, std::span<const NodeId> nodes,
                               const nn::Weights& weights) {
    const Index count = known_.values.columns();
    std::vector<NodeValues> values(set.paths.size());
    for (Index p = 1; p < std::ssize(values); ++p) {
      if (set.paths[p].variance == 0) continue;
      const Index end_count = steps_.count_ends(set.paths[p].step);
      values[p] = {sequence(end_count), nn::find_weights(weights, get_coefficient_name(p), end_count, count)};
    }
    const Matrix sums = steps_.aggregate(set.paths, values, nodes, count);
    const float* intercepts = nn::find_weights(weights, kInterceptMatrix, 1, count)[0];
    Matrix scores(sums.rows(), get_layout(set).column_count);
    for (Index i = 0; i < sums.rows(); ++i)
      std::transform(intercepts, intercepts + count, sums[i], scores[i], std::plus());
    return add_gap_scores(std::move(scores));
  }

 private:
  // With several labels for each node, the last block is each estimate minus the largest one, since most
  // nodes have at least one label.
  Matrix add_gap_scores(Matrix scores) const {
    const Index count = known_.values.columns();
    for (Index i = 0; has_gap_scores_ && i < scores.rows(); ++i) {
      const std::span<const float> estimates = scores.row(i).first(count);
      std::ranges::transform(
          estimates, scores.row(i).last(count).begin(),
          [largest = std::ranges::max(estimates)](float estimate) { return estimate - largest; });
    }
    return scores;
  }

  // Returns the targets and their mask, with a block of columns for each of `folds` in which it is zero.
  std::pair<Matrix, Matrix> repeat_for_folds(const NodeValues& known, std::span<const NodeId> folds) const {
    const Index count = known.values.columns();
    Matrix targets(known.values.rows(), std::ssize(folds) * count), mask = targets;
    for (const auto [row, v] : std::views::enumerate(known.nodes)) {
      for (const auto [block, fold] : std::views::enumerate(folds)) {
        if (fold_of_[v] == fold) continue;
        std::ranges::copy(known.values.row(row), targets[row] + block * count);
        std::fill_n(mask[row] + block * count, count, 1);
      }
    }
    return {std::move(targets), std::move(mask)};
  }

  // Stores the last block of columns.
  void store_solution(const PathSet& set, const PathRidge::Solution& solution, nn::Weights& weights) const {
    const Index count = known_.values.columns();
    std::ranges::copy(solution.intercepts.row(0).last(count),
                      (weights[kInterceptMatrix] = Matrix(1, count))[0]);
    for (const auto [p, coefficients] : std::views::enumerate(solution.coefficients)) {
      if (set.paths[p].variance == 0) continue;
      Matrix& stored = weights[get_coefficient_name(p)] = Matrix(steps_.count_ends(set.paths[p].step), count);
      for (const auto [row, end] : std::views::enumerate(coefficients.nodes))
        std::ranges::copy(coefficients.values.row(row).last(count), stored[end]);
    }
  }

  PathSteps steps_;
  std::vector<NodeId> fold_of_;
  bool has_gap_scores_;
  NodeValues known_, sample_;  // all targets, and those of the regression
};

}  // namespace

PathTrainingResult train_path_model(const PathInput& input, std::span<const NodeId> output_nodes) {
  PathTrainingResult result;
  nn::Weights& weights = result.weights;
  TargetProjection::fit(input.kind, input.labels, input.seed, weights);
  const TargetProjection projection(input.kind, input.labels.columns, weights);
  const Index max_rows =
      choose_row_limit(input, TargetProjection::count_targets(input.kind, input.labels.columns));
  (weights[kRowLimitMatrix] = Matrix(1, 1))[0][0] = static_cast<float>(max_rows);
  PathScorer scorer(input, projection, max_rows, true);
  const PathSet set = scorer.fit_paths(input);
  weights[kPathMatrix] = set.to_matrix();

  const NodeValues& sample = scorer.get_sample();
  std::vector<NodeId> nodes = sample.nodes;
  nodes.append_range(output_nodes);
  const Matrix scores = scorer.compute_scores(set, nodes, input.takes_labels ? nullptr : &weights);
  const TreeLayout layout = scorer.get_layout(set);
  const Index sample_count = sample.values.rows();
  const Matrix& blend = weights[kPathBlendMatrix] = fit_score_blend(
      {Matrix({scores[0], sample_count, scores.columns()}), sample.values}, layout, projection.get_loss(), 0);
  result.outputs = projection.decode_margins(apply_score_blend(
      blend, Matrix({scores[sample_count], std::ssize(output_nodes), scores.columns()}), layout));
  return result;
}

Matrix predict_path_model(const nn::Weights& weights, const PathInput& input, std::span<const NodeId> nodes) {
  const TargetProjection projection(input.kind, input.labels.columns, weights);
  const Index max_rows = to_index(nn::find_weights(weights, kRowLimitMatrix, 1, 1)[0][0], 1,
                                  kMaxRegressionRows + 1, kRowLimitMatrix);
  PathScorer scorer(input, projection, max_rows, input.takes_labels);
  PathSet set = PathSet::load(weights, input.edges);
  if (!input.takes_labels) set.label_paths.clear();
  const TreeLayout layout = scorer.get_layout(set);
  return projection.decode_margins(
      apply_score_blend(nn::find_weights(weights, kPathBlendMatrix, 1, count_blend_parameters(layout)),
                        input.takes_labels ? scorer.compute_scores(set, nodes, nullptr)
                                           : scorer.compute_stored_scores(set, nodes, weights),
                        layout));
}

TreeCost estimate_path_cost(const TreeProblemSize& size, double feature_bytes) {
  constexpr double kBytesPerSize = 80, kSecondsPerSolvedValue = 5e-8;
  // For `aggregate`, which holds the steps of one path at a time.
  constexpr double kTypicalPathCount = 12, kMaxDepth = 5, kSecondsPerEntry = 4e-8;
  const Index target_count = TargetProjection::count_targets(size.kind, size.label_column_count);
  const double node_count = size.node_count, step_entries = 2.0 * size.record_count + feature_bytes / 8;
  const double path_size = std::min<double>(get_max_path_size(target_count),
                                            kTypicalPathCount * (step_entries + kEntriesPerEnd * node_count));
  const double chunk_count = divide_up(kPathFoldCount + 1, count_folds_per_solve(target_count));
  const double float_count =
      node_count * (kMaxDepth * kMaxSolvedColumns + padded((2 + kMaxLabelPaths) * target_count) +
                    padded(size.label_column_count));
  return {kBytesPerSize * path_size + 16 * step_entries + sizeof(float) * float_count,
          kSecondsPerSolvedValue * path_size * count_solved_columns(target_count) +
              kSecondsPerEntry * kTypicalPathCount * chunk_count * step_entries};
}

}  // namespace hiergraph
