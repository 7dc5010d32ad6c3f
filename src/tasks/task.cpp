#include "tasks/task.h"

#include <cmath>
#include <ranges>

#include "core/deadline.h"
#include "training/checkpoint.h"

namespace hiergraph {
namespace {

// Checks that all ranks were given the same job. Returns nullptr without `--checkpoint`.
std::unique_ptr<Checkpoint> open_checkpoint(const Task& task, const Dataset& data, const Config& config,
                                            Reporter& reporter) {
  if (!config.checkpoint.given() && !config.ranks) return nullptr;
  const Fingerprint job = fingerprint(std::string(task.signature.name), data, config);
  if (config.ranks) check_same_on_all(*config.ranks, job);
  return config.checkpoint.given() ? std::make_unique<Checkpoint>(config, job, reporter) : nullptr;
}

Run run_experiment(Experiment& experiment, const RunContext& context) {
  Run run;
  const auto run_stage = [&](const char* name, void (Experiment::*stage)(Run&)) {
    const Stopwatch stopwatch;
    (experiment.*stage)(run);
    run.seconds[name] = stopwatch.seconds();
  };
  run_stage("train", &Experiment::train);
  if (run.seconds.contains("hierarchy")) run.seconds["train"] -= run.seconds["hierarchy"];
  run_stage("scoring", &Experiment::score);
  run.seconds["baselines"] = 0;
  if (!*context.config.no_baselines && !(run.test.empty() && run.validation.empty()) &&
      !is_out_of_time(context.config))
    run_stage("baselines", &Experiment::add_baselines);
  // A baseline that was cut short would flatter the model.
  if (context.config.deadline && context.config.deadline->was_reached()) {
    run.baselines.clear();
    run.hierarchy_effect.reset();
  }
  if (context.first) run_stage("refit", &Experiment::finish);
  if (!context.first) run.model = {};
  run.reached_time_limit = context.config.deadline && context.config.deadline->was_reached();
  if (run.reached_time_limit) {
    context.reporter.notice(
        "--time-limit stopped the training, so the result depends on the speed of this machine");
  }
  return run;
}

}  // namespace

std::optional<HierarchyEffect> average_hierarchy_effects(std::span<const Run> runs) {
  HierarchyEffect mean;
  for (const Run& run : runs) {
    if (!run.hierarchy_effect) return std::nullopt;
    mean.metric = run.hierarchy_effect->metric;
    mean.gain += run.hierarchy_effect->gain / static_cast<double>(runs.size());
    mean.standard_error += run.hierarchy_effect->standard_error / static_cast<double>(runs.size());
  }
  return mean;
}

void merge_folds(std::span<const Run> folds, Run& run) {
  const auto compute_mean = [&](const auto& get_scores) {
    return spread_of(std::vector<Scores>(std::from_range, std::views::transform(folds, get_scores))).mean;
  };
  run.folds.assign_range(std::views::transform(folds, &Run::test));
  run.test = compute_mean(&Run::test);
  run.validation = compute_mean(&Run::validation);
  for (const std::string& name : std::views::keys(folds[0].baselines)) {
    run.baselines[name] = compute_mean(
        [&](const Run& fold) { return fold.baselines.contains(name) ? fold.baselines.at(name) : Scores(); });
  }
  run.hierarchy_effect = average_hierarchy_effects(folds);
  if (run.hierarchy_effect)
    run.hierarchy_effect->standard_error /= std::sqrt(folds.size());  // their rows are disjoint
}

std::vector<Run> run_experiments(const Task& task, const Dataset& data, Config config, Reporter& reporter) {
  const std::unique_ptr<Checkpoint> checkpoint = open_checkpoint(task, data, config, reporter);
  std::vector<Run> runs;
  for (int index = 0; index < *config.runs; ++index) {
    config.seed = *config.seed + (index > 0 ? 1 : 0);
    if (config.time_limit.given())
      config.deadline = std::make_shared<Deadline>(*config.time_limit / *config.runs);
    const RunContext context{
        task.signature,
        data,
        config,
        *config.runs > 1 ? fmt::format("training {} of {}", index + 1, *config.runs) : "training",
        index == 0,
        reporter,
        {checkpoint.get(), fmt::format("seed {}", *config.seed)}};
    runs.push_back(run_experiment(*task.make_experiment(context), context));
  }
  return runs;
}

}  // namespace hiergraph
