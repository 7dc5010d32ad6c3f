#pragma once

#include <memory>
#include <string>

#include "dataset/dataset.h"

// The graphs of a multi-graph dataset.
namespace hiergraph {

// Returns a dataset without edges that has a row for each graph in `keys`.
Dataset make_graph_rows(std::string name, Strings keys);

// The graphs of `data`. Labels, a split and times that they lack come from their nodes, where those agree. If
// they do not, `strict` refuses.
std::shared_ptr<const Dataset> labelled_graphs(const Dataset& data, bool strict = false);

// Graphs x nodes. Data without a graph column is one graph.
SparseMatrix nodes_of_graphs(const Dataset& data);

}  // namespace hiergraph
