#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "core/memory.h"
#include "core/parallel.h"
#include "core/ranks.h"
#include "evaluation/metrics.h"
#include "hiergraph/result_table.h"
#include "models/model_state.h"
#include "training/training.h"

namespace hiergraph {

// One model that a run trained.
struct Trial {
  std::string recipe;
  bool hierarchical = false;
  std::optional<double> validation_score;
  Index epochs = 0;
};

// Whether a model scores better than its flat form on the held-out rows.
struct HierarchyEffect {
  std::string metric;
  double gain = 0, standard_error = 0;
};

struct SplitSizes {
  std::string name;
  Index train = 0, validation = 0, test = 0;
};

// The outcome of training with one seed.
struct Run {
  std::string target{}, recipe{};
  Config config{};  // as the model stores them
  SplitSizes split{};
  std::vector<Trial> trials{};
  std::vector<Index> level_sizes{};
  double modularity = 0;
  std::vector<Scores> clusters{};  // of each level that UHGR learned
  Scores validation{}, test{};
  std::vector<Scores> folds{};                // whose mean is `test`, if there are any
  std::map<std::string, Scores> baselines{};  // their test scores or, with no test part, validation scores
  std::optional<HierarchyEffect> hierarchy_effect{};
  std::map<std::string, double> seconds{};
  bool reached_time_limit = false;

  // Only the first of several runs has these. The table refers to the data set.
  ModelState model{};
  std::function<ResultTable()> split_table{};
};

// Returns the mean gain and the mean standard error, or nothing unless every run has an effect.
std::optional<HierarchyEffect> average_hierarchy_effects(std::span<const Run> runs);

// Sets the scores of `run` to the means over `folds`.
void merge_folds(std::span<const Run> folds, Run& run);

struct RunContext {
  TaskSignature task;
  const Dataset& data;
  const Config& config;
  std::string stage;  // names the run in progress reports
  bool first;
  Reporter& reporter;
  CheckpointSlot slot{};  // whose name those of this run's trainings start with
};

// Calls `train(i)` for each i below `count`. On a small graph they run side by side: a thread each is faster
// than sharing each short loop, and their memory is small. Ranks must take them in one order, and so does a
// job that is short of memory.
template <class Train>
void train_each(const Dataset& data, const Config& config, Index count, const Train& train) {
  constexpr Index kSmallGraph = 500'000;  // nodes and edge ends
  constexpr double kAmpleBytes = 2e9;     // the estimates are for one model at a time
  const bool is_free = *config.batch_nodes == 0 && ranks_of(config).count() == 1 && !config.memory.given() &&
                       memory_limit() >= kAmpleBytes;
  parallel_ranges(count, is_free && data.node_count() + data.graph.entries() <= kSmallGraph ? 1 : count,
                  [&](Index begin, Index end) {
                    for (Index i = begin; i < end; ++i) train(i);
                  });
}

// The stages of training with one seed, which the driver calls in this order. The constructor splits the
// data.
class Experiment {
 public:
  virtual ~Experiment() = default;

  // Builds the hierarchy, and trains and selects the model.
  virtual void train(Run& run) = 0;
  // Sets the validation and test scores.
  virtual void score(Run& run) = 0;
  // Is called only if there are scores to compare with.
  virtual void add_baselines(Run& run) = 0;
  // Completes `run.model` and `run.split_table`. It is called for the first seed only.
  virtual void finish(Run& run) = 0;
};

template <class Subclass>
std::unique_ptr<Experiment> make_experiment(const RunContext& context) {
  return std::make_unique<Subclass>(context);
}

class Predictor;
struct Query;

// One subcommand of 'hiergraph train'. api/tasks.cpp lists them.
struct Task {
  TaskSignature signature;
  std::unique_ptr<Experiment> (*make_experiment)(const RunContext&);
  std::unique_ptr<Predictor> (*make_predictor)(const Query&);
  // If set, returns the dataset as this task reads it, for training and for prediction.
  std::shared_ptr<const Dataset> (*prepare_dataset)(const std::shared_ptr<const Dataset>&,
                                                    Reporter&) = nullptr;
};

extern const Task kNodeTask, kLinkTask, kEdgeTask, kEmbeddingTask, kGraphTask;

// Runs the experiment of `task` for each seed of `config`, and times its stages.
std::vector<Run> run_experiments(const Task& task, const Dataset& data, Config config, Reporter& reporter);

}  // namespace hiergraph
