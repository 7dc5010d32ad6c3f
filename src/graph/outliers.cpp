#include "graph/outliers.h"

#include <algorithm>
#include <cmath>
#include <functional>
#include <iterator>
#include <utility>

#include "core/types.h"

namespace hiergraph {
namespace {

constexpr Index kMinValueCount = 20, kMaxIsolatedCount = 3;

// Returns whether `value` is written with nines alone, as -999 and 9999 are.
bool is_sentinel(double value) {
  const double exponent = std::log10(std::abs(value) + 1);
  return exponent >= 3 && exponent == std::round(exponent);
}

}  // namespace

ValueRange find_inlier_range(std::vector<double> values) {
  constexpr Index kMinDistanceCount = 5;
  std::erase_if(values, [](double value) { return std::isnan(value); });
  const Index value_count = std::ssize(values);
  if (value_count < kMinValueCount) return {};
  std::ranges::nth_element(values, values.begin() + value_count / 2);
  const double median = values[value_count / 2];

  // Values at the median are left out, so that a mostly constant column is judged by its other values.
  std::erase(values, median);
  const Index count = std::ssize(values);
  if (count < kMinDistanceCount) return {};
  const auto get_sort_key = [median](double value) { return std::pair(std::abs(value - median), value); };
  const auto tail_end = values.begin() + count / 5 + 1;
  std::ranges::nth_element(values, tail_end, std::greater(), get_sort_key);
  std::ranges::sort(values.begin(), tail_end, std::greater(), get_sort_key);
  const auto get_distance = [&](Index rank) { return std::abs(values[rank] - median); };

  // Two quantiles give the tail index, and that a ratio which two consecutive values rarely exceed.
  const double tail_index = std::log(get_distance(count / 20) / get_distance(count / 5)) / std::log(4);
  const double gap_ratio = std::clamp(std::exp(3.5 * tail_index), 4.0, 100.0);
  constexpr double kWideGapFactor = 5, kAbsurdGap = 1000, kSentinelGap = 3;
  double max_inlier_distance = get_distance(0);
  double min_sentinel_distance = INFINITY;  // of the sentinels that are outliers
  Index ordinary_count = 0;                 // of the values above the gap that are no sentinels
  bool has_repeats = false;                 // among those, which suggests real values such as price tiers
  for (Index i = 1; i <= std::min(count / 5, value_count / 10); ++i) {
    if (!is_sentinel(values[i - 1])) {
      ++ordinary_count;
      has_repeats |= values[i - 1] == values[i];
    }
    const double gap = get_distance(i - 1) / get_distance(i);
    const bool is_isolated = ordinary_count <= kMaxIsolatedCount && gap > gap_ratio;
    const bool is_scattered =
        !has_repeats && 50 * ordinary_count <= value_count && gap > kWideGapFactor * gap_ratio;
    if (is_isolated || is_scattered || gap > kAbsurdGap) max_inlier_distance = get_distance(i);
    if (ordinary_count == 0 && gap > kSentinelGap) min_sentinel_distance = get_distance(i - 1);
  }
  const double radius = std::min(gap_ratio * max_inlier_distance, 0.9 * min_sentinel_distance);
  return {median - radius, median + radius};
}

float find_max_inlier_weight(std::span<const float> weights) {
  constexpr double kMinFractionOfSum = 0.1;
  constexpr Index kMinWeightCount = 20, kSmallGraphWeightCount = 100, kMaxOutlierCount = 10'000;
  if (std::ssize(weights) < kMinWeightCount) return std::numeric_limits<float>::max();
  // Few weights leave wider gaps by chance.
  const double gap_ratio = std::ssize(weights) < kSmallGraphWeightCount ? 200 : 20;
  // A symmetric matrix has each weight twice.
  std::vector<float> largest(
      std::min(std::max(2 * kMaxIsolatedCount, std::ssize(weights) / 200), kMaxOutlierCount) + 1);
  std::ranges::partial_sort_copy(weights, largest, std::greater());

  double inlier_sum = 0;
  for (const float weight : weights) inlier_sum += std::min(weight, largest.back());
  for (Index i = std::ssize(largest) - 1; i > 0; --i) {
    inlier_sum += largest[i] - largest.back();
    if (largest[i] > 0 &&
        largest[i - 1] > std::max(gap_ratio * largest[i], kMinFractionOfSum * inlier_sum / 2))
      return largest[i];
  }
  return std::numeric_limits<float>::max();
}

}  // namespace hiergraph
