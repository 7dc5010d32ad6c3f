#pragma once

#include <limits>
#include <span>
#include <vector>

// An outlier is separated from all other values by a wide gap, which a heavy tail alone does not produce.
namespace hiergraph {

// A closed interval. The default contains every finite number, and no interval contains NaN.
struct ValueRange {
  double min = std::numeric_limits<double>::lowest(), max = std::numeric_limits<double>::max();

  bool contains(double value) const { return value >= min && value <= max; }
};

// Returns the range outside which a value is an outlier. It is centered on the median, and extends 4 to 100
// times as far as the farthest inlier; the heavier the tail, the farther. NaN values are skipped.
ValueRange find_inlier_range(std::vector<double> values);

// Returns the largest inlier of the non-negative `weights`. An outlier is over 20 times as large as that,
// and large enough to distort their sum.
float find_max_inlier_weight(std::span<const float> weights);

}  // namespace hiergraph
