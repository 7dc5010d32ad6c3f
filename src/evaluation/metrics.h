#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "preprocessing/targets.h"

namespace hiergraph {

// By name. A score that is undefined is left out.
using Scores = std::map<std::string, double>;

struct Spread {
  Scores mean, deviation;
};

// Each score over the runs or folds in which it is defined.
Spread spread_of(std::span<const Scores> each);

struct Ranked {
  float score;
  bool positive;
};

struct RankingScores {
  double auc, average_precision;
};

// Sorts the items; ties share their ranks. Nothing unless there are both positives and negatives.
std::optional<RankingScores> score_ranking(std::span<Ranked> items);

// Of one label: how often it was predicted, how often it was the truth, and how often both.
struct Confusion {
  double hits = 0, predicted = 0, actual = 0;

  double f1() const { return 2 * hits / (predicted + actual); }
};

// For each class or label. With one class a row, one more stands for the classes that the model lacks.
std::vector<Confusion> count_labels(TargetKind kind, ConstView probabilities, const SparseMatrix& truth);

// Of two classes, the one that ranking scores are about: the known positives, or else the rarer.
NodeId class_of_interest(const TargetCoding& coding, std::span<const Confusion> classes);

// Each of `labels` against the rest.
std::vector<std::optional<RankingScores>> rank_labels(ConstView probabilities, const SparseMatrix& truth,
                                                      std::span<const NodeId> labels);

bool has_label(const SparseMatrix& truth, Index row, Index label);

// kNone for a class that the model lacks.
NodeId class_of(const SparseMatrix& truth, Index row);

// Mutual information over the mean of the two entropies. Any labels will do.
double normalized_mutual_information(std::span<const NodeId> a, std::span<const NodeId> b);

// Row i of `predictions` (probabilities, or standardised numbers) is for row i of `truth`.
Scores score_predictions(const TargetCoding& coding, ConstView predictions, const SparseMatrix& truth,
                         Reporter& reporter);

// The one score that chooses between epochs and recipes; higher is better. `hits` counts the rows whose class
// is right. `outputs` are read only if there are two classes.
double selection_score(const TargetCoding& coding, double hits, ConstView outputs, const SparseMatrix& truth,
                       double loss, std::vector<Ranked>& scratch);

NodeId largest_column(std::span<const float> row);

}  // namespace hiergraph
