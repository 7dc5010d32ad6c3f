#pragma once

#include <span>
#include <string>
#include <vector>

#include "dataset/schema/edge_table.h"
#include "dataset/schema/node_table.h"

// Columns of node types and of relations, and the node sets that they make.
namespace hiergraph {

// The distinct values of a column of types.
struct TypeValues {
  std::vector<std::string> names{""};  // sorted; the first is empty and stands for a missing value
  std::vector<NodeId> of_row{};        // indices into `names`

  TypeValues() = default;
  explicit TypeValues(const Cells& cells);

  Index get_type_count() const { return std::ssize(names) - 1; }
};

// Returns whether a column that no option names has at least two values, and few enough to be types.
bool holds_types(const Column& column, Index max_type_count);

// Returns the column of types in `raw.nodes`, or nullptr.
const Column* find_node_type_column(const RawData& raw, const NodeColumns& columns, const ReadConfig& config);

// Returns the column of a label table that holds node types, or nullptr. `name` is that of the node table's.
const Column* find_label_type_column(const Table& labels, const std::string& name, const ReadConfig& config);

// Returns the type of each of `node_count` nodes, from `types`, whose rows have the nodes `node_of_row`.
std::vector<NodeType> assign_node_types(const TypeValues& types, std::span<const NodeId> node_of_row,
                                        Index node_count);

// Sets the node sets of `data`, whose `sides` must be set. Returns false and leaves them unchanged if the
// types are not `is_required`, and are only an attribute within a side of a bipartite graph.
bool set_named_types(Dataset& data, const Table& table, std::span<const std::string> names,
                     std::vector<NodeType> node_types, bool is_required);

// Sets `NodeSet::rows`, from the feature columns in `data.features.table`, which it removes, and from
// `matrices`. Throws InputError if a matrix is of an unknown type or has the wrong row count.
void split_features_by_type(Dataset& data, std::vector<TypeMatrix> matrices);

}  // namespace hiergraph
