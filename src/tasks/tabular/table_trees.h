#pragma once

#include <functional>

#include "models/model_state.h"
#include "models/trees/target_projection.h"
#include "tasks/tabular/feature_table.h"

// Boosted trees on some columns of a FeatureTable, as members of an ensemble and as baselines.
namespace hiergraph {

struct ColumnFilter {
  ColumnFlags required = 0, excluded = 0;

  // Returns the filter of a member with this `config`.
  static ColumnFilter from_config(const Config& config);
  bool operator==(const ColumnFilter&) const = default;
};

// Rows of a table, with a row of `targets` for each.
struct LabelledTable {
  FeatureTable table{};
  Matrix targets{};
};

// All but the first are for many aggregates of rows in time order. They are refitted
// with the validation rows, which are the most recent.
enum class TableLearner : std::uint8_t { kTrees, kScreenedTrees, kRidgeAndTrees, kRidge, kNarrowRidge };

struct TableTreeConfig {
  ColumnFilter filter;
  TableLearner learner;
  std::function<bool()> should_stop;
};

// Fits the projection and the mean of the targets to the training `labels`. `model.coding` must be set.
void fit_targets(ModelState& model, const SparseMatrix& labels);

inline TargetProjection get_target_projection(const ModelState& model) {
  return {model.coding.kind, model.coding.columns(), model.weights};
}

inline Index count_targets(const ModelState& model) {
  return TargetProjection::count_targets(model.coding.kind, model.coding.columns());
}

// Subtracts the mean target of the training labels.
Matrix center_targets(const ModelState& model, Matrix targets);

// Sets `member.weights`. Returns the outputs for `validation` from before any refit with it.
Matrix train_table_trees(const ModelState& model, EnsembleMember& member, const TableTreeConfig& config,
                         const LabelledTable& training, const LabelledTable& validation);

// Returns logits or standardized numbers for the rows of `table`.
Matrix apply_table_trees(const ModelState& model, const EnsembleMember& member, ColumnFilter filter,
                         const FeatureTable& table);

}  // namespace hiergraph
