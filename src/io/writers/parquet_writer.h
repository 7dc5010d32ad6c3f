#pragma once

#include <string>

#include "hiergraph/result_table.h"
#include "io/writers/output_file.h"

namespace hiergraph {

// `path` names `file` in messages.
void write_parquet(const ResultTable& table, const std::string& path, OutputFile& file);

}  // namespace hiergraph
