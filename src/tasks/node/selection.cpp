#include "tasks/node/selection.h"

#include <map>
#include <ranges>

#include "core/deadline.h"
#include "execution/ensemble.h"
#include "tasks/hierarchy_effect.h"
#include "training/checkpoint.h"
#include "training/ensembling.h"

namespace hiergraph {

std::vector<EnsembleMember> Selection::take_members() {
  std::vector<EnsembleMember> result;
  for (const auto [candidate, weight] : std::views::zip(members, weights)) {
    EnsembleMember& member = candidate->member;
    const bool is_lead = candidate == lead;
    result.push_back({member.name, is_lead ? MemberKind::kLeadNetwork : member.kind, weight,
                      member.calibration, storable(member.config),
                      is_lead ? nn::Weights() : std::move(member.weights)});
    static_cast<ReadConfig&>(result.back().config) = {};  // the ensemble's applies
  }
  return result;
}

Validation CandidateSelector::validate_outputs(const Matrix& outputs) const {
  return validate(coding_, to_predictions(coding_, get_validation_rows(outputs), {}).view(),
                  validation_truth_);
}

Evaluation CandidateSelector::evaluate(const Matrix& outputs) const {
  Evaluation evaluation;
  if (can_validate())
    evaluation.calibration = calibrate(coding_, get_validation_rows(outputs), validation_truth_,
                                       *config_.preset != Preset::kPaper);
  Matrix validation = to_predictions(coding_, get_validation_rows(outputs), evaluation.calibration),
         test = to_predictions(coding_, {outputs[validation.rows()], test_truth_.rows(), outputs.columns()},
                               evaluation.calibration);
  evaluation.validation = score_predictions(coding_, validation.view(), validation_truth_, reporter_);
  evaluation.test = score_predictions(coding_, test.view(), test_truth_, reporter_);
  evaluation.held_out_predictions = test.rows() > 0 ? std::move(test) : Matrix(validation);
  evaluation.validation_predictions = std::move(validation);
  return evaluation;
}

Evaluation CandidateSelector::evaluate(const Selection& selection) const {
  if (selection.members.empty()) return evaluate(selection.lead->outputs);
  PredictionMean mean(coding_);
  for (const auto [candidate, weight] : std::views::zip(selection.members, selection.weights)) {
    if (weight > 0) mean.add(candidate->outputs, candidate->member.calibration, weight);
  }
  return evaluate(mean.to_outputs());
}

void CandidateSelector::calibrate_members(const CandidatePool& pool, bool with_offsets) const {
  if (coding_.kind == TargetKind::kNumber) return;
  parallel_for(std::ssize(pool), [&](Index i) {
    pool[i]->member.calibration =
        calibrate(coding_, get_validation_rows(pool[i]->outputs), validation_truth_, with_offsets);
  });
}

// The seeds of one recipe and form get equal weights, so that validation has fewer numbers to fit.
std::vector<double> CandidateSelector::fit_weights(const CandidatePool& pool) const {
  std::map<std::pair<std::string, bool>, std::vector<Index>> groups;
  for (const auto [index, candidate] : std::views::enumerate(pool))
    groups[{candidate->member.name, candidate->is_flat()}].push_back(index);
  std::vector<Matrix> predictions;
  for (const std::vector<Index>& group : std::views::values(groups)) {
    PredictionMean mean(coding_);
    for (const Index i : group)
      mean.add(Matrix(get_validation_rows(pool[i]->outputs)), pool[i]->member.calibration, 1);
    predictions.push_back(to_predictions(coding_, mean.to_outputs().view(), {}));
  }
  const std::vector<double> group_weights =
      fit_ensemble_weights(predictions, validation_truth_, *config_.seed);
  std::vector<double> weights(pool.size());
  for (const auto [group, weight] : std::views::zip(std::views::values(groups), group_weights)) {
    for (const Index i : group) weights[i] = weight / static_cast<double>(group.size());
  }
  return weights;
}

Selection CandidateSelector::combine(const CandidatePool& pool, std::span<const double> weights,
                                     Candidate* lead) const {
  Selection selection{.lead = lead};
  for (const auto [candidate, weight] : std::views::zip(pool, weights)) {
    if (weight == 0 && candidate != lead) continue;
    selection.members.push_back(candidate);
    selection.weights.push_back(weight);
  }
  selection.evaluation = evaluate(selection);
  return selection;
}

void CandidateSelector::describe_search(const CandidatePool& pool, const Evaluation& evaluation,
                                        Run& run) const {
  for (const Candidate* candidate : pool) {
    run.trials.push_back({candidate->member.name, !candidate->is_flat(),
                          can_validate() ? std::optional(candidate->validation.score) : std::nullopt,
                          std::ssize(candidate->history)});
  }
  run.target = coding_.description();
  run.validation = evaluation.validation;
  run.test = evaluation.test;
  run.model.coding = coding_;
}

void CandidateSelector::compare_with_flat(const Evaluation& evaluation, const Evaluation& flat,
                                          Run& run) const {
  run.baselines["flat"] = flat.get_held_out_scores();
  if (config_.is_flat()) return;
  run.hierarchy_effect =
      measure_hierarchy_effect(coding_, evaluation.held_out_predictions, flat.held_out_predictions,
                               test_truth_.rows() > 0 ? test_truth_ : validation_truth_);
}

bool load_or_fit_member(EnsembleMember& member, const CheckpointSlot& slot,
                        const std::function<void()>& fit) {
  ProgressSaver saver(slot, member.config);
  if (std::optional<Progress> saved = saver.load()) {
    member.weights = std::move(saved->best.weights);
    return true;
  }
  fit();
  Progress finished{.best = {member.weights, {}, 1, {{}}}, .finished = true};
  if (!member.config.deadline || !member.config.deadline->was_reached()) saver.save(finished);
  return false;
}

// Ranks must build the same trees, so they cannot stop by their own clocks.
std::function<bool()> make_stop_condition(const Config& config, Reporter& reporter) {
  return [&] {
    reporter.poll_cancellation();
    return ranks_of(config).count() == 1 && is_out_of_time(config);
  };
}

}  // namespace hiergraph
