#include "models/paths/path_search.h"

#include <cmath>
#include <ranges>

#include "autograd/eager.h"
#include "core/random.h"

namespace hiergraph {
namespace {

constexpr Index kMinProbeCount = 15;
constexpr int kMaxNodePaths = 24, kMaxPathLength = 4;
constexpr int kMaxStatisticsLength = 1;  // of a path that is followed by edge statistics
constexpr double kPriorityDecay = 0.6;   // for each step of a path

// What a path's matrix F says about the targets Y, where K = F F^T after centring.
struct PathScore {
  double variance = 0;   // the trace of K, per row; 0 if the rows are all alike
  double alignment = 0;  // by how many standard deviations the trace of Y^T K Y exceeds that of noise
};

struct PathCandidate {
  NodeId parent = kNone, step = kNone;
  int length = 0;
  double coverage = 1;  // the probability that a random walk can follow the path
  double priority = 0;
};

// The search multiplies the transposed matrix of each path with the centred targets, with columns of centred
// noise, and with a constant column. These products are the path's sketch.
class PathSearch {
 public:
  PathSearch(PathSteps& steps, const NodeValues& targets, const PathSearchConfig& config)
      : steps_(steps),
        config_(config),
        row_count_(targets.values.rows()),
        target_count_(targets.values.columns()) {
    Matrix sketch(row_count_, padded(target_count_ + kMinProbeCount + 1));
    Random random(config.seed, "path probes");
    for (Index i = 0; i < row_count_; ++i) {
      for (float& value : sketch.row(i)) value = random.below(2) == 0 ? -1 : 1;
      std::ranges::copy(targets.values.row(i), sketch[i]);
    }
    const Matrix moments = nn::moments_of(sketch);
    target_variance_ = std::ranges::fold_left(moments.row(1).first(target_count_), 1e-12, std::plus());
    for (Index i = 0; i < row_count_; ++i) {
      std::ranges::transform(sketch.row(i), moments.row(0), sketch[i], std::minus());
      sketch.row(i).back() = 1 / static_cast<float>(row_count_);
    }
    paths_.emplace_back();
    extend_path({targets.nodes, std::move(sketch)}, {});
  }

  std::vector<Path> select_paths() && {
    for (int count = 0; count < kMaxNodePaths && !candidates_.empty() && has_search_budget();) {
      const auto best = std::ranges::max_element(candidates_, {}, &PathCandidate::priority);
      const PathCandidate candidate = *best;
      candidates_.erase(best);
      Index size = 0;
      NodeValues sketch = follow_step(sketches_[candidate.parent], candidate.step, size);
      if (!add_path(candidate, config_.uses_indicators ? score_sketch(sketch) : PathScore(), size)) continue;
      extend_path(std::move(sketch), candidate);
      ++count;
    }
    constexpr double kSignalToNoise = 0.7;  // the ratio of the variances, for all paths together
    for (Path& path : paths_)
      path.variance *= static_cast<float>(kSignalToNoise / std::max(total_influence_, 1e-9));
    return std::move(paths_);
  }

 private:
  // Scoring a step costs about as much as one of the dozens of products that the regression takes.
  bool has_search_budget() const { return searched_size_ < 8 * config_.max_size; }

  NodeValues follow_step(const NodeValues& sketch, NodeId step, Index& size) {
    StepMatrix next = steps_.make_step(step, sketch.nodes);
    size = next.matrix.entries() + kEntriesPerEnd * next.matrix.columns;
    searched_size_ += size;
    if (next.ends.empty()) return {};
    return {std::move(next.ends), nn::multiply(transpose(next.matrix), sketch.values)};
  }

  // The probes estimate the trace and the Frobenius norm of K (Hutchinson, 1989).
  PathScore score_sketch(const NodeValues& sketch) const {
    if (sketch.nodes.empty()) return {};
    const Matrix gram = nn::multiply_transposed(sketch.values, sketch.values);
    const Index last = gram.rows() - 1;
    const auto probe_count = static_cast<double>(last - target_count_);
    double observed = 0, trace = 0, squared_norm = 0;
    for (Index c = 0; c < target_count_; ++c) observed += gram[c][c] / target_variance_;
    for (Index c = target_count_; c < last; ++c) {
      trace += gram[c][c] / probe_count;
      for (Index other = target_count_; other < c; ++other)
        squared_norm += std::pow(gram[c][other], 2) * 2 / (probe_count * (probe_count - 1));
    }
    const double variance = trace / static_cast<double>(row_count_);
    constexpr double kMinRelativeVariance = 1e-4;  // below it, rounding errors would be amplified
    if (!(variance > kMinRelativeVariance * gram[last][last] + 1e-20)) return {};
    return {variance, (observed - trace) / std::sqrt(2 * squared_norm + 1e-60)};
  }

  // Returns false if the path exceeds the remaining size.
  bool add_path(const PathCandidate& candidate, const PathScore& score, Index size) {
    if (size_ + size > config_.max_size) return false;
    size_ += size;
    const double influence = score.variance > 0 ? std::sqrt(candidate.coverage) : 0;
    total_influence_ += influence;
    paths_.push_back({candidate.parent, candidate.step,
                      influence > 0 ? static_cast<float>(influence / score.variance) : 0});
    return true;
  }

  // `sketch` and `path` are those of the last of `paths_`. Adds the steps that end it, and scores the others.
  void extend_path(NodeValues sketch, const PathCandidate& path) {
    const auto index = static_cast<NodeId>(paths_.size() - 1);
    for (const NodeId step : {kFeatureStep, kStatisticsStep}) {
      if (step == kStatisticsStep && path.length > kMaxStatisticsLength) continue;
      Index size = 0;
      const PathScore score = score_sketch(follow_step(sketch, step, size));
      if (score.variance > 0)
        add_path({.parent = index, .step = step, .coverage = path.coverage}, score, size);
    }
    if (path.length == kMaxPathLength) return;
    std::vector<std::vector<NodeId>> members(steps_.get_edges().group_count());
    for (NodeId i = 0; i < sketch.values.rows(); ++i)
      steps_.get_edges().for_each_group(sketch.nodes[i], [&](NodeId group) { members[group].push_back(i); });
    // All relations together are a step only where there are too many to follow each.
    const NodeId specific_count = steps_.get_edges().count_single_relation_groups();
    constexpr Index kMinGroupsForUnion = Index{3} * kMaxNodePaths;
    if (std::ranges::count_if(std::span(members).first(specific_count),
                              [](const auto& rows) { return !rows.empty(); }) < kMinGroupsForUnion)
      members.resize(specific_count);
    for (NodeId group = 0; group < std::ssize(members); ++group) {
      PathCandidate candidate{index, kFirstEdgeStep + group, path.length + 1, 0};
      for (const NodeId i : members[group]) candidate.coverage += sketch.values.row(i).back();
      constexpr double kMinCoverage = 0.01;
      if (candidate.coverage >= kMinCoverage && has_search_budget())
        add_candidate(sketch.select_entries(members[group]), candidate);
    }
    sketches_.resize(paths_.size());
    sketches_[index] = std::move(sketch);
  }

  void add_candidate(const NodeValues& parent_sketch, PathCandidate candidate) {
    Index size = 0;
    const NodeValues sketch = follow_step(parent_sketch, candidate.step, size);
    if (sketch.nodes.empty() || size_ + size > config_.max_size) return;
    double signature = 0;  // equal for paths with the same matrix
    for (const auto [i, end] : std::views::enumerate(sketch.nodes))
      signature +=
          (sketch.values[i][target_count_] + sketch.values.row(i).back()) * Random(end, "").uniform();
    if (std::ranges::any_of(signatures_, [&](double other) {
          return std::abs(other - signature) <= 1e-6 * std::abs(signature);
        }))
      return;
    signatures_.push_back(signature);
    // A large step would leave no room for the paths that follow it.
    const double cost = std::max(1.0, 16 * static_cast<double>(size) / static_cast<double>(config_.max_size));
    const double alignment = std::max({0.0, score_sketch(sketch).alignment,
                                       score_sketch(follow_step(sketch, kFeatureStep, size)).alignment});
    candidate.priority =
        (std::sqrt(alignment) + candidate.coverage) * std::pow(kPriorityDecay, candidate.length) / cost;
    candidates_.push_back(candidate);
  }

  PathSteps& steps_;
  const PathSearchConfig& config_;
  Index row_count_, target_count_;
  double target_variance_ = 0, total_influence_ = 0;
  Index size_ = 0, searched_size_ = 0;
  std::vector<Path> paths_;
  std::vector<NodeValues> sketches_;  // of the paths that may have children
  std::vector<PathCandidate> candidates_;
  std::vector<double> signatures_;
};

}  // namespace

std::vector<Path> search_paths(PathSteps& steps, const NodeValues& targets, const PathSearchConfig& config) {
  return PathSearch(steps, targets, config).select_paths();
}

}  // namespace hiergraph
