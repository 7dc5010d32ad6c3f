#include "graph/outliers.h"

#include <cmath>

#include "core/random.h"
#include "support/support.h"

namespace hiergraph::test {
namespace {

TEST(InlierRange, ExcludesASentinelAndKeepsAHeavyTail) {
  for (const bool is_heavy : {false, true}) {
    Random random(0, "outliers");
    std::vector<double> values(2000);
    for (double& value : values) value = is_heavy ? std::exp(2 * random.normal()) : random.normal();
    const auto [min, max] = std::ranges::minmax(values);
    values.insert(values.end(), {NAN, -999'999, -999'999, 1e12});
    const ValueRange range = find_inlier_range(values);
    EXPECT_TRUE(range.contains(min) && range.contains(max));
    EXPECT_FALSE(range.contains(-999'999) || range.contains(1e12));
  }
}

TEST(InlierRange, ExcludesASentinelCloseToASkewedTail) {
  Random random(0, "outliers");
  std::vector<double> values(1000);
  for (double& value : values) value = std::min(std::exp(3 + 1.5 * random.normal()), 2000.0);
  values.push_back(9999);
  const ValueRange range = find_inlier_range(values);
  EXPECT_TRUE(range.contains(2000));
  EXPECT_FALSE(range.contains(9999));
}

TEST(MaxInlierWeight, NeedsAWiderGapInASmallGraph) {
  std::vector<float> weights(40, 1);
  weights[0] = weights[1] = 100;
  EXPECT_GT(find_max_inlier_weight(weights), 100);
  weights[0] = weights[1] = 9999;
  EXPECT_EQ(find_max_inlier_weight(weights), 1);
}

TEST(MaxInlierWeight, IgnoresAHeavyEdgeThatDistortsNothing) {
  std::vector<float> weights(20'000, 1);
  weights[0] = weights[1] = 500;
  EXPECT_GT(find_max_inlier_weight(weights), 500);
  weights[2] = weights[3] = 1e6;
  EXPECT_EQ(find_max_inlier_weight(weights), 500);
}

}  // namespace
}  // namespace hiergraph::test
