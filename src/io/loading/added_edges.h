#pragma once

#include <string>

#include "core/config.h"
#include "core/reporter.h"
#include "dataset/append_edges.h"

namespace hiergraph {

// Reads the edge table at `path` as further rows of the edge table of `graph`. A few rows are too little
// evidence, so the roles of the columns, the date order and the missing ids follow from `graph`. `config` is
// the one that `graph` was read with, overridden by `given`.
AddedEdges read_added_edges(const std::string& path, const Dataset& graph, ReadConfig config,
                            const ReadConfig& given, Reporter& reporter);

}  // namespace hiergraph
