#pragma once

#include <string>

#include "tasks/tables.h"

namespace hiergraph {

// A result table whose rows are found by id: that of their node or graph or, for edges, of their source.
class IndexedTable {
 public:
  explicit IndexedTable(ResultTable table);

  const ResultTable& get_table() const { return table_; }

  // Returns the rows of the ids that `--for` lists, in the order of `list`.
  ResultTable select_rows(const std::string& list) const;

 private:
  ResultTable table_;
  IdIndex ids_;
  SparseMatrix rows_of_node_;
};

}  // namespace hiergraph
