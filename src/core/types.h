#pragma once

#include <cstdint>

namespace hiergraph {

using Index = std::int64_t;   // sizes and offsets
using NodeId = std::int32_t;  // a node, or a row or column of a sparse matrix

inline constexpr NodeId kNone = -1;

constexpr Index divide_up(Index count, Index step) { return (count + step - 1) / step; }

}  // namespace hiergraph
