#include "preprocessing/features.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <ranges>

#include "core/error.h"
#include "core/prefetch.h"
#include "core/sparse_rows.h"
#include "dataset/node_types.h"
#include "table/find_token.h"

namespace hiergraph {
namespace {

constexpr Index kMinWordColumns = 32;
constexpr Index kMaxDenseColumns = 64;  // of table features; wider ones are mostly one-hot zeros

// To a float's precision at this scale, so that the order of the rows in a sum leaves no trace.
double rounded(double value, double scale) {
  const int bits = std::numeric_limits<float>::digits - std::ilogb(scale);
  return std::ldexp(std::round(std::ldexp(value, bits)), -bits) + 0.0;  // and never -0
}

void fit_matrix(FeatureEncoding& encoding, const Dataset& data, std::span<const NodeId> nodes,
                Reporter& reporter) {
  constexpr Index kMinOutliersForSignal = 3;
  const NodeFeatures& features = data.features;
  const Index width = encoding.matrix_width = column_count(features.matrix);
  if (width == 0) return;
  MatrixStatistics statistics = measure_matrix(features, nodes);
  encoding.wordlike = width >= kMinWordColumns &&
                      2 * statistics.nonzero_count <= statistics.row_count * static_cast<double>(width);
  std::vector<MatrixColumnLimits>& limits = encoding.matrix_limits;
  limits.resize(encoding.wordlike ? 1 : width);
  if (!features.keeps_outliers)
    limits = encoding.wordlike ? std::vector{fit_count_limits(features, nodes)}
                               : fit_column_limits(features, nodes);
  for (Index c = 0; c < width && statistics.outlier_count == 0; ++c) {
    const ValueRange& range = limits[encoding.wordlike ? 0 : c].range;
    if (!range.contains(statistics.columns[c].min) || !range.contains(statistics.columns[c].max))
      statistics = measure_matrix(features, nodes, limits);
  }
  report_matrix_outliers(statistics, data, reporter);

  if (encoding.wordlike) {
    if (statistics.outlier_count < kMinOutliersForSignal) limits[0].outlier_magnitude = 0;
    double squared_sum = 0;
    for (const MatrixStatistics::ColumnSums& sums : statistics.columns) squared_sum += sums.squared_sum;
    const double typical = std::sqrt(squared_sum / std::max(statistics.nonzero_count, 1.0));
    encoding.word_scale = 1 / (typical > 1 ? rounded(typical, typical) : 1);
    return;
  }
  for (Index c = 0; c < width; ++c) {
    const MatrixStatistics::ColumnSums& sums = statistics.columns[c];
    const double count = std::max(statistics.row_count - static_cast<double>(sums.outlier_count), 1.0);
    const double mean = sums.sum / count, square = sums.squared_sum / count, variance = square - mean * mean;
    const double deviation = variance > 1e-12 * square ? std::sqrt(variance) : 1;
    encoding.matrix_columns.push_back({rounded(mean, deviation), rounded(deviation, deviation)});
    constexpr float kSignalMagnitude = 6;  // beyond the inliers of a normal distribution
    if (sums.outlier_count >= kMinOutliersForSignal) limits[c].outlier_magnitude = kSignalMagnitude;
  }
}

// Returns the logarithm of column `c` of the flows of `v`. The last two columns are total weights.
double get_log_flow(const FeatureEncoding& encoding, const Matrix& degrees, NodeId v, Index c) {
  return std::log1p(static_cast<float>(degrees[v][c] / (c < 2 ? 1 : encoding.flow_weight_scale)));
}

void prefetch_row(const FeatureMatrix& matrix, NodeId row) {
  constexpr Index kMostLines = 8;
  if (row == kNone) return;
  if (const auto* dense = std::get_if<Matrix>(&matrix))
    prefetch((*dense)[row], std::min(kMostLines, dense->view().stride() / kRowPadding));
  if (const auto* mapped = std::get_if<MappedMatrix>(&matrix)) {
    const Index bytes = mapped->columns * mapped->item_size;
    prefetch(mapped->data + row * bytes, std::min(kMostLines, bytes / kCacheLineBytes + 1));
  }
}

// Calls `emit(column, value)` in the order of the columns.
template <class Emit>
void encode_matrix_row(const FeatureEncoding& encoding, const FeatureMatrix& matrix, NodeId row,
                       RowScaling scaling, Emit emit) {
  if (row == kNone) return;
  const MatrixColumnLimits* limits = encoding.matrix_limits.data();
  if (encoding.wordlike) {
    const auto limit = [limits](double value) {
      return limits->range.contains(value) ? value : std::copysign(limits->outlier_magnitude, value);
    };
    double norm = 0;
    for_each_nonzero(matrix, row, [&](NodeId, double value) {
      norm += scaling == RowScaling::kSum ? std::abs(limit(value)) : limit(value) * limit(value);
    });
    double scale = scaling == RowScaling::kSum ? 1 / norm : 1 / std::sqrt(norm);
    if (scaling == RowScaling::kAsRead || norm == 0) scale = encoding.word_scale;
    for_each_nonzero(matrix, row, [&](NodeId column, double value) {
      emit(column, static_cast<float>(limit(value) * scale));
    });
    return;
  }
  const auto emit_standardized = [&, columns = encoding.matrix_columns.data()](Index column, double value) {
    const float standardized = columns[column](value);
    emit(column, limits[column].range.contains(value)
                     ? standardized
                     : std::copysign(limits[column].outlier_magnitude, standardized));
  };
  if (const auto* mapped = std::get_if<MappedMatrix>(&matrix))
    return mapped->for_each(row, emit_standardized);
  Index next = 0;
  const auto zeros_until = [&](Index end) {
    for (; next < end; ++next) emit(next, encoding.matrix_columns[next](0));
  };
  for_each_nonzero(matrix, row, [&](NodeId column, double value) {
    zeros_until(column);
    emit_standardized(next++, value);
  });
  zeros_until(encoding.matrix_width);
}

}  // namespace

void report_matrix_outliers(const MatrixStatistics& statistics, const Dataset& data, Reporter& reporter) {
  if (statistics.outlier_count == 0) return;
  reporter.notice(
      "{}: row {}, column {} of the feature matrix (from 0) is far from the other values, and is replaced "
      "({} in all); training with --keep-outliers keeps such values",
      data.name, statistics.first_outlier.first, statistics.first_outlier.second,
      counted(statistics.outlier_count, "value"));
}

FeatureEncoding FeatureEncoding::fit(const Dataset& data, std::span<const NodeId> nodes, Reporter& reporter) {
  FeatureEncoding encoding;
  fit_matrix(encoding, data, nodes, reporter);
  std::vector<NodeId> rows = select(data.features.table_row, nodes);
  std::erase(rows, kNone);
  for (const Column& column : data.features.table.columns) {
    if (data.row_name == kTypedRowName && is_blank(column)) continue;  // it belongs to other types
    if (auto fitted = fit_column(data.features, column, rows, reporter))
      encoding.columns.push_back(*std::move(fitted));
  }
  std::ranges::sort(encoding.columns, {},
                    [](const ColumnEncoding& column) { return canonical_name(column.name); });
  if (!data.has_named_types) return encoding;
  for (const auto& [set, indices] : std::views::zip(data.node_sets, group_by_type(data, nodes))) {
    if (set.nodes.empty() && set.name.empty()) continue;
    encoding.types.push_back(indices.empty() ? FeatureEncoding() : fit(*set.rows, indices, reporter));
    encoding.types.back().type_name = set.name;
  }
  return encoding;
}

void FeatureEncoding::add_flows(const Dataset& data, std::span<const NodeId> nodes) {
  constexpr double kBesideWords = 5;  // whose rows are about 1 long
  if (data.edges().is_directed()) flow_weight_scale = mean_weight(subgraph(data.graph, nodes));
  std::vector<double> values(nodes.size());
  const Matrix& degrees = data.edges().degrees;
  for (Index c = 0; c < degrees.columns(); ++c) {
    std::ranges::transform(nodes, values.begin(),
                           [&](NodeId v) { return get_log_flow(*this, degrees, v, c); });
    flows.emplace_back(Standardizer::fit(values)).deviation *= has_sparse_counts() ? kBesideWords : 1;
  }
}

Index FeatureEncoding::width() const {
  Index total = matrix_width + std::ssize(flows);
  for (const ColumnEncoding& column : columns) total += column.width();
  if (has_type_indicators()) {
    for (const FeatureEncoding& type : types) total += 1 + type.width();
  }
  return total;
}

Index FeatureEncoding::count_input_columns() const {
  Index count = matrix_width + std::ssize(columns);
  for (const FeatureEncoding& type : types) count += type.count_input_columns();
  return count;
}

bool FeatureEncoding::has_sparse_counts() const {
  return wordlike || std::ranges::any_of(types, &FeatureEncoding::wordlike);
}

std::vector<const FeatureEncoding*> FeatureEncoding::match_types(const Dataset& data) const {
  std::vector<const FeatureEncoding*> matches(data.node_sets.size());
  if (types.empty()) return matches;
  const auto format_names = [&] {
    return format_values(types | std::views::transform(&FeatureEncoding::type_name) |
                         std::ranges::to<std::vector>());
  };
  if (!data.has_named_types) {
    refuse("the model was trained on the node types {}, but {} has none; name their column with --node-type",
           format_names(), data.name);
  }
  for (const auto& [set, match] : std::views::zip(data.node_sets, matches)) {
    if (set.nodes.empty()) continue;
    const auto found = find_token(types, set.name, &FeatureEncoding::type_name);
    if (found != types.end()) match = &*found;
    if (match == nullptr && !set.name.empty()) {
      refuse(
          "{}: the node {} has the type {}, but the model was trained on {}; correct the type, or train "
          "again",
          data.features.table.name.empty() ? data.name : data.features.table.name,
          quote(data.id(set.nodes[0])), quote(set.name), format_names());
    }
  }
  return matches;
}

bool FeatureEncoding::is_sparse() const {
  Index dense_count = matrix_width, column_count = std::ssize(columns);  // the most that one node has
  for (const FeatureEncoding& type : types) {
    dense_count = std::max(dense_count, matrix_width + type.matrix_width);
    column_count = std::max(column_count, std::ssize(type.columns));
  }
  constexpr Index kMaxTypeBlocks =
      4;  // a dense product is faster than a sparse one up to this ratio of zeros
  return has_sparse_counts() ||
         width() - dense_count >
             std::max(
                 {kMaxDenseColumns, (types.empty() ? 1 : kMaxTypeBlocks) * dense_count, 4 * column_count});
}

FeatureMatrix FeatureEncoding::apply(const Dataset& data, std::span<const NodeId> nodes,
                                     RowScaling scaling) const {
  FeatureMatrix features = FeatureEncoder(*this, data, scaling)(nodes);
  release_pages(data, nodes);
  return features;
}

FeatureEncoder::FeatureEncoder(const FeatureEncoding& encoding, const Dataset& data, RowScaling scaling)
    : encoding_(encoding),
      data_(data),
      scaling_(scaling),
      flow_offset_(encoding.width() - std::ssize(encoding.flows)) {
  const Index width = column_count(data.features.matrix);
  if (encoding.matrix_width > 0 && width != encoding.matrix_width) {
    refuse("the model was trained on a feature matrix of {}, but {} has {}; give it with --features {}FILE",
           counted(encoding.matrix_width, "column"), data.name,
           width == 0 ? "none" : "one of " + with_commas(width),
           encoding.type_name.empty() ? "" : encoding.type_name + "=");
  }
  if (std::ssize(encoding.flows) > data.edges().degrees.columns())
    refuse("the model keeps the direction of edges, so {} must be read with --directed", data.name);
  columns_ = make_column_encoders(encoding.columns, data);
  const std::vector<const FeatureEncoding*> matches = encoding.match_types(data);
  if (!encoding.has_type_indicators()) return;
  std::vector<Index> offsets(encoding.types.size() + 1, flow_offset_);
  for (Index t = std::ssize(encoding.types) - 1; t >= 0; --t)
    offsets[t] = offsets[t + 1] - 1 - encoding.types[t].width();
  for (const auto& [set, type] : std::views::zip(data.node_sets, matches)) {
    type_encoders_.push_back(type == nullptr ? nullptr
                                             : std::make_shared<FeatureEncoder>(*type, *set.rows, scaling));
    type_offsets_.push_back(type == nullptr ? 0 : offsets[type - encoding.types.data()]);
  }
}

template <class Emit>
void FeatureEncoder::encode_inputs(NodeId v, Emit emit) const {
  const NodeFeatures& features = data_.features;
  Index first = encoding_.matrix_width;
  if (first > 0) encode_matrix_row(encoding_, features.matrix, features.matrix_row[v], scaling_, emit);
  for (std::size_t i = 0; i < columns_.size(); first += encoding_.columns[i++].width())
    columns_[i].encode(features.table_row[v],
                       [&](Index column, float value) { emit(first + column, value); });
}

template <class Emit>
void FeatureEncoder::encode(NodeId v, Emit emit) const {
  encode_inputs(v, emit);
  if (!type_encoders_.empty() && type_encoders_[data_.node_types[v]]) {
    const Index indicator = type_offsets_[data_.node_types[v]];
    emit(indicator, 1.0F);
    type_encoders_[data_.node_types[v]]->encode_inputs(
        data_.indices_in_set[v], [&](Index column, float value) { emit(indicator + 1 + column, value); });
  }
  for (Index c = 0; c < std::ssize(encoding_.flows); ++c)
    emit(flow_offset_ + c, encoding_.flows[c](get_log_flow(encoding_, data_.edges().degrees, v, c)));
}

FeatureMatrix FeatureEncoder::operator()(std::span<const NodeId> nodes) const {
  const Index width = encoding_.width();
  if (encoding_.is_sparse()) {
    return make_rows(std::ssize(nodes), width, [&](Index i, SparseMatrix& features) {
      encode(nodes[i], [&](Index column, float value) { features.add(column, value); });
    });
  }
  Matrix features(std::ssize(nodes), width);
  parallel_ranges(features.rows(), 256, [&](Index begin, Index end) {
    constexpr Index kAhead = 4;  // a batch's nodes lie all over the matrix
    const std::vector<NodeId> places =
        encoding_.matrix_width > 0 ? select(data_.features.matrix_row, nodes.subspan(begin, end - begin))
                                   : std::vector<NodeId>();
    for (Index i = begin; i < end; ++i) {
      if (i - begin + kAhead < std::ssize(places))
        prefetch_row(data_.features.matrix, places[i - begin + kAhead]);
      encode(nodes[i], [row = features[i]](Index column, float value) { row[column] = value; });
    }
  });
  return features;
}

SparseMatrix degree_features(const Graph& graph, bool with_triangles) {
  constexpr Index kRanges = 96, kShares = 12;
  constexpr double kExact = 12;  // about so many degrees have a range each; later ranges grow by a twelfth
  const std::vector<Index> triangles = with_triangles ? count_triangles(graph) : std::vector<Index>();
  SparseMatrix features{.columns = kRanges + (with_triangles ? kShares + 1 : 0)};
  for (NodeId v = 0; v < graph.rows(); ++v) {
    const Index degree = graph.row_size(v);
    const double range = degree <= kExact ? degree : kExact * (1 + std::log(degree / kExact)) + 0.5;
    features.add(std::min(kRanges - 1, static_cast<Index>(range)), 1);
    if (with_triangles && triangles[v] > 0)
      features.add(kRanges + 2 * kShares * triangles[v] / (degree * (degree - 1)), 1);
    features.end_row();
  }
  return features;
}

Matrix structural_features(const Graph& graph, std::span<const double> strengths,
                           std::span<const NodeId> nodes) {
  constexpr Index kExactDegrees = 8, kBuckets = 14;  // then one bucket for each doubling
  Matrix features(std::ssize(nodes), kBuckets + 2);
  parallel_ranges(features.rows(), 1024, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const Index degree = graph.row_size(nodes[i]);
      const Index doublings = std::bit_width(static_cast<std::uint64_t>(degree / kExactDegrees));
      features[i][degree < kExactDegrees ? degree : std::min(kBuckets - 1, kExactDegrees - 1 + doublings)] =
          1;
      double around = 0;
      for (const NodeId u : graph.indices_of(nodes[i])) around += strengths[u] / static_cast<double>(degree);
      features[i][kBuckets] = static_cast<float>(strengths[nodes[i]] / 2);
      features[i][kBuckets + 1] = static_cast<float>(around / 2);
    }
  });
  return features;
}

std::vector<double> log_strengths(const Graph& graph, double weight_unit) {
  std::vector<double> strengths = row_sums(graph);
  for (double& strength : strengths) strength = std::log1p(strength / weight_unit);
  return strengths;
}

}  // namespace hiergraph
