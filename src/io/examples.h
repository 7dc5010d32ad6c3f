#pragma once

#include <string_view>
#include <vector>

#include "io/files.h"

namespace hiergraph {

// The tables of a built-in data set, generated from a fixed seed.
std::vector<File> example_files(std::string_view name);

}  // namespace hiergraph
