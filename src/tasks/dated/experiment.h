#pragma once

#include "tasks/task.h"

// `train nodes` as of a point in time: a row is an entity and a time, and it sees only earlier rows.
namespace hiergraph {

// Returns whether `data` has dated labels, or is a database that was read with `--time`.
bool has_dated_queries(const Dataset& data, const Config& config);

// Returns the dated labels of `data`, or else the rows of its labelled table. It has no rows without labels.
DatedQueries find_labelled_queries(const Dataset& data);

std::unique_ptr<Experiment> make_dated_experiment(const RunContext& context);

}  // namespace hiergraph
