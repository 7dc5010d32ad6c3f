#include "tasks/task.h"

#include <algorithm>
#include <ranges>

#include "core/deadline.h"
#include "core/random.h"
#include "evaluation/diagnosis.h"
#include "tasks/edge/edge_predictor.h"
#include "tasks/edge/edge_search.h"
#include "tasks/edge/mirrored_records.h"

namespace hiergraph {
namespace {

const Dataset& get_labelled_records(const Dataset& data) {
  if (!data.records.rows || data.records.rows->labels.of_node.empty()) {
    refuse("the edges of {} were read without labels; name a column of the edge table with --edge-label",
           data.name);
  }
  return *data.records.rows;
}

// With `--time`, the rows of one edge have one time, so neither is input to the other.
std::vector<NodeId> group_mirrored_records(const EdgeRecords& records, const TargetCoding& coding,
                                           const Config& config) {
  if (config.time.given()) return {};
  const Dataset& rows = *records.rows;
  const Targets targets = coding.encode(rows, config);
  std::vector<NodeId> labelled = sequence(records.size());
  std::erase_if(labelled, [&](NodeId e) { return !targets.known[e]; });
  return find_mirror_groups(records.sources, records.targets, labelled,
                            [&](NodeId e) { return derive_key(0, rows.labels[e]); });
}

// With `--folds`, each fold has a search for its scores, and the saved model has one on all labels.
class EdgeExperiment : public Experiment {
 public:
  explicit EdgeExperiment(const RunContext& context)
      : context_(context),
        config_(context.config),
        rows_(get_labelled_records(context.data)),
        coding_(TargetCoding::infer(rows_, visible_nodes(rows_, config_), config_, context.reporter)),
        mirror_groups_(group_mirrored_records(context.data.records, coding_, config_)),
        splits_(make_splits(rows_, coding_, config_, context.reporter)) {
    for (Split& split : splits_) {
      Split joined = join_groups(split, mirror_groups_);
      if (uses_given_split(rows_, config_) && joined.test != split.test) {
        refuse(
            "{}: the edges are listed in both directions with one label, but the split separates the two "
            "rows of "
            "an edge, so a test label would be input; give both rows one split, or pass --ignore split",
            rows_.labels.source);
      }
      split = std::move(joined);
    }
    final_split_ = splits_[0];
    if (splits_.size() > 1) {
      final_split_.train.append_range(final_split_.test);
      final_split_ = split_training_rows(final_split_.train);
    }
    coding_.fit_scale(rows_, final_split_.train, config_);
    labels_ = coding_.encode(rows_, config_).values;
  }

  void train(Run& run) override {
    if (splits_.size() > 1) {
      cross_validate(run);
    } else {
      run_search(final_split_, context_.stage, run);
      held_out_ = {search_->get_held_out_predictions()};
    }
    const Split& split = splits_[0];
    run.split = {split.name, std::ssize(split.train), std::ssize(split.validation), std::ssize(split.test)};
  }

  void score(Run& /*run*/) override {}  // the search has set the scores

  void add_baselines(Run& run) override {
    if (splits_.size() == 1) search_->add_baselines(run);
  }

  void finish(Run& run) override {
    run.model = search_->finish();
    run.model.diagnosis = diagnose_labels(context_.data, coding_, labels_, splits_, held_out_);
    run.split_table = [&data = context_.data, splits = splits_] {
      const EdgeRecords& records = data.records;
      ResultTable table =
          make_endpoint_table(data, {records.sources, records.targets}, records.rows->output_order);
      table.columns.push_back(std::move(split_table(*records.rows, splits).columns.back()));
      return table;
    };
  }

 private:
  Split split_training_rows(const std::vector<NodeId>& rows) const {
    return join_groups(hold_out_validation(rows_, coding_, rows, config_), mirror_groups_);
  }

  void run_search(const Split& split, const std::string& stage, Run& run) {
    search_.emplace(
        RunContext{context_.task, context_.data, config_, stage, true, context_.reporter, context_.slot},
        coding_, split);
    search_->train(run);
  }

  void cross_validate(Run& run) {
    std::vector<Run> folds(splits_.size());
    for (const auto [index, fold] : std::views::enumerate(splits_)) {
      Split split = split_training_rows(fold.train);
      split.test = fold.test;
      run_search(split, fmt::format("{}, fold {}", context_.stage, index + 1), folds[index]);
      held_out_.push_back(search_->get_held_out_predictions());
      if (!*config_.no_baselines && !is_out_of_time(config_)) search_->add_baselines(folds[index]);
    }
    run = folds[0];
    if (context_.first) run_search(final_split_, context_.stage + " on all labels", run = {});
    merge_folds(folds, run);
  }

  const RunContext& context_;
  const Config& config_;
  const Dataset& rows_;
  TargetCoding coding_;
  std::vector<NodeId> mirror_groups_;
  std::vector<Split> splits_;
  Split final_split_;  // of the saved model
  SparseMatrix labels_;
  std::optional<EdgeSearch> search_;
  std::vector<Matrix> held_out_;  // the predictions for each of `splits_`
};

}  // namespace

const Task kEdgeTask{{"edges", NetworkKind::kHcgnn, RowKind::kEdges, true},
                     make_experiment<EdgeExperiment>,
                     make_edge_predictor};

}  // namespace hiergraph
