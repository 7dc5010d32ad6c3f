#include "tasks/dated/row_values.h"

#include <algorithm>
#include <ranges>

#include "core/parallel.h"
#include "models/trees/stored_matrices.h"

namespace hiergraph {
namespace {

// The rows of a selection. Its last column is unused, so that it is never empty.
enum SelectionField { kFeatureIndex, kIsIndicator, kIndicatedValue, kMinValue, kSelectionFieldCount };

bool is_date(const ColumnEncoding& column) { return column.type == ColumnType::kDate; }

FeatureEncoding remove_dates(FeatureEncoding encoding) {
  std::erase_if(encoding.columns, is_date);
  for (FeatureEncoding& type : encoding.types) type = remove_dates(type);
  return encoding;
}

struct ValueCandidate {
  double variance;
  std::array<float, kSelectionFieldCount> fields;
};

// `values` are the non-zero ones among `row_count`.
void add_value_candidates(Index feature, std::span<float> values, double row_count,
                          std::vector<ValueCandidate>& candidates) {
  constexpr double kMinModeFraction = 0.15;
  std::ranges::sort(values);
  double sum = 0, squared_sum = 0;
  std::span<float> mode;
  Index distinct_count = 0;
  for (const auto run : std::views::chunk_by(values, std::equal_to())) {
    sum += run[0] * static_cast<double>(run.size());
    squared_sum += run[0] * run[0] * static_cast<double>(run.size());
    if (run.size() > mode.size()) mode = run;
    ++distinct_count;
  }
  const auto index = static_cast<float>(feature);
  const double variance = (squared_sum - sum * sum / row_count) / row_count;
  if (!(variance > 1e-9)) return;
  // Standardized numbers all have the same rank, whatever their rounding errors.
  candidates.push_back({std::min(variance, 0.3), {index, 0, 0, std::min(values[0], 0.0F)}});
  const double fraction = static_cast<double>(mode.size()) / row_count;
  if (distinct_count > 2 && fraction >= kMinModeFraction && values[0] < 0)
    candidates.push_back({fraction * (1 - fraction), {index, 1, mode[0], 0}});
}

}  // namespace

Matrix select_row_values(const FeatureEncoding& encoding, const Dataset& sample, Index max_count) {
  const FeatureEncoding undated = remove_dates(encoding);
  std::vector<ValueCandidate> candidates;
  if (undated.width() > 0 && sample.node_count() > 0) {
    const FeatureMatrix features = undated.apply(sample, sequence(sample.node_count()), RowScaling::kAsRead);
    std::vector<std::vector<float>> columns(undated.width());
    for (NodeId row = 0; row < sample.node_count(); ++row)
      for_each_nonzero(features, row, [&](NodeId column, float value) { columns[column].push_back(value); });
    for (auto [feature, values] : std::views::enumerate(columns))
      add_value_candidates(feature, values, sample.node_count(), candidates);
  }
  std::ranges::stable_sort(candidates, std::greater(), &ValueCandidate::variance);
  Matrix selection(kSelectionFieldCount, std::min(std::ssize(candidates), max_count) + 1);
  for (Index c = 0; c + 1 < selection.columns(); ++c) {
    for (const auto [field, value] : std::views::enumerate(candidates[c].fields)) selection[field][c] = value;
  }
  return selection;
}

void set_row_values(const FeatureEncoding& encoding, const Matrix& selection, const Dataset& data,
                    std::span<const NodeId> rows, RowTable& table) {
  const FeatureEncoding undated = remove_dates(encoding);
  if (selection.rows() != kSelectionFieldCount || selection.columns() == 0)
    refuse("the model file is corrupt: it lacks the columns of a table; train the model again");
  const Index count = selection.columns() - 1;
  std::vector<NodeId> features(count);
  for (Index c = 0; c < count; ++c)
    features[c] = to_index(selection[kFeatureIndex][c], 0, undated.width(), "the columns of a table");
  const SparseMatrix columns_of = members_of(features, undated.width());
  table.value_mins.assign_range(selection.row(kMinValue).first(count));
  table.values = Matrix(std::ssize(rows), count);

  std::vector<ColumnEncoding> dates = encoding.columns;
  std::erase_if(dates, std::not_fn(is_date));
  table.dates.resize(dates.size());
  if (rows.empty()) return;
  for (auto [encoder, values] : std::views::zip(make_column_encoders(dates, data), table.dates)) {
    for (const NodeId v : rows) values.push_back(encoder.value(data.features.table_row[v]));
  }
  if (count == 0) return;
  const FeatureEncoder encode(undated, data, RowScaling::kAsRead);
  parallel_ranges(std::ssize(rows), 4096, [&](Index begin, Index end) {
    const FeatureMatrix block = encode(rows.subspan(begin, end - begin));
    for (NodeId i = 0; i < end - begin; ++i) {
      for_each_nonzero(block, i, [&](NodeId feature, float value) {
        for (const NodeId c : columns_of.indices_of(feature)) {
          table.values[begin + i][c] = selection[kIsIndicator][c] == 0
                                           ? value
                                           : static_cast<float>(value == selection[kIndicatedValue][c]);
        }
      });
    }
  });
}

}  // namespace hiergraph
