#pragma once

#include "tasks/edge/edge_rows.h"
#include "tasks/inference/predictor.h"

namespace hiergraph {

std::unique_ptr<Predictor> make_edge_predictor(const Query& query);

// Returns the columns `source` and `target` for these `rows` of `edges`.
ResultTable make_endpoint_table(const Dataset& data, const EdgeRows& edges, std::span<const NodeId> rows);

}  // namespace hiergraph
