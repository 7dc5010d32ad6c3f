#pragma once

#include <string>
#include <vector>

#include "dataset/schema/assemble.h"
#include "io/loading/table_parts.h"
#include "io/parts.h"

namespace hiergraph {

// Loads the tables that options name, each of which is an in-memory input, a file, or a directory or archive
// of part files.
class TableLoader {
 public:
  TableLoader(const ReadConfig& config, SourceMap& source_map, Reporter& reporter)
      : config_(config), source_map_(source_map), reporter_(reporter) {}

  Table load_edge_table(const std::string& path);

  // `paths` are separated by newlines. Returns a table for each path, or for each part file if their columns
  // differ.
  std::vector<Table> load_node_tables(const std::string& paths);

  // Matches the columns of `tables` by name. Throws unless all have the first column of the first.
  Table concatenate(std::vector<Table> tables);

  std::vector<std::string> paths_read;

 private:
  std::vector<File> read_part_files(const std::string& path, bool is_edge_table = false);

  const ReadConfig& config_;
  SourceMap& source_map_;
  Reporter& reporter_;
};

}  // namespace hiergraph
