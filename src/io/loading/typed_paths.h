#pragma once

#include <string>
#include <vector>

#include "core/config.h"

// The files that belong to one node type.
namespace hiergraph {

struct TypedPath {
  std::string type;  // empty if the file is for all types
  std::string path;
};

// Parses the values of a repeated option, which are joined by newlines. Each is FILE or TYPE=FILE. A value
// that names an existing file, as a Hive partition "day=3/part-0.csv" does, is FILE.
std::vector<TypedPath> parse_typed_paths(const std::string& values, const ReadConfig& config);

// Returns TYPE for the name of a matrix file "features-TYPE.npy", and otherwise an empty string.
std::string get_matrix_type(const std::string& name);

}  // namespace hiergraph
