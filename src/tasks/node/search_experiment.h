#pragma once

#include <memory>
#include <string>
#include <vector>

#include "tasks/node/selection.h"

namespace hiergraph {

// The experiment of a task that predicts the labels of nodes or graphs by a LabelSearch. Without `--folds`,
// it is one search. With `--folds`, each fold has a search for its scores, and the saved model has one on all
// labels.
class SearchExperiment : public Experiment {
 public:
  void train(Run& run) override;
  void score(Run& run) override;
  void add_baselines(Run& run) override;

 protected:
  // `rows` has a node for each labelled item, and must outlive the experiment.
  SearchExperiment(const RunContext& context, const Dataset& rows);

  // Returns the dataset whose nodes `labels_.split` lists.
  virtual const Dataset& get_training_rows() const { return rows_; }
  virtual std::unique_ptr<LabelSearch> make_search(const TrialLabels& labels, const std::string& stage) = 0;

  RunContext make_search_context(const Dataset& data, const std::string& stage) const;

  const RunContext& context_;
  const Config& config_;
  std::vector<Split> splits_;
  TrialLabels labels_;  // of `search_`
  std::unique_ptr<LabelSearch> search_;
  std::string diagnosis_;

 private:
  void search_label_scales(const std::string& stage, Run& run);
  void cross_validate(Run& run);
  bool has_skewed_labels() const;
  double compute_error(const Run& run, const LabelSearch& search, const TargetCoding& log_coding) const;

  const Dataset& rows_;
  std::vector<Matrix> held_out_;  // the predictions for each of `splits_`
};

}  // namespace hiergraph
