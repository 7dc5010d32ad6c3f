#pragma once

#include <string>
#include <vector>

#include "io/parts.h"

namespace hiergraph {

// The files of one table of a database.
struct TableFiles {
  std::string name;
  std::vector<std::string> files;
  bool is_directory = false;
};

// Groups the files of a directory or archive into tables. A table is a file, files whose names differ only in
// a number, or a subdirectory of part files. It leaves out results of hiergraph, and the files that options
// name. `known_names` are those of the tables of a schema.
std::vector<TableFiles> list_table_files(const Parts& parts, const std::vector<std::string>& option_paths,
                                         std::span<const std::string> known_names);

// Returns the name of a file without its directory and extensions.
std::string get_table_name(const std::string& file_name);

}  // namespace hiergraph
