#include "tasks/embedding/scoring.h"

#include <atomic>
#include <utility>

#include "core/parallel.h"
#include "preprocessing/missing_labels.h"

namespace hiergraph {

Scoring::Scoring(std::shared_ptr<const Dataset> rows, const Config& config, Reporter& reporter)
    : rows_(std::move(rows)),
      seed_(*config.seed),
      has_given_split_(uses_given_split(*rows_, config)),
      is_paper_preset_(*config.preset == Preset::kPaper),
      reporter_(reporter),
      coding_(TargetCoding::infer(*rows_, visible_nodes(*rows_, config), config, reporter)),
      splits_(make_splits(*rows_, coding_, config, reporter)) {
  coding_.fit_scale(*rows_, splits_[0].train, config);
  targets_ = coding_.encode(*rows_, config).values;
}

Scoring Scoring::train_on(std::vector<NodeId> rows, const Config& config) const {
  Scoring result = *this;
  Reporter quiet;
  std::ranges::sort(rows);
  result.coding_.fit_classes(*rows_, rows, config, quiet);
  result.coding_.fit_scale(*rows_, rows, config);
  result.targets_ = result.coding_.encode(*rows_, config).values;
  result.splits_ = {{splits_[0].name, std::move(rows)}};
  return result;
}

std::pair<Probe, std::size_t> Scoring::fit_best(std::span<const ProbeInput> candidates,
                                                const Split& split) const {
  std::vector<Probe> probes(candidates.size());
  parallel_for(std::ssize(probes), [&](Index i) {
    Probe& probe = probes[i] =
        fit_probe(candidates[i], coding_, impute_missing_labels(targets_, split.train), split.train, seed_,
                  is_paper_preset_ ? std::span<const NodeId>() : split.validation);
    // A given validation part may differ from the training part as the test part does, which folds cannot
    // show.
    if (probes.size() == 1 || !has_given_split_ || !split.can_validate()) return;
    const Matrix outputs = apply_probe(probe.weights, candidates[i], coding_.columns());
    const Matrix predictions =
        to_predictions(coding_, select_rows(outputs.view(), split.validation).view(), probe.calibration);
    probe.validation = validate(coding_, predictions.view(), select_rows(targets_, split.validation));
  });
  const auto best =
      std::ranges::max_element(probes, {}, [](const Probe& probe) { return probe.validation.score; });
  return {std::move(*best), best - probes.begin()};
}

std::pair<Probe, std::size_t> Scoring::fit_final(std::span<const ProbeInput> candidates) const {
  Split all = splits_[0];
  if (splits_.size() > 1) all.train.append_range(all.test);
  return fit_best(candidates, all);
}

ProbeScores Scoring::score(std::span<const ProbeInput> candidates, const std::string& stage) const {
  ProbeScores scores{std::vector<Scores>(splits_.size()), {}, {}, std::vector<Matrix>(splits_.size())};
  std::atomic<int> started = 0;
  parallel_for(std::ssize(splits_), [&](Index i) {
    reporter_.progress(stage, started++ / static_cast<double>(splits_.size()));
    const auto [probe, chosen] = fit_best(candidates, splits_[i]);
    const Matrix outputs = apply_probe(probe.weights, candidates[chosen], coding_.columns());
    const auto predict = [&, &calibration = probe.calibration](std::span<const NodeId> rows) {
      return to_predictions(coding_, select_rows(outputs.view(), rows).view(), calibration);
    };
    const auto on = [&](std::span<const NodeId> rows) {
      return score_predictions(coding_, predict(rows).view(), select_rows(targets_, rows), reporter_);
    };
    scores.held_out[i] = predict(splits_[i].held_out());
    scores.folds[i] = on(splits_[i].test);
    if (splits_.size() == 1) scores.validation = on(splits_[i].validation);
  });
  scores.test = spread_of(scores.folds).mean;
  return scores;
}

}  // namespace hiergraph
