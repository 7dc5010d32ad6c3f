#pragma once

#include "io/formats/formats.h"
#include "io/loading/table_parts.h"

namespace hiergraph {

// Reads a table from prepare_edge_frame(), which may be an adjacency matrix.
RawData read_edge_frame(Table table, const ReadConfig& config, Reporter& reporter);

// Reads one graph file, or the part files of one edge table.
RawData read_edge_files(std::vector<File> files, const ReadConfig& config, SourceMap& source_map,
                        Reporter& reporter);

// Reads the part files of one table of pairs.
Table parse_edge_table(std::vector<File> files, const ReadConfig& config, SourceMap& source_map,
                       Reporter& reporter);

// Reads the part files of a table with rows for nodes or graphs. Returns one table, or one for each file if
// their columns differ.
std::vector<Table> parse_node_tables(std::vector<File> files, const ReadConfig& config, SourceMap& source_map,
                                     Reporter& reporter);

// The same for a table of a database, which always has a header.
std::vector<Table> parse_database_tables(std::vector<File> files, const ReadConfig& config,
                                         SourceMap& source_map, Reporter& reporter);

// Refuses the formats that only a data frame library reads, and shows the way.
void refuse_frame_formats(const std::string& name);

}  // namespace hiergraph
