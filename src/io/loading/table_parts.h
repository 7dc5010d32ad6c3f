#pragma once

#include <optional>
#include <string>
#include <vector>

#include "io/files.h"
#include "io/table_reader.h"

// Tables that are stored in several files.
namespace hiergraph {

// Maps the lines of a combined table, which are counted through all its files, back to those files.
class SourceMap {
 public:
  struct Source {
    std::string name;
    Index line_offset;  // line L of the file is line `line_offset + L` of the combined table
  };

  // Returns the name of the combined table.
  std::string add_table(std::vector<Source> sources);

  // Replaces each "TABLE, line L" in an error or warning by the file and its own line.
  std::string translate_message(std::string message) const;

 private:
  std::vector<std::pair<std::string, std::vector<Source>>> sources_;  // with the name of each table
};

// Concatenates decoded part files, each of which may repeat the header, and sets `hints.has_header` if they
// do. Returns nullopt, with `parts` unchanged, if their headers or delimiters differ or they are Hive
// partitions.
std::optional<File> concatenate_parts(std::vector<File>& parts, TableHints& hints, SourceMap& source_map);

// Adds a column for each directory "NAME=VALUE" that directly encloses the file of a table with a header.
void add_partition_columns(Table& table);

// Returns the rows of all `tables`, with their columns matched by name. Cells that a table lacks are blank.
Table concatenate_tables(const std::vector<Table>& tables, SourceMap& source_map);

// The same, but rows of different tables that agree in all `key_names` columns become one row. Throws if such
// rows have different values in a column, or if a key occurs twice in one table.
Table join_tables(const std::vector<Table>& tables, std::span<const std::string> key_names,
                  SourceMap& source_map);

}  // namespace hiergraph
