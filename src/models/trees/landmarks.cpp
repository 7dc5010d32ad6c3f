#include "models/trees/landmarks.h"

#include <cmath>
#include <utility>

#include "autograd/eager.h"
#include "core/parallel.h"

namespace hiergraph {
namespace {

constexpr const char* kDirectionMatrix = "trees.landmark_directions";

}  // namespace

void draw_landmark_directions(Index feature_count, std::uint64_t seed, nn::Weights& weights) {
  Matrix directions(kLandmarkColumnCount, feature_count);
  Random random(seed, "landmarks");
  for (Index set = 0; set < kLandmarkColumnCount; ++set) {
    for (float& value : directions.row(set))
      value = static_cast<float>(random.normal() / (2 * std::sqrt(feature_count)));
  }
  weights[kDirectionMatrix] = std::move(directions);
}

Matrix mark_landmarks(const Matrix& features, Index first, const nn::Weights& weights) {
  constexpr float kLandmarkFraction = 0.003F;
  const float* directions =
      nn::find_weights(weights, kDirectionMatrix, kLandmarkColumnCount, features.columns())[first];
  Matrix indicators = nn::multiply(
      features, nn::transposed(Matrix(ConstView{directions, kLandmarkSliceColumns, features.columns()})));
  // A node is a landmark if its projection, modulo 1, is in a narrow interval that differs between sets.
  parallel_ranges(indicators.rows(), 1024, [&](Index begin, Index end) {
    for (Index v = begin; v < end; ++v) {
      for (Index c = 0; c < kLandmarkSliceColumns; ++c) {
        const float phase = indicators[v][c] + static_cast<float>(first + c + 1) / (kLandmarkColumnCount + 1);
        indicators[v][c] = phase - std::floor(phase) < kLandmarkFraction ? 1 : 0;
      }
    }
  });
  return indicators;
}

}  // namespace hiergraph
