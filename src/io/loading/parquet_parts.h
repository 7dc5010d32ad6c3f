#pragma once

#include <vector>

#include "core/config.h"
#include "io/files.h"
#include "table/table.h"

namespace hiergraph {

bool has_parquet_file(const std::vector<File>& files);

// Reads the part files of one table, with their Hive partitions as columns. Omits the parts without rows, but
// returns at least one table. Throws InputError unless all files are Parquet.
std::vector<Table> read_parquet_parts(std::vector<File> files, const ReadConfig& config);

}  // namespace hiergraph
