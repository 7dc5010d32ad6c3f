#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "preprocessing/split.h"

namespace hiergraph {

// Some tables list each undirected edge in both directions. A row's label is then that of its reverse row, so
// all rows of a node pair must be in one part of the split and in one fold.
//
// If over a tenth of the `labelled` records have a reverse record, nearly always with an equal `get_label`,
// this returns for each record the index of its node pair. Otherwise the result is empty.
std::vector<NodeId> find_mirror_groups(std::span<const NodeId> sources, std::span<const NodeId> targets,
                                       std::span<const NodeId> labelled,
                                       const std::function<std::uint64_t(NodeId)>& get_label);

// Returns `split` with each record in the part of the first record of its group.
Split join_groups(const Split& split, std::span<const NodeId> groups);

}  // namespace hiergraph
