#pragma once

#include <span>
#include <vector>

#include "models/model_state.h"

// The numeric form of a dataset for point-in-time aggregation. A database has a table for each node set. A
// graph has one table of all nodes, and tables of edges that reference their endpoints.
namespace hiergraph {

// A foreign key, or a chain of two.
struct Reference {
  NodeId table = 0;
  std::vector<NodeId> rows{};  // for each referencing row, a row of `table` or kNone
  bool is_direct = true;
};

struct RowTable {
  std::vector<double> times{};  // negative infinity for a row without a time
  std::vector<NodeId> rows_by_time{};
  bool is_dated = false;  // whether any row had a time in training
  bool holds_labels = false;
  Matrix values{};                  // the encoded columns, the most informative first
  std::vector<float> value_mins{};  // of each column in training
  // Date columns are not among `values`, since they may record events after the row's time.
  std::vector<std::vector<double>> dates{};
  std::vector<Reference> references{};

  NodeId size() const { return static_cast<NodeId>(times.size()); }
  // Returns the rows whose times are in [begin_time, end_time], in time order.
  std::span<const NodeId> find_rows(double begin_time, double end_time) const;
};

// Labels that are input, each from the time at which it became known.
struct KnownLabels {
  std::vector<NodeId> nodes{};  // kNone for an entity that the dataset lacks
  std::vector<double> times{};
  Matrix targets{};
};

// The tables have the same columns and references for every dataset that one model is applied to.
struct RowTables {
  std::vector<RowTable> tables{};
  NodeId entity_table = 0;  // whose rows are predicted for

  const RowTable& get_entities() const { return tables[entity_table]; }
  // Returns the row that `row` of `table` references, or kNone if that was recorded later than `row`.
  NodeId find_earlier_parent(const RowTable& table, const Reference& reference, NodeId row) const {
    const NodeId parent = reference.rows[row];
    return parent != kNone && tables[reference.table].times[parent] <= table.times[row] ? parent : kNone;
  }
};

// Fits the encoders of `model` to the rows up to `end_time`. `entity` is any node of the predicted table.
void fit_row_encoders(ModelState& model, const Dataset& data, NodeId entity, double end_time,
                      Reporter& reporter);

// `labels` is null unless the model takes labels. Throws InputError if `data` lacks a table or a column.
RowTables encode_row_tables(const ModelState& model, const Dataset& data, const KnownLabels* labels);

// Returns the node of each row of the entity table, ascending.
std::vector<NodeId> list_entities(const ModelState& model, const Dataset& data);

// Returns the row of the entity `v` in its table, or kNone for kNone.
inline NodeId find_entity_row(const Dataset& data, NodeId v) {
  return v == kNone || !data.schema ? v : data.indices_in_set[v];
}

}  // namespace hiergraph
