#include "execution/data_footprint.h"

#include <algorithm>
#include <ranges>
#include <unordered_map>

namespace hiergraph {
namespace {

// The program itself, the slack of the allocator, and the margin at which the command enforces `--memory`.
constexpr double kProgramBytes = 48e6;

// Returns the mean of `measure(cell)` over the cells of evenly spaced nodes.
template <class Measure>
double compute_sample_mean(const Dataset& data, const Column& column, const Measure& measure) {
  constexpr Index kMaxSampledCells = 1 << 14, kMinSampleSize = 16, kMaxSampleSize = 512;
  const Index node_count = std::ssize(data.features.table_row);
  const Index sample_size = std::min(
      node_count,
      std::clamp(kMaxSampledCells / std::ssize(data.features.table.columns), kMinSampleSize, kMaxSampleSize));
  double mean = 0;
  for (Index i = 0; i < sample_size; ++i) {
    const NodeId row = data.features.table_row[i * node_count / sample_size];
    if (row != kNone)
      mean += static_cast<double>(measure(column.cells[row])) / static_cast<double>(sample_size);
  }
  return mean;
}

double estimate_table_bytes(const Dataset& data) {
  const double node_count = data.node_count();
  double bytes = 64 * node_count + kSparseEntryBytes * static_cast<double>(data.graph.entries());
  // A cell has its text, an offset and an encoded value.
  for (const Column& column : data.features.table.columns)
    bytes += node_count * (16 + std::max(8.0, compute_sample_mean(data, column, std::ranges::size)));
  if (const auto& arcs = data.edges().arcs)
    bytes += 24 * node_count + kSparseEntryBytes * static_cast<double>(arcs->entries());
  if (const auto* dense = std::get_if<Matrix>(&data.features.matrix))
    bytes += sizeof(float) * static_cast<double>(dense->view().size());
  if (const auto* sparse = std::get_if<SparseMatrix>(&data.features.matrix))
    bytes += kSparseEntryBytes * static_cast<double>(sparse->entries());
  for (const NodeSet& set : data.node_sets) bytes += set.rows ? estimate_table_bytes(*set.rows) : 0;
  if (const EdgeRecords& records = data.records; records.rows)
    bytes += estimate_table_bytes(*records.rows) + 4 * sizeof(NodeId) * static_cast<double>(records.size());
  return bytes;
}

// Means over the nodes.
struct EntryCounts {
  double entry_count = 0;  // of non-zero features
  double token_count = 0;
};

EntryCounts estimate_entry_counts(const FeatureEncoding& encoding, const Dataset& data) {
  double total_token_count = 0;
  const auto* sparse = std::get_if<SparseMatrix>(&data.features.matrix);
  // A dense matrix counts as sparse if at most half of it is non-zero. Most such matrices have far fewer.
  double entry_count = !encoding.wordlike  ? static_cast<double>(encoding.matrix_width)
                       : sparse != nullptr ? static_cast<double>(sparse->entries()) / data.node_count()
                                           : static_cast<double>(encoding.matrix_width) / 6;
  std::unordered_map<std::string_view, const Column*> column_by_name;
  for (const Column& column : data.features.table.columns) column_by_name.emplace(column.name, &column);
  for (const ColumnEncoding& column : encoding.columns) {
    const auto feature_count = static_cast<double>(column.width());
    const auto found = column_by_name.find(column.name);
    if (column.type != ColumnType::kText || found == column_by_name.end()) {
      entry_count +=
          column.type == ColumnType::kCategory || column.type == ColumnType::kText ? 1 : feature_count;
      continue;
    }
    const double token_count =
        static_cast<double>(data.features.tokens->tokenize(*found->second).rows.entries()) /
        data.node_count();
    total_token_count += token_count;
    entry_count += std::min(feature_count, token_count);
  }
  for (const auto& [set, type] : std::views::zip(data.node_sets, encoding.match_types(data))) {
    if (type == nullptr) continue;
    const double fraction = static_cast<double>(set.nodes.size()) / data.node_count();
    const EntryCounts counts = estimate_entry_counts(*type, *set.rows);
    entry_count += fraction * (1 + counts.entry_count);
    total_token_count += fraction * counts.token_count;
  }
  return {entry_count, total_token_count};
}

}  // namespace

double estimate_dataset_bytes(const Dataset& data) { return kProgramBytes + estimate_table_bytes(data); }

FeatureFootprint estimate_features(const FeatureEncoding& encoding, const Dataset& data) {
  FeatureFootprint footprint{.is_sparse = encoding.is_sparse()};
  const EntryCounts counts = estimate_entry_counts(encoding, data);
  footprint.token_bytes_per_node = sizeof(NodeId) * counts.token_count;
  footprint.bytes_per_node =
      footprint.is_sparse ? kSparseEntryBytes * counts.entry_count : row_bytes(encoding.width() + 1);
  return footprint;
}

}  // namespace hiergraph
