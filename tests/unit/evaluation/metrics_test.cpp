#include "evaluation/metrics.h"

#include <cmath>

#include "clustering/kmeans.h"
#include "evaluation/calibration.h"
#include "support/properties.h"
#include "support/support.h"

namespace hiergraph::test {
namespace {

TargetCoding classes(int count) {
  TargetCoding coding;
  coding.classes.resize(count);
  return coding;
}

RC_GTEST_PROP(Auc, IsTheShareOfPairsInOrder, (const std::vector<std::pair<std::uint8_t, bool>>& drawn)) {
  std::vector<Ranked> items;
  double pairs = 0, in_order = 0;
  for (const auto& [score, positive] : drawn) {
    items.push_back({static_cast<float>(score % 5), positive});
    for (const auto& [other_score, other_positive] : drawn) {
      if (!positive || other_positive) continue;
      ++pairs;
      in_order += score % 5 == other_score % 5 ? 0.5 : static_cast<double>(score % 5 > other_score % 5);
    }
  }
  const std::optional<RankingScores> scores = score_ranking(items);
  RC_ASSERT(scores.has_value() == (pairs > 0));
  if (scores) RC_ASSERT(std::abs(scores->auc - in_order / pairs) < 1e-12);
}

TEST(AveragePrecision, IsTheMeanPrecisionAtThePositives) {
  std::vector<Ranked> items{{4, true}, {3, false}, {2, true}, {1, false}};
  EXPECT_DOUBLE_EQ(score_ranking(items)->average_precision, (1 + 2.0 / 3) / 2);
}

TEST(Nmi, IgnoresTheNamesOfGroups) {
  EXPECT_DOUBLE_EQ(normalized_mutual_information(std::vector{0, 0, 1, 1}, std::vector{7, 7, 2, 2}), 1);
  EXPECT_NEAR(normalized_mutual_information(std::vector{0, 0, 1, 1}, std::vector{0, 1, 0, 1}), 0, 1e-12);
  EXPECT_NEAR(normalized_mutual_information(std::vector{0, 0, 1, 1}, std::vector{0, 0, 1, 2}), 0.8, 1e-12);
}

TEST(Scores, CountAClassThatTheModelLacksAsWrong) {
  Reporter reporter;
  const Matrix predicted = to_dense(selection(std::vector{0, 0, 1, 2}, 3));
  const Scores scores =
      score_predictions(classes(3), predicted.view(), selection(std::vector{0, 1, 1, kNone}, 3), reporter);
  EXPECT_DOUBLE_EQ(scores.at("accuracy"), 0.5);
  EXPECT_NEAR(scores.at("macro_f1"), (2.0 / 3 + 2.0 / 3 + 0 + 0) / 4, 1e-12);
}

TEST(Calibration, RecoversWhatDrewTheLabels) {
  const Matrix logits = random_matrix(3000, 3, 1),
               probabilities = to_predictions(classes(3), logits.view(), {2.5, {0.4F, 0, -0.4F}});
  Random random(0, "labels");
  std::vector<NodeId> labels(3000);
  for (Index row = 0; row < 3000; ++row) {
    for (double left = random.uniform(); labels[row] < 2 && (left -= probabilities[row][labels[row]]) > 0;)
      ++labels[row];
  }
  const Calibration found = calibrate(classes(3), logits.view(), selection(labels, 3), true);
  EXPECT_NEAR(found.sharpness, 2.5, 0.2);
  EXPECT_NEAR(found.offsets[0] - found.offsets[2], 0.8, 0.1);
}

TEST(Kmeans, FindsSeparateClouds) {
  Matrix points = random_matrix(60, 2, 1);
  for (NodeId i = 0; i < 60; ++i) points[i][0] += static_cast<float>(20 * (i % 3));
  const Partition groups = kmeans(points, 3, 0);
  for (NodeId i = 0; i < 60; ++i) EXPECT_EQ(groups.group_of[i], i % 3);
}

TEST(Kmeans, GivesExactlyTheCountEvenOfEqualPoints) { EXPECT_EQ(kmeans(Matrix(6, 2), 5, 0).count, 5); }

}  // namespace
}  // namespace hiergraph::test
