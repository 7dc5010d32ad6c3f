#include "tasks/tabular/table_trees.h"

#include <ranges>

#include "autograd/eager.h"
#include "core/parallel.h"
#include "models/trees/boosted_trees.h"
#include "preprocessing/split.h"
#include "tasks/tabular/table_ridge.h"

namespace hiergraph {
namespace {

constexpr const char* kMeanTarget = "targets.mean";

struct TreeColumns {
  TreeLayout layout;
  std::vector<NodeId> columns;  // of the table

  // The row's own columns take the place of the landmarks, so that they are sampled apart from the others.
  TreeColumns(const ModelState& model, std::span<const ColumnFlags> flags, ColumnFilter filter) {
    std::vector<NodeId> own, others;
    for (const auto [column, column_flags] : std::views::enumerate(flags)) {
      const bool is_score = (column_flags & kScoreColumn) != 0, is_own = (column_flags & kOwnColumn) != 0;
      const bool passes =
          (column_flags & filter.required) == filter.required && (column_flags & filter.excluded) == 0;
      if (passes || (is_score && is_own))
        (is_score ? columns : is_own ? own : others).push_back(static_cast<NodeId>(column));
    }
    layout.output_count = count_targets(model);
    layout.score_block_count = std::ssize(columns) / layout.output_count;
    layout.landmark_column_count = std::ssize(own);
    columns.append_range(others);
    columns.append_range(own);
    layout.column_count = std::ssize(columns);
  }

  // Returns the rows of all `parts`, one part after another.
  BoostingRows gather(std::initializer_list<const LabelledTable*> parts) const {
    Index row_count = 0;
    for (const LabelledTable* part : parts) row_count += part->targets.rows();
    BoostingRows result{{row_count, layout.column_count}, {row_count, layout.output_count}};
    Index offset = 0;
    for (const LabelledTable* part : parts) {
      gather_into(part->table.values, offset, result.features);
      for (Index row = 0; row < part->targets.rows(); ++row)
        std::ranges::copy(part->targets.row(row), result.targets[offset++]);
    }
    return result;
  }

  void gather_into(const Matrix& values, Index offset, Matrix& result) const {
    parallel_ranges(values.rows(), 1024, [&](Index begin, Index end) {
      for (Index row = begin; row < end; ++row)
        std::ranges::transform(columns, result[offset + row],
                               [&](NodeId column) { return values[row][column]; });
    });
  }
};

}  // namespace

ColumnFilter ColumnFilter::from_config(const Config& config) {
  return {0, static_cast<ColumnFlags>((config.is_flat() ? kHierarchyColumn : 0) |
                                      (*config.label_input == LabelInput::kNone ? kLabelColumn : 0))};
}

void fit_targets(ModelState& model, const SparseMatrix& labels) {
  TargetProjection::fit(model.coding.kind, labels, *model.config.seed, model.weights);
  const Matrix moments = nn::moments_of(get_target_projection(model).encode_labels(labels));
  model.weights[kMeanTarget] = select_rows(moments.view(), sequence(1));
}

Matrix center_targets(const ModelState& model, Matrix targets) {
  const std::span<const float> mean =
      nn::find_weights(model.weights, kMeanTarget, 1, count_targets(model)).row(0);
  for (Index row = 0; row < targets.rows(); ++row)
    std::ranges::transform(targets.row(row), mean, targets[row], std::minus());
  return targets;
}

Matrix train_table_trees(const ModelState& model, EnsembleMember& member, const TableTreeConfig& config,
                         const LabelledTable& training, const LabelledTable& validation) {
  const TreeColumns columns(model, training.table.flags, config.filter);
  BoostingConfig boosting{columns.layout, get_target_projection(model).get_loss(),
                          static_cast<std::uint64_t>(*member.config.seed), config.should_stop,
                          config.learner == TableLearner::kScreenedTrees};
  boosting.has_trees = config.learner < TableLearner::kRidge;
  std::vector<double> penalties{2, 0.002, 0.02, 0.3, 8};
  const auto fit = [&](BoostingRows rows, BoostingRows held_out) {
    if (config.learner >= TableLearner::kRidgeAndTrees) {
      const Index max_columns = config.learner == TableLearner::kNarrowRidge ? 16 : 768;
      RidgeFit ridge = fit_table_ridge(rows, held_out, penalties, max_columns, member.weights);
      penalties = {ridge.penalty};
      boosting.columns = std::move(ridge.stationary_columns);
      for (BoostingRows* part : {&rows, &held_out})
        write_ridge_scores(member.weights, columns.layout.output_count, part->features);
    }
    boosting.round_count = train_boosted_trees(rows, held_out, boosting, member.weights);
  };
  const bool can_validate = validation.targets.rows() >= kMinValidation;
  fit(columns.gather({&training}), can_validate ? columns.gather({&validation}) : columns.gather({}));
  Matrix outputs = apply_table_trees(model, member, config.filter, validation.table);
  if (config.learner != TableLearner::kTrees && can_validate && !config.should_stop()) {
    // A refit must not be cut short, since it replaces a complete model.
    boosting.should_stop = [] { return false; };
    fit(columns.gather({&training, &validation}), columns.gather({}));
  }
  return outputs;
}

Matrix apply_table_trees(const ModelState& model, const EnsembleMember& member, ColumnFilter filter,
                         const FeatureTable& table) {
  if (table.values.rows() == 0) return {0, model.coding.columns()};
  const TreeColumns columns(model, table.flags, filter);
  Matrix features(table.values.rows(), columns.layout.column_count);
  columns.gather_into(table.values, 0, features);
  write_ridge_scores(member.weights, columns.layout.output_count, features);
  return get_target_projection(model).decode_margins(
      predict_boosted_trees(member.weights, features, columns.layout));
}

}  // namespace hiergraph
