#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "hiergraph/arrow_abi.h"

namespace hiergraph {

enum class ArrowKind {
  kUnsupported,
  kNull,
  kBoolean,
  kInteger,
  kFloat,
  kDecimal,
  kString,  // or binary
  kUuid,
  kDate,
  kTimestamp,
  kTimeOfDay,
  kDuration,
  kList,
  kDictionary,
};

ArrowKind classify_arrow_type(const ArrowSchema& schema);

// Returns the type of the values within any dictionaries and lists.
const ArrowSchema& get_value_schema(const ArrowSchema& schema);

inline std::string get_field_name(const ArrowSchema& field) {
  return field.name != nullptr ? field.name : "";
}

// Returns a name for an unsupported type, such as "struct".
std::string get_arrow_type_name(const ArrowSchema& schema);

std::optional<std::string_view> find_arrow_metadata(const ArrowSchema& schema, std::string_view key);

}  // namespace hiergraph
