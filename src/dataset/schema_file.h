#pragma once

#include <string>
#include <string_view>

#include "dataset/database_schema.h"

// The JSON form of a database's schema, which `--schema` reads and a model stores.
namespace hiergraph {

// Returns whether the value of `--schema` is the JSON itself, as opposed to the path of a file.
inline bool is_inline_schema(std::string_view value) { return value.starts_with('{'); }

// `source` names the text in messages. Throws InputError unless `text` is a valid schema.
SchemaOverrides parse_schema(std::string_view text, const std::string& source);

// Returns JSON that fixes all of `schema`. A negative `indent` gives one line.
std::string format_schema(const DatabaseSchema& schema, int indent = -1);

}  // namespace hiergraph
