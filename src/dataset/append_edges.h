#pragma once

#include <memory>
#include <utility>
#include <vector>

#include "dataset/dataset.h"

namespace hiergraph {

struct AddedEdges {
  Dataset data;  // has ids and a record for each edge, but no graph
  // The endpoints of the rows that are not edges, in ascending order. They still become nodes.
  std::vector<std::pair<NodeId, Side>> non_edge_endpoints{};
};

// Throws InputError if edges cannot be added to `data`.
void check_appendable(const Dataset& data);

// Returns `data`, which must pass check_appendable(), with the edges of `batch`. Known nodes keep their
// indices, and new ones follow them, without features or labels. A row without a time gets the latest one.
// Throws InputError if the relation or the node types of a row are unknown or ambiguous.
std::shared_ptr<const Dataset> append_edges(const Dataset& data, const AddedEdges& batch);

}  // namespace hiergraph
