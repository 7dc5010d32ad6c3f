#include "report/projection.h"

#include <algorithm>
#include <cmath>

#include "autograd/eager.h"
#include "core/random.h"
#include "models/smoothed_components.h"
#include "tasks/inference/similar.h"

namespace hiergraph {
namespace {

Matrix principal_components(const Matrix& vectors, std::uint64_t seed) {
  const Matrix found =
      smoothed_components(build_graph(vectors.rows(), {}), to_sparse(vectors.view()), {.count = 2}, seed);
  Matrix plane(vectors.rows(), 2);  // also for vectors of width 1
  for (Index row = 0; row < plane.rows(); ++row) std::ranges::copy(found.row(row), plane[row]);
  return plane;
}

// Moves a by rate * strength(d^2) * (a - b), where d is their distance.
template <class Strength>
void nudge(float* a, const float* b, float rate, Strength strength) {
  constexpr float kLongestStep = 4;
  const float dx = a[0] - b[0], dy = a[1] - b[1], factor = strength(dx * dx + dy * dy);
  a[0] += rate * std::clamp(factor * dx, -kLongestStep, kLongestStep);
  a[1] += rate * std::clamp(factor * dy, -kLongestStep, kLongestStep);
}

// LargeVis (Tang et al., 2016): with q = 1 / (1 + d^2), ascends log q for neighbours, and log(1 - q) for
// random pairs.
void arrange(Matrix& points, const SparseMatrix& neighbours, std::uint64_t seed, Reporter& reporter) {
  constexpr int kEpochs = 150, kRandomPairs = 5;
  const auto attraction = [](float squared) { return -2 / (1 + squared); };
  const auto repulsion = [](float squared) { return 2 / ((0.01F + squared) * (1 + squared)); };
  Random random(seed, "projection");
  for (Index row = 0; row < points.rows(); ++row) {
    for (float& value : points.row(row)) value += static_cast<float>(0.01 * random.normal());  // parts equals
  }
  for (int epoch = 0; epoch < kEpochs; ++epoch) {
    const float done = static_cast<float>(epoch) / kEpochs, rate = (1 - done) / 2;
    reporter.progress("arranging the vectors", done);
    for (NodeId v = 0; v < neighbours.rows(); ++v) {
      for (const NodeId u : neighbours.indices_of(v)) {
        nudge(points[v], points[u], rate, attraction);
        nudge(points[u], points[v], rate, attraction);
        for (int i = 0; i < kRandomPairs; ++i)
          nudge(points[v], points[random.below(points.rows())], rate, repulsion);
      }
    }
  }
}

}  // namespace

Projection project(const Matrix& vectors, std::uint64_t seed, Reporter& reporter) {
  constexpr Index kNeighbours = 12;
  constexpr float kStartingDeviation = 5;
  if (vectors.rows() < 2) return {Matrix(vectors.rows(), 2), Matrix(vectors.rows(), 2)};
  Projection projection{principal_components(vectors, seed), {}};
  projection.neighbours = principal_components(nn::unit_rows(vectors), seed);  // as cosines ignore lengths
  nn::standardise(projection.neighbours, nn::moments_of(projection.neighbours), kStartingDeviation);
  const Index count = std::clamp<Index>(vectors.rows() / 4, 1, kNeighbours);
  arrange(projection.neighbours, most_similar(vectors, sequence(vectors.rows()), count, seed, reporter), seed,
          reporter);
  return projection;
}

}  // namespace hiergraph
