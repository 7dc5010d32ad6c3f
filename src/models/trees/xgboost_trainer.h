#pragma once

#include <cstdint>
#include <functional>
#include <vector>

#include "models/trees/forest.h"

namespace hiergraph {

// The training data of one output.
struct BoosterData {
  Index column_count = 0;
  std::vector<float> features{};                       // row-major, without padding
  std::vector<float> targets{}, margins{}, weights{};  // for each row; the trees add to the margins
};

struct BoosterConfig {
  bool is_logistic = false;  // otherwise the loss is the squared error
  int round_count = 0;
  int max_depth = 0;
  int max_bin = 0;
  double learning_rate = 0;
  double min_child_weight = 0;
  double l2_penalty = 0;
  double node_column_fraction = 1;
  std::uint32_t seed = 0;
};

// Returns a tree for each round, all for output 0. XGBoost runs on the calling thread only. `should_stop` is
// polled before each round.
Forest train_booster(const BoosterData& data, const BoosterConfig& config,
                     const std::function<bool()>& should_stop);

}  // namespace hiergraph
