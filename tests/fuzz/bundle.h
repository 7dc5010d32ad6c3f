#pragma once

#include <algorithm>
#include <string_view>
#include <vector>

#include "io/files.h"

namespace hiergraph::test {

// Several files in one input, without an archive's checksums: "\n@@@NAME\n" comes before each.
inline std::vector<File> unbundle(std::string_view bytes) {
  constexpr std::string_view kMark = "\n@@@";
  std::vector<File> files;
  for (std::size_t at = bytes.find(kMark); at != std::string_view::npos;) {
    const std::size_t name = at + kMark.size(),
                      start = std::min(bytes.find('\n', name), bytes.size() - 1) + 1;
    at = bytes.find(kMark, start);
    std::string own(bytes.substr(name, start - name - (start > name ? 1 : 0)));
    std::erase_if(own, [](char letter) { return letter < ' '; });
    if (!own.empty() && !own.ends_with('/'))
      files.push_back({own, std::string(bytes.substr(start, at - start))});
  }
  return files;
}

}  // namespace hiergraph::test
