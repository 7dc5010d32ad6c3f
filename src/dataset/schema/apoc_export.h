#pragma once

#include "dataset/schema/assemble.h"

namespace hiergraph {

// Neo4j's APOC export writes nodes and relationships to one table, with the columns _id, _start and _end. If
// `raw.edges` is such a table, moves its node rows to a node table.
void separate_apoc_nodes(RawData& raw);

}  // namespace hiergraph
