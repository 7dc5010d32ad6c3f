#pragma once

#include <string>
#include <vector>

#include "io/files.h"

namespace hiergraph {

struct ArchiveMember {
  File file;
  std::string error{};  // why `file.bytes` is unavailable, as for a link to a path outside the archive
  bool is_link_target = false;
};

// Returns the members of a zip or tar archive with their links resolved, or else `file` itself. Both are
// decompressed. Unlike `unpack`, it does not throw for a member that has an `error`.
std::vector<ArchiveMember> read_archive(File file);

}  // namespace hiergraph
