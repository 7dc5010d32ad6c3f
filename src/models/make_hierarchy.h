#pragma once

#include "clustering/hierarchy.h"
#include "core/config.h"
#include "core/reporter.h"
#include "dataset/dataset.h"

namespace hiergraph {

// The hierarchy that the options ask for, over `graph`, which has the nodes of `data`. A learned one
// also follows the training `labels`, which have a row for each node or no rows. If `visible_records` is set,
// only those edge records give signs.
Hierarchy make_hierarchy(const Dataset& data, const Graph& graph, const Config& config, Reporter& reporter,
                         const SparseMatrix& labels = {},
                         const std::vector<NodeId>* visible_records = nullptr);

// Communities to cut batches from, where a model's own hierarchy is missing, cut short or may not follow the
// edges. Otherwise no levels.
Hierarchy communities_for_batches(const Graph& graph, const Hierarchy& hierarchy, const Config& config);

// Of the top level; 0 if there is none.
double top_modularity(const Graph& graph, const Hierarchy& hierarchy);

// Each node's group at each level, where a graph whose hierarchy has ended keeps its top groups.
std::vector<Partition> complete_levels(const Hierarchy& hierarchy);

}  // namespace hiergraph
