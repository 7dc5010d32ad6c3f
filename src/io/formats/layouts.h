#pragma once

#include <optional>

#include "io/formats/formats.h"
#include "io/parts.h"

// The layouts in which data sets are published. Each reader gives nothing if the files are not in its layout.
namespace hiergraph {

// Morris et al. (2020): NAME_A.txt, NAME_graph_indicator.txt and so on.
std::optional<RawData> read_tu(Parts& parts, Reporter& reporter);

// Hu et al. (2020): raw/edge.csv.gz, raw/num-node-list.csv.gz and so on.
std::optional<RawData> read_ogb(Parts& parts, Reporter& reporter);

// Sen et al. (2008): NAME.content and NAME.cites.
std::optional<RawData> read_linqs(Parts& parts, Reporter& reporter);

// What those readers share.
std::optional<File> take_text(Parts& parts, std::string_view ending);

// Numbers between commas, without a header.
std::optional<Table> take_numbers(Parts& parts, std::string_view ending, Reporter& reporter);

// Refuses anything but whole numbers from `low` to `high`.
std::vector<Index> whole_numbers(const Table& table, std::size_t column, Index low, Index high);

// first, first + 1, ...
Column counting_column(std::string name, Index count, Index first);

// Moves the columns of `more` to `table`, named NAME or NAME1, NAME2, ... Returns the names.
std::vector<std::string> append_columns(Table& table, Table more, const std::string& name);

}  // namespace hiergraph
