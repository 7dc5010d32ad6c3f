#pragma once

#include <fmt/core.h>

#include <stdexcept>
#include <utility>

#include "hiergraph/error.h"

namespace hiergraph {

// Refuses the user's input.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> message, Args&&... args) {
  throw InputError(fmt::format(message, std::forward<Args>(args)...));
}

// Checks a promise between parts of the program: a failure is our fault, not the user's.
inline void expect(bool holds, const char* what) {
  if (!holds) throw std::logic_error(fmt::format("internal error: {}", what));
}

}  // namespace hiergraph
