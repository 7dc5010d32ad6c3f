#pragma once

#include <span>
#include <string>
#include <vector>

#include "core/interner.h"
#include "dataset/pair_space.h"
#include "hiergraph/result_table.h"
#include "preprocessing/split.h"

// The parts that result tables share.
namespace hiergraph {

// The column `id` (of graphs, `graph`) for these nodes; `side` where there are two; and `graph` where ids
// need it, or it is wanted and there is one.
ResultTable id_table(const Dataset& data, std::span<const NodeId> nodes, bool with_graph = false);

// The columns `source` and `target`, and their graphs where ids need them.
ResultTable pair_table(const Dataset& data, std::span<const Pair> pairs);

// Adds a column for each of `values`' columns, with the rows of `nodes`.
void add_columns(ResultTable& table, const Matrix& values, std::span<const NodeId> nodes,
                 const std::vector<std::string>& names);

// The column `split` or, for several splits, the `fold` that tests on each row.
ResultTable split_table(const Dataset& data, std::span<const Split> splits);

// Finds the nodes that `--for` lists. An id that two sides or several graphs share names all its nodes, and
// ID@GRAPH one.
class IdIndex {
 public:
  // `data` must outlive the index.
  explicit IdIndex(const Dataset& data);

  // Returns each node once. Throws InputError for an unknown id.
  std::vector<NodeId> find_nodes(const std::string& list) const;

 private:
  const Dataset& data_;
  Interner ids_;
  SparseMatrix nodes_of_;  // a row for each of `ids_`
};

inline std::vector<NodeId> find_ids(const Dataset& data, const std::string& list) {
  return IdIndex(data).find_nodes(list);
}

}  // namespace hiergraph
