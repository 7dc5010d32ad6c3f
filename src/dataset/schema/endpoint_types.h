#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "dataset/schema/edge_columns.h"
#include "dataset/schema/type_columns.h"

// What an edge table states about the types of its endpoints. Where ids repeat between types, that identifies
// the nodes, and a node's key is its id, a zero byte and its type.
namespace hiergraph {

// The types of a source and a target, as indices into a sorted list of type names. 0 is no type.
using TypePair = std::array<NodeId, 2>;

// Returns the types with which `relation` starts and ends, as "author-paper" and "user__rates__movie" do, or
// zeros.
TypePair parse_relation_name(std::string_view relation, std::span<const std::string> type_names);

// Returns a table of ids and types, if `edges` has columns of endpoint types.
std::optional<Table> list_typed_endpoints(const Table& edges, const ReadConfig& config);

// Throws InputError if a column of endpoint types has a type that is unknown, or that the node table
// contradicts.
void check_endpoint_type_columns(const RawData& raw, const EdgeColumns& edge_columns,
                                 const NodeColumns& node_columns);

// Appends the type to each id in the edge, node and label tables. Throws InputError if a type is ambiguous.
void append_types_to_ids(RawData& raw, const EdgeColumns& edge_columns, const NodeColumns& node_columns,
                         const ReadConfig& config);

// Gives each node whose entry in `table_rows` is kNone the type that the other nodes at its end of its
// relations have, if there is only one.
void infer_missing_types(const Table& table, const ReadEdges& edges, std::span<const NodeId> table_rows,
                         std::span<NodeType> node_types);

}  // namespace hiergraph
