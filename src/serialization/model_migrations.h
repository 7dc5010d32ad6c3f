#pragma once

#include "core/json.h"

namespace hiergraph {

inline constexpr std::string_view kModelFormatName = "hiergraph model";

// The version of the model format that this build writes.
inline constexpr int kModelFormatVersion = 2;

// Rewrites `header`, the model.json of any released version, into the current version. The migrated model
// predicts as it did. Throws Json::exception if `header` is corrupt.
void migrate_model_header(Json& header);

}  // namespace hiergraph
