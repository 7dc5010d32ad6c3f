#include "core/escape.h"

#include <fmt/core.h>
#include <utf8.h>

namespace hiergraph {
namespace {

// Returns the size in bytes of the DEL or C1 character at the start of `text`, or 0. The last of those bytes
// equals the code point.
std::size_t match_del_or_c1(std::string_view text) {
  if (text.starts_with('\x7F')) return 1;
  return text.size() > 1 && text[0] == '\xC2' && (static_cast<unsigned char>(text[1]) & 0xE0) == 0x80 ? 2 : 0;
}

}  // namespace

std::string escape_control_characters(std::string_view text, std::string_view allowed) {
  std::string result;
  const auto escape_prefix = [&](std::size_t size) {
    result += fmt::format("\\x{:02x}", static_cast<unsigned char>(text[size - 1]));
    text.remove_prefix(size);
  };
  while (!text.empty()) {
    const auto* invalid = utf8::find_invalid(text.begin(), text.end());
    while (text.begin() != invalid) {
      const bool is_c0 = static_cast<unsigned char>(text[0]) < ' ' && !allowed.contains(text[0]);
      if (const std::size_t size = is_c0 ? 1 : match_del_or_c1(text); size > 0) {
        escape_prefix(size);
      } else {
        result += text[0];
        text.remove_prefix(1);
      }
    }
    if (!text.empty()) escape_prefix(1);
  }
  return result;
}

std::string escape_json_control_characters(std::string json) {
  if (!json.contains('\x7F') && !json.contains('\xC2')) return json;
  std::string result;
  for (std::string_view rest = json; !rest.empty();) {
    if (const std::size_t size = match_del_or_c1(rest); size > 0) {
      result += fmt::format("\\u{:04x}", static_cast<unsigned char>(rest[size - 1]));
      rest.remove_prefix(size);
    } else {
      result += rest[0];
      rest.remove_prefix(1);
    }
  }
  return result;
}

}  // namespace hiergraph
