#include "preprocessing/leakage.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <ranges>
#include <utility>

#include "core/accumulator.h"
#include "core/parallel.h"
#include "core/random.h"

namespace hiergraph {
namespace {

constexpr Index kMinPairs = 15, kMaxNodes = 20'000;
constexpr double kMaxError = 0.02;  // relative to the error of guessing

// Tests single features against the labels of a sample of nodes. Row i of every argument belongs to node i of
// that sample.
class LeakageDetector {
 public:
  LeakageDetector(TargetKind kind, SparseMatrix targets) : kind_(kind), targets_(std::move(targets)) {
    for (NodeId i = 1; i < targets_.rows(); ++i)
      chance_error_ += measure_distance(i - 1, i) / targets_.rows();
  }

  // Returns whether, sorted by `values`, nearly every node has the label of the node before it. NaN is a
  // value too, since a missing closing date tells who stayed, unless `skips_missing`.
  bool is_determined_by(std::vector<double> values, bool is_category, bool skips_missing) const {
    std::ranges::replace_if(values, [](double value) { return std::isnan(value); }, INFINITY);
    std::vector<NodeId> order = sequence(targets_.rows());
    std::ranges::stable_sort(order, {}, [&](NodeId i) { return values[i]; });
    double pair_count = 0, error = 0, step_count = 0;
    for (std::size_t i = 1; i < order.size(); ++i) {
      const bool is_tied = values[order[i - 1]] == values[order[i]];
      if (is_category && (!is_tied || (skips_missing && std::isinf(values[order[i]])))) continue;
      ++pair_count;
      (is_tied || kind_ == TargetKind::kNumber ? error : step_count) +=
          measure_distance(order[i - 1], order[i]);
    }
    error += std::max(
        0.0, step_count - static_cast<double>(targets_.columns - 1));  // each class must end somewhere
    return pair_count >= std::max<double>(kMinPairs, targets_.rows() / 2.0) &&
           chance_error_ * pair_count >= 5 && error <= kMaxError * chance_error_ * pair_count;
  }

  // Returns whether nearly every label has a column of `indicators` that is non-zero for just its nodes, as a
  // word or a one-hot column is.
  bool is_indicated_by(const SparseMatrix& indicators) const {
    if (kind_ == TargetKind::kNumber) return false;
    const SparseMatrix members = transpose(targets_);
    std::vector<Index> column_sizes(indicators.columns);
    for (const NodeId column : indicators.indices) ++column_sizes[column];
    std::vector<double> errors(members.rows());
    Accumulator overlaps(indicators.columns);
    for (NodeId label = 0; label < members.rows(); ++label) {
      overlaps.clear();
      for (const NodeId i : members.indices_of(label)) {
        for (const NodeId column : indicators.indices_of(i)) overlaps.add(column, 1);
      }
      const auto size = static_cast<double>(members.row_size(label));
      errors[label] = size;
      for (const NodeId column : overlaps.keys())
        errors[label] =
            std::min(errors[label], size + static_cast<double>(column_sizes[column]) - 2 * overlaps[column]);
    }
    // With one class a node, the absence of all other indicators identifies one class.
    const auto largest = std::ranges::max_element(errors);
    const bool skips_largest = kind_ == TargetKind::kClass;
    const double error = std::accumulate(errors.begin(), errors.end(), skips_largest ? -*largest : 0.0);
    const Index label_count =
        members.entries() - (skips_largest ? members.row_size(largest - errors.begin()) : 0);
    return label_count >= std::max<Index>(kMinPairs, 2 * members.rows()) &&
           error <= kMaxError * static_cast<double>(label_count);
  }

 private:
  double measure_distance(NodeId i, NodeId j) const {
    if (kind_ == TargetKind::kNumber) return std::pow(targets_.values_of(i)[0] - targets_.values_of(j)[0], 2);
    return std::ranges::equal(targets_.indices_of(i), targets_.indices_of(j)) ? 0 : 1;
  }

  TargetKind kind_;
  SparseMatrix targets_;
  double chance_error_ = 0;  // the mean distance between the labels of two random nodes
};

bool is_leaking(const LeakageDetector& detector, const ColumnEncoder& encoder, std::span<const NodeId> rows) {
  const ColumnEncoding& encoding = encoder.get_encoding();
  if (encoding.type == ColumnType::kText) {
    SparseMatrix words{.columns = encoding.width()};
    for (const NodeId row : rows) {
      encoder.encode(row, [&](Index word, float value) { words.add(word, value); });
      words.end_row();
    }
    return detector.is_indicated_by(words);
  }
  // In a full vocabulary, the missing value also stands for all rare categories.
  return detector.is_determined_by(
      {std::from_range, std::views::transform(rows, [&](NodeId row) { return encoder.value(row); })},
      encoding.type == ColumnType::kCategory, encoding.vocabulary.size() >= kMaxCategories);
}

// Returns the non-zero cells of all columns that hold only 0 and 1, which may be a one-hot encoding together.
SparseMatrix collect_indicators(std::span<const ColumnEncoder> encoders, std::span<const NodeId> rows) {
  SparseMatrix columns{.columns = std::ssize(rows)};
  for (const ColumnEncoder& encoder : encoders) {
    const auto is_flag = [&](NodeId row) { return encoder.value(row) == 0 || encoder.value(row) == 1; };
    if (encoder.get_encoding().type != ColumnType::kText && std::ranges::all_of(rows, is_flag)) {
      for (NodeId i = 0; i < std::ssize(rows); ++i) {
        if (encoder.value(rows[i]) == 1) columns.add(i, 1);
      }
    }
    columns.end_row();
  }
  return transpose(columns);
}

// Returns "fp" for "fp[0]", since options name a column of vectors and not its elements.
std::string_view strip_element_index(std::string_view name) {
  if (!name.ends_with(']')) return name;
  const std::size_t bracket = name.find_last_not_of("0123456789", name.size() - 2);
  return bracket != std::string_view::npos && name[bracket] == '[' ? name.substr(0, bracket) : name;
}

void report_matrix_leakage(const Dataset& data, const TargetCoding& coding, const SparseMatrix& targets,
                           std::span<const NodeId> nodes, Reporter& reporter) {
  constexpr Index kMaxRows = 1000;
  nodes = nodes.first(std::min(std::ssize(nodes), kMaxRows));
  SparseMatrix rows{.columns = column_count(data.features.matrix)};
  for (const NodeId v : nodes) {
    for_each_nonzero(data.features.matrix, data.features.matrix_row[v],
                     [&](NodeId column, float value) { rows.add(column, value); });
    rows.end_row();
    release_pages(data, {&v, 1});
  }
  const LeakageDetector detector(coding.kind, select_rows(targets, nodes));
  const SparseMatrix columns = transpose(rows);
  std::vector<char> leaks(columns.rows());
  parallel_for(columns.rows(), [&](Index c) {
    if (4 * columns.row_size(c) < rows.rows()) return;  // the test for indicators covers sparse columns
    std::vector<double> values(rows.rows());
    columns.for_each(c, [&](NodeId row, float value) { values[row] = value; });
    leaks[c] = static_cast<char>(detector.is_determined_by(std::move(values), false, false));
  });
  const auto column = std::ranges::find(leaks, 1);
  if (column == leaks.end() && !detector.is_indicated_by(rows)) return;
  reporter.notice(
      "{}: {} of the feature matrix alone gives the label away; remove it if it is not known before the "
      "label is",
      data.name,
      column == leaks.end() ? "a set of indicator columns"
                            : fmt::format("column {}", column - leaks.begin()));
}

}  // namespace

void notice_giveaways(const Dataset& data, const FeatureEncoding& encoding, const TargetCoding& coding,
                      const SparseMatrix& targets, std::span<const NodeId> nodes, Reporter& reporter) {
  if (!encoding.types.empty()) {
    for (const auto& [set, type, indices] :
         std::views::zip(data.node_sets, encoding.match_types(data), group_by_type(data, nodes))) {
      if (type != nullptr)
        notice_giveaways(*set.rows, *type, coding, select_rows(targets, set.nodes), indices, reporter);
    }
  }
  std::vector<NodeId> sample(nodes.begin(), nodes.end());
  std::erase_if(sample, [&](NodeId v) { return targets.row_size(v) == 0; });
  Random(0, "giveaways").shuffle(sample);
  sample.resize(std::min(std::ssize(sample), kMaxNodes));
  if (std::ssize(sample) <= kMinPairs) return;
  if (encoding.matrix_width > 0) report_matrix_leakage(data, coding, targets, sample, reporter);

  const LeakageDetector detector(coding.kind, select_rows(targets, sample));
  if (!encoding.types.empty() &&
      detector.is_determined_by({std::from_range, select(data.node_types, sample)}, true, false)) {
    reporter.notice(
        "{}: the node type alone gives the label away; if it is not known before the label is, pass its "
        "column to --ignore",
        data.features.table.name);
  }
  const std::vector<ColumnEncoder> encoders = make_column_encoders(encoding.columns, data);
  if (encoders.empty()) return;
  const std::vector<NodeId> rows = select(data.features.table_row, sample);
  bool has_leaking_column = false;
  for (const ColumnEncoder& encoder : encoders) {
    if (!is_leaking(detector, encoder, rows)) continue;
    has_leaking_column = true;
    reporter.notice(
        "{0}: the column {1} alone gives the label away; if it is not known before the label is, pass "
        "--ignore {2}",
        data.features.table.name, quote(encoder.get_encoding().name),
        quote(strip_element_index(encoder.get_encoding().name)));
  }
  if (has_leaking_column || !detector.is_indicated_by(collect_indicators(encoders, rows))) return;
  reporter.notice(
      "{}: a set of 0/1 columns gives the label away; if they are not known before the label is, pass them "
      "to --ignore",
      data.features.table.name);
}

}  // namespace hiergraph
