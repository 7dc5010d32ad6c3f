#include "tasks/inference/scorer.h"

#include <array>
#include <numeric>

namespace hiergraph {

float dot(std::span<const float> a, std::span<const float> b) {
  // Separate sums, which the compiler may keep in one vector.
  constexpr std::size_t kSums = 8;
  std::array<float, kSums> sums{};
  std::size_t i = 0;
  for (; i + kSums <= a.size(); i += kSums) {
    for (std::size_t j = 0; j < kSums; ++j) sums[j] += a[i + j] * b[i + j];
  }
  for (; i < a.size(); ++i) sums[0] += a[i] * b[i];
  return std::accumulate(sums.begin(), sums.end(), 0.0F);
}

}  // namespace hiergraph
