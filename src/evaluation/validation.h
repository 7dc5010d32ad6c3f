#pragma once

#include <limits>

namespace hiergraph {

// The selection score of a model, where higher is better, and the loss that breaks its ties.
struct Validation {
  double score = -std::numeric_limits<double>::infinity();
  double loss = 0;

  bool is_better_than(const Validation& other) const {
    return score > other.score || (score == other.score && loss < other.loss);
  }
};

struct EpochRecord {
  float training_loss = 0;
  Validation validation{};
};

}  // namespace hiergraph
