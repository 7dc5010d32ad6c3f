#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dataset/dataset.h"

namespace hiergraph {

// The `row_name` of `NodeSet::rows`.
inline constexpr std::string_view kTypedRowName = "node of this type";

// Returns whether every cell of `column` is empty.
bool is_blank(const Column& column);

// Returns the name of each node set.
std::vector<std::string> list_type_names(const Dataset& data);

// Returns whether ids repeat between named types, so that a node's key ends with the name of its type.
bool has_typed_keys(const Dataset& data);

// Returns the first of `values` that are not empty, quoted and joined by commas, for an error message.
std::string format_values(std::span<const std::string> values);

// Returns the ids of `EdgeRecords::rows`, which are the indices of the records.
Strings make_record_ids(Index record_count);

// Returns the name of the relation of the edges between two node types, where no column names it.
std::string make_relation_name(std::string_view source_type, std::string_view target_type);

}  // namespace hiergraph
