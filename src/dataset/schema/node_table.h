#pragma once

#include <string_view>
#include <unordered_set>
#include <vector>

#include "core/interner.h"
#include "dataset/schema/assemble.h"
#include "dataset/schema/split_columns.h"
#include "table/column_index.h"

namespace hiergraph {

// The columns of a node table that have a role.
struct NodeColumns {
  const Column *id = nullptr, *label = nullptr, *graph = nullptr, *group = nullptr, *side = nullptr,
               *time = nullptr, *type = nullptr;
  std::unordered_set<const Column*> ignored;
  SplitColumns split;

  NodeColumns(const Table& table, const ReadConfig& config);

  ColumnRole role_of(const Column& column) const;
};

// Settles an unsure header: the first row is one unless it starts with an id, or has a value that its column
// repeats.
void settle_node_header(Table& table, const Table& edges, Reporter& reporter);

// Returns the column of unique values that is named like an endpoint column of `edges`, if neither --id nor a
// conventional name gives the ids and the first column is not named like an endpoint. Otherwise nullptr.
const Column* find_endpoint_id_column(const Table& table, const Table& edges, const ReadConfig& config);

// Returns features without columns or rows, which have the options for encoding the columns of `table`.
// `categories` names the columns that the file format declares to be categorical.
NodeFeatures make_features(const Table& table, std::span<const std::string> categories,
                           const ReadConfig& config, ColumnNumbers numbers);

// Adds `column` to `features.table`, or else a column for each element of its vectors.
void add_feature_column(NodeFeatures& features, Column column);

// `row_of` gives each node's row in the table, or kNone.
std::vector<double> read_node_times(const Table& table, const Column& column, std::span<const NodeId> row_of,
                                    const ReadConfig& config);

// Returns a number for each node that is the same for equal cells. A node without a value has a number of its
// own.
std::vector<NodeId> read_split_groups(const Column& column, std::span<const NodeId> row_of);

// Reports that the columns of `table` with these `names` are not used, if there are any.
void warn_about_unused_names(const Table& table, std::span<const std::string_view> names,
                             std::string_view reason, Reporter& reporter);

// The table's nodes, then the others.
std::vector<NodeId> in_table_order(std::vector<NodeId> node_of, std::span<const NodeId> row_of);

// `node_of` gives each row's node.
LabelText read_labels(const Table& table, const Column& column, std::span<const NodeId> node_of,
                      NodeId nodes);

// The row of each of `count` nodes, or kNone. Refuses an id that comes twice. A row of no node is passed
// over.
std::vector<NodeId> unique_rows(const Table& table, const Column& ids, std::span<const NodeId> node_of,
                                Index count);

}  // namespace hiergraph
