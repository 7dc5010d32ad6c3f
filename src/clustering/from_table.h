#pragma once

#include "clustering/hierarchy.h"
#include "core/reporter.h"
#include "dataset/dataset.h"

namespace hiergraph {

// The user's own hierarchy: a column of ids, and a column of group names for each level.
// A group is known by its whole path, so two departments may each have a "Team A". A node without a group at
// some level is alone there.
Hierarchy hierarchy_from_table(Table table, const Dataset& data, Reporter& reporter);

}  // namespace hiergraph
