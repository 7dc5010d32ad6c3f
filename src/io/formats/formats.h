#pragma once

#include "dataset/schema/assemble.h"
#include "io/files.h"

// Files that hold a whole graph. Each reader makes the tables that users could have written instead.
namespace hiergraph {

inline constexpr int kMaxNesting = 200;

struct GraphFile {
  File file;  // unpacked
  const ReadConfig& config;
  Reporter& reporter;
};

RawData read_xml_graph(GraphFile input);  // GraphML or GEXF
RawData read_matrix_market(GraphFile input);

// These read decoded text.
RawData read_gml(const GraphFile& input);
RawData read_pajek(const GraphFile& input);
RawData read_dimacs(const GraphFile& input);
RawData read_ucinet_dl(const GraphFile& input);

// Reads decoded text as an adjacency list, LGL or SIF. Returns nullopt unless its extension or its rows show
// that.
std::optional<RawData> read_neighbor_lists(const GraphFile& input);

// Returns the weight in a line that ends with a Python dictionary, as NetworkX writes them.
std::optional<std::string_view> find_dictionary_weight(std::string_view line);

// A Matrix Market file as features.
FeatureMatrix matrix_market_features(GraphFile input);

// A square matrix as edges between the ids 0, 1, ..., and any other as edges between two sides.
RawData read_adjacency_matrix(GraphFile input);

// Reads an adjacency or incidence matrix, with or without row and column names. Returns nullopt for any other
// table. Warns unless the rows and columns have the same names.
std::optional<RawData> read_adjacency_table(const Table& table, const ReadConfig& config, Reporter& reporter);

// Returns the node table of a matrix, which also lists the nodes that have no entry.
Table list_matrix_nodes(const std::string& name, const Strings& row_names, const Strings& column_names,
                        int sides);

// Adds the node attributes that describe a drawing to `raw.never_features`, unless an option names them.
// `has_gephi_keys` tells that the ids of GraphML's keys are their names, as Gephi writes them.
void exclude_drawing_attributes(RawData& raw, const GraphFile& input, bool has_gephi_keys = false);

// Does the same for a node table that starts with the columns Id and Label, as Gephi's CSV export does.
void exclude_gephi_columns(RawData& raw, const ReadConfig& config, Reporter& reporter);

// A few bytes can claim any number of nodes.
void check_declared_nodes(const std::string& name, Index nodes, Index edges);

}  // namespace hiergraph
