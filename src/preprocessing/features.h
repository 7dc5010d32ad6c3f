#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/config.h"
#include "core/reporter.h"
#include "dataset/dataset.h"
#include "preprocessing/column_encoding.h"
#include "preprocessing/matrix_statistics.h"

namespace hiergraph {

// Everything that turns a data set's columns and matrix into features. A model stores it.
struct FeatureEncoding {
  std::vector<ColumnEncoding> columns;
  Index matrix_width = 0;
  // A wide matrix that is mostly zeros, such as word counts, keeps them and is scaled as a whole or by row.
  // Any other is standardised by column.
  bool wordlike = false;
  double word_scale = 1;
  std::vector<Standardizer> matrix_columns;
  std::vector<MatrixColumnLimits> matrix_limits;  // for each column; one in all if `wordlike`
  std::vector<Standardizer> flows;                // of the logarithms of `EdgeSet::degrees`, or none
  double flow_weight_scale = 1;                   // divides the total weights among the flows
  // With named node types, an encoding for each, sorted by `type_name`. Its block of the features starts with
  // an indicator of the type, unless no node has any other feature.
  std::vector<FeatureEncoding> types;
  std::string type_name;  // only in an element of `types`; empty for the nodes without a type

  // Looks at the values of `nodes` only.
  static FeatureEncoding fit(const Dataset& data, std::span<const NodeId> nodes, Reporter& reporter);

  // Adds a directed graph's flows. They count all edges, so a task that holds edges out must do without.
  void add_flows(const Dataset& data, std::span<const NodeId> nodes);

  Index width() const;
  // Returns the number of table columns and matrix columns that are encoded, over all types.
  Index count_input_columns() const;
  // Returns whether the matrix, or that of any type, is `wordlike`.
  bool has_sparse_counts() const;
  bool has_type_indicators() const { return !types.empty() && count_input_columns() > 0; }

  // Returns, for each node set of `data`, its element of `types`, or nullptr if it has none or the set is
  // empty. Throws InputError if `data` has a type that is not among `types`, or no types at all.
  std::vector<const FeatureEncoding*> match_types(const Dataset& data) const;

  // Returns whether the features are a SparseMatrix, and not a Matrix.
  bool is_sparse() const;

  // Row i belongs to `nodes[i]`. Refuses data that lacks a column.
  FeatureMatrix apply(const Dataset& data, std::span<const NodeId> nodes, RowScaling scaling) const;
};

// Warns of the outliers that `statistics` counts, if there are any.
void report_matrix_outliers(const MatrixStatistics& statistics, const Dataset& data, Reporter& reporter);

// An encoding, ready for any nodes of one data set. Both must outlive it.
class FeatureEncoder {
 public:
  FeatureEncoder(const FeatureEncoding& encoding, const Dataset& data, RowScaling scaling);

  FeatureMatrix operator()(std::span<const NodeId> nodes) const;

 private:
  template <class Emit>
  void encode(NodeId v, Emit emit) const;
  // Encodes only the matrix and the table columns.
  template <class Emit>
  void encode_inputs(NodeId v, Emit emit) const;

  const FeatureEncoding& encoding_;
  const Dataset& data_;
  RowScaling scaling_;
  std::vector<ColumnEncoder> columns_;
  Index flow_offset_;
  // For each node set, if there are type indicators: its encoder or nullptr, and the index of its indicator.
  std::vector<std::shared_ptr<const FeatureEncoder>> type_encoders_;
  std::vector<Index> type_offsets_;
};

// For graphs without features: each node's degree, and that of its neighbours.
// `strengths` come from `log_strengths`.
Matrix structural_features(const Graph& graph, std::span<const double> strengths,
                           std::span<const NodeId> nodes);

// log(1 + the weight of its edges) for each node.
std::vector<double> log_strengths(const Graph& graph, double weight_unit = 1);

// The same purpose, for models without labels to tell what matters: a mark in one of many ranges of degree.
// It may add a mark for the share of a node's pairs of neighbours that are joined.
SparseMatrix degree_features(const Graph& graph, bool with_triangles);

}  // namespace hiergraph
