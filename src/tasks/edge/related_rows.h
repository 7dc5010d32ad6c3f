#pragma once

#include <vector>

#include "dataset/pair_space.h"
#include "tasks/dated/history.h"
#include "tasks/tabular/feature_table.h"

namespace hiergraph {

// Statistics of the rows of a database's other tables that a foreign key joins to the endpoints of an edge,
// such as the tickets of a customer. For any other dataset there are none.
class RelatedRows {
 public:
  // `data` must outlive the object.
  RelatedRows(const ModelState& model, const Dataset& data);
  RelatedRows(const RelatedRows&) = delete;
  RelatedRows& operator=(const RelatedRows&) = delete;
  ~RelatedRows() = default;

  // Writes the count, the ages and the mean features of the rows before `time`, in logarithmic time.
  void write_row(Pair pair, double time, RowWriter& writer) const;

 private:
  void add_history(NodeType endpoint_type, NodeType row_type, const Matrix& features);

  const Dataset& data_;
  // Each has an element for each pair of an endpoint type and a table that is joined to it.
  RowTables tables_;
  std::vector<History> histories_;
  std::vector<NodeType> endpoint_types_;
};

}  // namespace hiergraph
