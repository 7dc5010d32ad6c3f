#include "tasks/node/search_experiment.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <utility>

#include "core/deadline.h"
#include "evaluation/diagnosis.h"

namespace hiergraph {

SearchExperiment::SearchExperiment(const RunContext& context, const Dataset& rows)
    : context_(context), config_(context.config), rows_(rows) {
  labels_.coding = TargetCoding::infer(rows_, visible_nodes(rows_, config_), config_, context.reporter);
  splits_ = make_splits(rows_, labels_.coding, config_, context.reporter);
  labels_.split = splits_[0];
}

RunContext SearchExperiment::make_search_context(const Dataset& data, const std::string& stage) const {
  return {context_.task, data, config_, stage, true, context_.reporter, context_.slot / stage};
}

void SearchExperiment::train(Run& run) {
  if (splits_.size() > 1) {
    cross_validate(run);
  } else {
    search_label_scales(context_.stage, run);
    held_out_ = {search_->get_evaluation().held_out_predictions};
  }
  const Split& split = splits_[0];
  run.split = {split.name, std::ssize(split.train), std::ssize(split.validation), std::ssize(split.test)};
}

void SearchExperiment::score(Run& run) {
  if (!context_.first) return;  // the search has set the scores
  const TargetCoding& coding = run.model.coding;
  diagnosis_ =
      diagnose_labels(context_.data, coding, coding.encode(rows_, config_).values, splits_, held_out_);
}

void SearchExperiment::add_baselines(Run& run) {
  if (splits_.size() == 1) search_->add_baselines(run);
}

// Positive, skewed labels are also learned on a log scale, and the scale that validates better is kept.
void SearchExperiment::search_label_scales(const std::string& stage, Run& run) {
  labels_.use_logarithm = false;
  search_ = make_search(labels_, stage);
  search_->train(run);
  if (!has_skewed_labels()) return;
  Run other{.seconds = run.seconds};
  labels_.use_logarithm = true;
  std::unique_ptr<LabelSearch> other_search = make_search(labels_, stage + " on a log scale");
  other_search->train(other);
  run.seconds = other.seconds;
  constexpr double kMaxRmseRatio = 1.5;
  const TargetCoding& log_coding = other.model.coding;
  labels_.use_logarithm =
      compute_error(other, *other_search, log_coding) < compute_error(run, *search_, log_coding) &&
      other.validation.at("rmse") < kMaxRmseRatio * run.validation.at("rmse");
  if (labels_.use_logarithm) {
    std::swap(run, other);
    std::swap(search_, other_search);
  }
  run.trials.append_range(other.trials);
}

void SearchExperiment::cross_validate(Run& run) {
  std::vector<Run> folds(splits_.size());
  for (const auto [index, split] : std::views::enumerate(splits_)) {
    labels_.split = hold_out_validation(rows_, labels_.coding, split.train, config_);
    labels_.split.test = split.test;
    search_label_scales(fmt::format("{}, fold {}", context_.stage, index + 1), folds[index]);
    held_out_.push_back(search_->get_evaluation().held_out_predictions);
    if (!*config_.no_baselines && !is_out_of_time(config_)) search_->add_baselines(folds[index]);
  }
  run = folds[0];
  if (context_.first) {
    std::vector<NodeId> labelled = splits_[0].train;
    labelled.append_range(splits_[0].test);
    labels_.split = hold_out_validation(rows_, labels_.coding, std::move(labelled), config_);
    search_label_scales(context_.stage + " on all labels", run = {});
  }
  merge_folds(folds, run);
  if (labels_.coding.kind != TargetKind::kNumber) return;
  // Each fold has standardized the numbers in its own way.
  for (const auto [fold, predictions] : std::views::zip(folds, held_out_)) {
    for (Index row = 0; row < predictions.rows(); ++row)
      predictions[row][0] =
          run.model.coding.encode_number(fold.model.coding.decode_prediction(predictions[row][0]));
  }
}

bool SearchExperiment::has_skewed_labels() const {
  constexpr double kMinSkewness = 2;
  if (labels_.coding.kind != TargetKind::kNumber || !labels_.split.can_validate() ||
      *config_.preset == Preset::kPaper)
    return false;
  const std::vector<double> values =
      select(labels_.coding.parse_numbers(get_training_rows(), config_), labels_.split.train);
  return std::ranges::min(values) >= 0 && compute_skewness(values) > kMinSkewness;
}

// On a heavy tail, a few rows decide the RMSE, so the relative error of all rows counts as much.
double SearchExperiment::compute_error(const Run& run, const LabelSearch& search,
                                       const TargetCoding& log_coding) const {
  const std::vector<double> labels =
      select(log_coding.parse_numbers(get_training_rows(), config_), labels_.split.validation);
  double log_error = 0;
  for (Index i = 0; i < std::ssize(labels); ++i) {
    const double prediction =
        run.model.coding.decode_prediction(search.get_evaluation().validation_predictions[i][0]);
    log_error += std::pow(log_coding.encode_number(prediction) - log_coding.encode_number(labels[i]), 2);
  }
  return run.validation.at("rmse") * std::sqrt(log_error);
}

}  // namespace hiergraph
