#pragma once

#include "core/reporter.h"
#include "dataset/dataset.h"

// Reads tables of id and time, which hold dated labels or ask for predictions.
namespace hiergraph {

// Returns the column that `--time` names, or else one named like a time, or nullptr.
const Column* find_query_time_column(const Table& table, const ReadConfig& config);

// An id that is not among `entities` gives the node kNone. Without a time column, each query is at the time
// of its entity's row. The queries are sorted by time, id and label.
DatedQueries read_dated_queries(const Table& table, const Dataset& data, std::span<const NodeId> entities,
                                const ReadConfig& config, bool requires_labels, Reporter& reporter);

// Makes `table` the labels of `data`, in place of any label column.
void set_dated_labels(Dataset& data, const Table& table, std::span<const NodeId> entities,
                      const ReadConfig& config, Reporter& reporter);

// Returns a query for each of `nodes`, with its label and split, at the time of its row.
DatedQueries list_rows_as_queries(const Dataset& data, std::span<const NodeId> nodes);

// Returns whether the times of `data` are seconds since 1970.
bool has_date_times(const Dataset& data);

// Returns the value of `--as-of`, which is a date or a number like the times of `data`.
double parse_query_time(const std::string& text, const Dataset& data, DateOrder order);

// Throws InputError if `times`, which were read from `column`, are on another scale than the times of `data`.
void check_time_scale(const Table& table, const Column& column, std::span<const double> times,
                      const Dataset& data);

// Returns the value of `--label-horizon`: the seconds of a duration such as "30d", or a plain number.
double parse_duration(std::string_view text, const Dataset& data);

}  // namespace hiergraph
