#pragma once

#include <string>

#include "dataset/schema/assemble.h"
#include "io/parts.h"

namespace hiergraph {

// DATA is a folder, an archive, a table of edges, a graph file, a database or example:NAME. `config` and
// `required` are equal unless `is_for_saved_model`.
Dataset read_dataset(const std::string& path, const ReadConfig& config, const ReadConfig& required,
                     Reporter& reporter, bool is_for_saved_model = false);

// Its tables, before they are joined.
RawData read_parts(Parts& parts, const ReadConfig& config, Reporter& reporter);

// A table of pairs. `--header` does not apply to it.
Table read_edge_table(const std::string& path, const ReadConfig& config, Reporter& reporter);

// A table with a row for each node, which may be compressed.
Table read_node_table(const std::string& path, const ReadConfig& config, Reporter& reporter);

}  // namespace hiergraph
