#pragma once

#include <string>
#include <vector>

#include "dataset/schema/edge_table.h"

namespace hiergraph {

// Joins tables to the nodes of an edge table by id, and adds the nodes that are new.
class NodeJoiner {
 public:
  // Takes `edges.keys` until return_keys(), and keeps `edges.sides` and `edges.shared_ids` up to date.
  NodeJoiner(ReadEdges& edges, std::string edges_name, const ReadConfig& config, Reporter& reporter);

  // Returns the node of each row, or kNone where the id is missing. Rewrites ids such as "7.0" in `table`.
  // Throws InputError if the table has almost no id in common with the edges.
  std::vector<NodeId> join_table(Table& table, const Column& ids, const Column* side_column);

  Interner& keys() { return keys_; }
  void return_keys();

 private:
  void normalize_integer_ids(Table& table, const Column& ids) const;
  NodeId add_node(const Table& table, const Column& ids, Index row, Side side);
  void separate_target_keys();

  ReadEdges& edges_;
  std::string edges_name_;
  const ReadConfig& config_;
  Reporter& reporter_;
  Interner keys_;
};

}  // namespace hiergraph
