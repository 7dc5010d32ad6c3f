#include "clustering/kmeans.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "autograd/eager.h"
#include "core/parallel.h"
#include "core/random.h"
#include "evaluation/metrics.h"

namespace hiergraph {
namespace {

constexpr int kMaxLloydRounds = 50;
constexpr Index kPointsPerTask = 1024;

class Lloyd {
 public:
  Lloyd(const Matrix& points, NodeId count)
      : points_(points), count_(count), groups_(points.rows()), distances_(points.rows(), INFINITY) {}

  // Returns the sum of the squared distances to the centres.
  double run(Random random) {
    Matrix centres = seeds(random);
    double cost = INFINITY;
    for (int round = 0; round < kMaxLloydRounds; ++round) {
      std::ranges::fill(distances_, INFINITY);
      assign(centres);
      fill_empty_groups();
      const double earlier = std::exchange(cost, std::accumulate(distances_.begin(), distances_.end(), 0.0));
      if (cost >= earlier * (1 - 1e-4)) break;
      centres = nn::multiply(group_means(groups_, count_), points_);
    }
    return cost;
  }

  const std::vector<NodeId>& groups() const { return groups_; }

 private:
  static float squared_length(std::span<const float> x) {
    return std::inner_product(x.begin(), x.end(), x.begin(), 0.0F);
  }

  // Moves each point to the nearest of `centres`, if that is nearer than its own.
  void assign(const Matrix& centres) {
    const Matrix across = nn::transposed(centres);
    Matrix offsets(1, centres.rows());  // the nearest centre has the largest x.c - |c|^2 / 2
    for (Index g = 0; g < centres.rows(); ++g) offsets[0][g] = -squared_length(centres.row(g)) / 2;
    parallel_ranges(points_.rows(), kPointsPerTask, [&](Index begin, Index end) {
      Matrix closeness(end - begin, centres.rows());
      kernels::run_cpu(kernels::Matmul{{points_[begin], end - begin, points_.columns()},
                                       across.view(),
                                       closeness.view(),
                                       {.bias = offsets.view()}});
      for (Index i = begin; i < end; ++i) {
        const NodeId nearest = largest_column(closeness.row(i - begin));
        const float distance =
            std::max(0.0F, squared_length(points_.row(i)) - 2 * closeness[i - begin][nearest]);
        if (distance >= distances_[i]) continue;
        distances_[i] = distance;
        groups_[i] = nearest;
      }
    });
  }

  // Arthur and Vassilvitskii (2007): each seed is drawn in proportion to its squared distance from the
  // others.
  Matrix seeds(Random& random) {
    std::vector<NodeId> chosen{random.below(points_.rows())};
    while (std::ssize(chosen) < count_) {
      assign(select_rows(points_.view(), std::span(chosen).last(1)));
      double left = random.uniform() * std::accumulate(distances_.begin(), distances_.end(), 0.0);
      NodeId next = 0;
      while (next + 1 < points_.rows() && (left -= distances_[next]) >= 0) ++next;
      chosen.push_back(next);
    }
    return select_rows(points_.view(), chosen);
  }

  // Each takes the farthest point that its group can spare.
  void fill_empty_groups() {
    std::vector<Index> sizes(count_);
    for (const NodeId group : groups_) ++sizes[group];
    if (std::ranges::count(sizes, 0) == 0) return;
    std::vector<NodeId> farthest = sequence(points_.rows());
    std::ranges::stable_sort(farthest, std::greater(), [&](NodeId i) { return distances_[i]; });
    auto next = farthest.begin();
    for (NodeId group = 0; group < count_; ++group) {
      if (sizes[group] > 0) continue;
      while (sizes[groups_[*next]] == 1) ++next;
      --sizes[std::exchange(groups_[*next], group)];
      sizes[group] = 1;
      distances_[*next] = 0;
    }
  }

  const Matrix& points_;
  NodeId count_;
  std::vector<NodeId> groups_;
  std::vector<float> distances_;
};

}  // namespace

Partition kmeans(const Matrix& points, NodeId count, std::uint64_t seed, Index most_runs) {
  const Index restarts = std::clamp<Index>(20'000'000 / (points.rows() * count), 1, most_runs);
  std::vector<std::pair<double, std::vector<NodeId>>> results(restarts);
  parallel_for(restarts, [&](Index restart) {
    Lloyd lloyd(points, count);
    results[restart].first = lloyd.run(Random(derive_key(seed, restart), "k-means"));
    results[restart].second = lloyd.groups();
  });
  return compact(std::ranges::min_element(results)->second, count);
}

}  // namespace hiergraph
