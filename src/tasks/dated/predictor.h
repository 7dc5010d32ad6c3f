#pragma once

#include "tasks/dated/query_features.h"
#include "tasks/inference/predictor.h"

namespace hiergraph {

// Returns whether `model`, which is from `train nodes`, predicts as of a point in time.
bool is_dated_model(const ModelState& model);

std::unique_ptr<Predictor> make_dated_predictor(const Query& query);

// Applies `--as-of` for any other model, by returning a snapshot of `data` before that time.
std::shared_ptr<const Dataset> hide_later_rows(const ModelState& model, std::shared_ptr<const Dataset> data,
                                               const Config& config);

// Returns the tables of `data` and, if `model` takes labels, of its own labels and those of `labelled`.
RowTables encode_query_tables(const ModelState& model, const Dataset& data, const DatedQueries& labelled,
                              const Config& config);

EntityTimes to_entity_times(const Dataset& data, const DatedQueries& queries);

// Returns the column `id` of these queries, and `time` if their table has one.
ResultTable make_query_table(const Dataset& rows, std::span<const NodeId> order);

}  // namespace hiergraph
