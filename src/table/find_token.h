#pragma once

#include <algorithm>
#include <functional>
#include <ranges>
#include <string_view>

#include "table/tokens.h"

namespace hiergraph {

// Returns an iterator to the element whose name is `token`. If there is none, it compares the names without
// regard to letter case and Unicode form.
template <std::ranges::forward_range Range, class Projection = std::identity>
auto find_token(const Range& elements, std::string_view token, Projection get_name = {}) {
  const auto exact = std::ranges::find(elements, token, get_name);
  if (exact != std::ranges::end(elements)) return exact;
  return std::ranges::find(elements, canonicalize_token(token, false), [&](const auto& element) {
    return canonicalize_token(std::invoke(get_name, element), false);
  });
}

}  // namespace hiergraph
