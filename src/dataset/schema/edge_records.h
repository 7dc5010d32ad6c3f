#pragma once

#include "dataset/schema/assemble.h"
#include "dataset/schema/edge_table.h"

// Reads the relations, features, labels and split of an edge table.
namespace hiergraph {

// Sets `data.relations` and `data.records` from the columns of `raw.edges` that have those roles, and takes
// their cells. The nodes of `edges` must be those of `data`, whose node types must be set.
void read_edge_records(RawData& raw, const ReadEdges& edges, const ReadConfig& config, Dataset& data);

}  // namespace hiergraph
