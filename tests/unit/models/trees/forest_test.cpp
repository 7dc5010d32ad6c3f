#include "models/trees/forest.h"

#include <array>
#include <filesystem>
#include <tuple>

#include "models/trees/xgboost_trainer.h"
#include "support/support.h"

namespace hiergraph::test {
namespace {

// Output 1 is 10 if x0 < 0.5; otherwise it is 20 if x1 < 2, and 30 if not. Output 0 is always -1.
nn::Weights store_example_forest() {
  nn::Weights weights;
  store_forest({{1,
                 {{1, 0, 0.5F},
                  {.left = 1, .value = 10},
                  {3, 1, 2},
                  {.left = 3, .value = 20},
                  {.left = 4, .value = 30}}},
                {0, {{.value = -1}}}},
               weights);
  return weights;
}

// The target is 0 where column 1 is below 2, and 1 elsewhere. Column 0 is constant.
BoosterData make_step_data(Index row_count) {
  BoosterData data{.column_count = 2};
  for (Index row = 0; row < row_count; ++row) {
    data.features.append_range(std::array{7.0F, static_cast<float>(row % 4)});
    data.targets.push_back(row % 4 < 2 ? 0 : 1);
    data.margins.push_back(0.25F);
    data.weights.push_back(1);
  }
  return data;
}

constexpr BoosterConfig kHalvingBooster{.round_count = 3, .max_depth = 2, .max_bin = 8, .learning_rate = 0.5};

TEST(Forest, StoredTreesGiveTheirLeafValues) {
  Matrix outputs(5, 2);
  add_forest_outputs(load_forest(store_example_forest(), 2, 2),
                     to_matrix({{0, 9}, {0.5F, 1}, {1, 2}, {INFINITY, INFINITY}, {NAN, 0}}), outputs);
  expect_near(outputs, to_matrix({{-1, 10}, {-1, 20}, {-1, 30}, {-1, 30}, {-1, 10}}), 0);
}

TEST(Forest, RejectsIndicesOutOfRange) {
  for (const auto& [name, row, column, value] : std::vector<std::tuple<std::string, Index, Index, float>>{
           {"trees.trees", 0, 0, 2},  // output
           {"trees.trees", 1, 0, 0},  // empty tree
           {"trees.trees", 1, 1, 2},  // more nodes than are stored
           {"trees.nodes", 0, 2, 0},  // cycle
           {"trees.nodes", 0, 2, 4},  // right child beyond the tree
           {"trees.nodes", 0, 0, 1.5F},
           {"trees.nodes", 1, 0, 2},  // feature column
           {"trees.nodes", 1, 0, -1},
           {"trees.nodes", 1, 0, NAN}}) {
    nn::Weights weights = store_example_forest();
    weights.at(name)[row][column] = value;
    EXPECT_THAT([&] { load_forest(weights, 2, 2); }, refuses_with(name));
  }
}

TEST(XgboostTrainer, ExportedTreesHalveTheResidualInEachRound) {
  Matrix outputs(4, 1);
  add_forest_outputs(train_booster(make_step_data(40), kHalvingBooster, [] { return false; }),
                     to_matrix({{7, 0}, {7, 1}, {7, 2}, {7, 3}}), outputs);
  constexpr float kLow = -0.25F * 7 / 8, kHigh = 0.75F * 7 / 8;
  expect_near(outputs, to_matrix({{kLow}, {kLow}, {kHigh}, {kHigh}}), 1e-6);
}

TEST(XgboostTrainer, PollsBeforeEachRound) {
  int poll_count = 0;
  EXPECT_EQ(train_booster(make_step_data(40), kHalvingBooster, [&] { return ++poll_count > 2; }).size(), 2U);
}

TEST(XgboostTrainer, StartsNoThread) {
  if (!std::filesystem::exists("/proc/self/task")) GTEST_SKIP();
  const auto count_threads = [] {
    return std::ranges::distance(std::filesystem::directory_iterator("/proc/self/task"));
  };
  const Index initial_count = count_threads();
  train_booster(make_step_data(20'000), kHalvingBooster, [] { return false; });
  EXPECT_LE(count_threads(), initial_count);
}

}  // namespace
}  // namespace hiergraph::test
