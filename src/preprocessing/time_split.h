#pragma once

#include <span>
#include <string_view>

#include "preprocessing/split.h"

namespace hiergraph {

// Splits the labelled nodes by `data.node_times`: the latest tenth of the dated ones is for test, and the
// tenth before it for validation. A given split takes precedence, and only its missing validation part goes
// by time.
Split split_by_time(const Dataset& data, const Config& config, Reporter& reporter);

// Warns if ties in the ascending `times` cross the start of one of the last two parts of `part_size` rows.
void report_tied_times(std::span<const double> times, Index part_size, std::string_view row_name,
                       Reporter& reporter);

}  // namespace hiergraph
