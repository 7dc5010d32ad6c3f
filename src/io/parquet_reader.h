#pragma once

#include <string>
#include <string_view>

#include "core/config.h"
#include "io/files.h"
#include "table/table.h"

namespace hiergraph {

bool has_parquet_name(const std::string& name);

// Returns whether `file` has the extension of Parquet, or starts and ends as Parquet does.
bool is_parquet(const File& file);

// Reads the file as a data frame. The columns that --ignore names are blank if their type is unsupported.
Table read_parquet(const File& file, const ReadConfig& config);

// Returns whether `bytes` are a Parquet file that hiergraph wrote.
bool is_parquet_output(std::string_view bytes);

}  // namespace hiergraph
