#pragma once

#include <optional>
#include <string_view>

namespace hiergraph {

// Returns the offset from UTC in seconds that `zone` has at `local_time`, or nothing if it is unknown or
// ambiguous. `zone` is an abbreviation such as "EST", an offset such as "GMT+2", or a name such as
// "Europe/Berlin".
std::optional<double> find_utc_offset(std::string_view zone, double local_time);

}  // namespace hiergraph
