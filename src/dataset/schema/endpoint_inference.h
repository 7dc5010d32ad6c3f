#pragma once

#include <optional>
#include <span>

#include "dataset/schema/ids.h"
#include "table/table.h"

namespace hiergraph {

struct EndpointColumns {
  const Column *source = nullptr, *target = nullptr;
};

// Returns whether the numbers from `min` to `max` could be Unix times in one unit, or digits such as
// YYYYMMDDhhmmss.
bool is_timestamp_range(double min, double max);

// Returns whether a column of `named` has very few values and another of `columns` looks like ids, as in a
// table whose column "source" holds each row's provenance.
bool is_named_pair_doubtful(const Table& table, std::span<const Column* const> columns,
                            EndpointColumns named);

// Scores each pair of `candidates` by its names, its position and a sample of its values. Returns the best
// pair, or nullopt if it is implausible, another pair scores nearly as high or the table lists nodes. A
// column that `given` sets keeps its role; it is not among `candidates`.
std::optional<EndpointColumns> infer_endpoints(const Table& table, std::span<const Column* const> candidates,
                                               EndpointColumns given, const ListedIds& listed_ids);

}  // namespace hiergraph
