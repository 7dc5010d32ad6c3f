#pragma once

#include <string>

#include "hiergraph/error.h"

namespace hiergraph {

// Returns equivalent JSON with DEL and the C1 controls as \u escapes. A JSON serializer escapes only C0.
std::string escape_json_control_characters(std::string json);

}  // namespace hiergraph
