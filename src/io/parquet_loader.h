#pragma once

#include <string>

#include "io/parquet_plugin.h"

namespace hiergraph {

// Loads the plugin on the first call, so that other commands do not pay for Arrow's library. Throws
// InputError, naming `path` and what to install, if it cannot.
const ParquetPlugin& load_parquet_plugin(const std::string& path);

}  // namespace hiergraph
