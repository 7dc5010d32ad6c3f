#pragma once

#include <string>
#include <string_view>

namespace hiergraph {

// Returns `text` in Unicode normalization form C. Invalid UTF-8 is returned unchanged.
std::string normalize_unicode(std::string_view text);

}  // namespace hiergraph
