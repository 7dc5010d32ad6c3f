#pragma once

#include <functional>
#include <span>

#include "tasks/link/examples.h"
#include "training/training.h"

// A small network from a pair's features to the log odds that it is a hidden edge.
namespace hiergraph {

// The length of a list in the ranking loss: one edge, and non-edges of its source.
inline constexpr Index kRankingListSize = 16;

// Minimizes a logistic loss, which calibrates the scores, plus a softmax loss over each edge and the
// non-edges of its source. Keeps the epoch with the best NDCG on `validation`.
// The feature `prior_feature` is added to the network's output, so that regularization draws the
// ranking towards it.
TrainingResult train_decoder(const Examples& training, const Examples& validation, Index prior_feature,
                             std::uint64_t seed, const std::function<void(double)>& progress);

// Scales down the network's correction to its prior, and restores the mean probability on `training`. By
// time, the patterns that it learned may not hold in the next period.
void shrink_decoder(const Examples& training, nn::Weights& weights);

// Shifts the logits so that the probabilities of all non-edges of `graph` sum to a ninth of its edges, as
// they do if one edge in ten is missing. The decoder was trained on sparser graphs, so it is biased on
// `graph`.
void calibrate_decoder(const IndexedGraph& graph, std::uint64_t seed, nn::Weights& weights);

// Applies the network on one thread. `weights` must outlive it.
class Decoder {
 public:
  Decoder(const nn::Weights& weights, Index feature_count);

  // `describe(i, out)` writes the features for `logits[i]`.
  void compute_logits(const std::function<void(Index, float*)>& describe, std::span<float> logits);

 private:
  Matrix inputs_, outputs_;
  const Matrix* range_ =
      nullptr;  // the minimum and the maximum of each feature in training; null in format 1
  Index prior_feature_ = kNone;
  nn::Tape tape_;
  nn::Section pass_;
};

}  // namespace hiergraph
