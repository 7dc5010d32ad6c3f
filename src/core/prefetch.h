#pragma once

#include "core/types.h"

namespace hiergraph {

inline constexpr Index kCacheLineBytes = 64;

// Starts loading the cache lines from `data` on, which need not all exist.
inline void prefetch(const void* data, Index lines) {
  for (Index line = 0; line < lines; ++line)
    __builtin_prefetch(static_cast<const char*>(data) + line * kCacheLineBytes);
}

}  // namespace hiergraph
