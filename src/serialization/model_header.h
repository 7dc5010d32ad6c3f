#pragma once

#include "core/json.h"
#include "models/model_state.h"

// Converts a model to and from its model.json. docs/model-file.md describes the keys.
namespace hiergraph {

// Returns everything but the arrays, ids and summaries, which are members of their own in the archive.
Json write_model_header(const ModelState& model);

// `header` must have the current version. Throws Json::exception or std::invalid_argument if a key is missing
// or unknown, or a value has the wrong type.
ModelState read_model_header(const Json& header, const TaskSignature& task);

}  // namespace hiergraph
