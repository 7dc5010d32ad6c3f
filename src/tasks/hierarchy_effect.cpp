#include "tasks/hierarchy_effect.h"

#include <cmath>
#include <numeric>

namespace hiergraph {
namespace {

// Returns NaN if it is undefined. With one class in each row, micro F1 is the accuracy.
double compute_main_score(const TargetCoding& coding, const Matrix& predictions, const SparseMatrix& truth) {
  if (coding.is_binary()) {
    const std::optional<RankingScores> scores = rank_labels(predictions.view(), truth, std::array{1})[0];
    return scores ? scores->auc : NAN;
  }
  if (coding.kind == TargetKind::kNumber) {
    Reporter quiet;
    const Scores scores = score_predictions(coding, predictions.view(), truth, quiet);
    return scores.contains("r2") ? scores.at("r2") : NAN;
  }
  Confusion total;
  for (const Confusion& label : count_labels(coding.kind, predictions.view(), truth))
    total = {total.hits + label.hits, total.predicted + label.predicted, total.actual + label.actual};
  return total.f1();
}

}  // namespace

std::optional<HierarchyEffect> measure_hierarchy_effect(const TargetCoding& coding, const Matrix& predictions,
                                                        const Matrix& flat, const SparseMatrix& truth) {
  constexpr int kGroupCount = 20;
  // Element i leaves out group i, and the last one none.
  std::vector<double> gains(kGroupCount + 1);
  parallel_for(kGroupCount + 1, [&](Index group) {
    std::vector<NodeId> rows = sequence(truth.rows());
    std::erase_if(rows, [&](NodeId row) { return row % kGroupCount == group; });
    const SparseMatrix kept = select_rows(truth, rows);
    gains[group] = compute_main_score(coding, select_rows(predictions.view(), rows), kept) -
                   compute_main_score(coding, select_rows(flat.view(), rows), kept);
  });
  const double mean = std::accumulate(gains.begin(), gains.end() - 1, 0.0) / kGroupCount;
  double variance = 0;
  for (int group = 0; group < kGroupCount; ++group)
    variance += std::pow(gains[group] - mean, 2) * (kGroupCount - 1) / kGroupCount;
  if (!std::isfinite(variance + gains.back())) return std::nullopt;
  const char* metric = coding.is_binary()                   ? "auc"
                       : coding.kind == TargetKind::kNumber ? "r2"
                       : coding.kind == TargetKind::kMulti  ? "micro_f1"
                                                            : "accuracy";
  return HierarchyEffect{metric, gains.back(), std::sqrt(variance)};
}

}  // namespace hiergraph
