// DIMACS: comments "c ...", the problem line "p TYPE NODES EDGES", and edges "e U V" or arcs "a U V WEIGHT".

#include <charconv>

#include "io/formats/graph_tables.h"
#include "io/records.h"

namespace hiergraph {

RawData read_dimacs(const GraphFile& input) {
  const std::string& name = input.file.name;
  GraphTables tables(input);
  RecordReader reader(input.file.bytes, kWhitespace);
  Index node_count = -1, edge_count = 0;
  const auto parse_integer = [&](std::string_view field, Index min, Index max) {
    Index value = min - 1;
    if (std::from_chars(field.begin(), field.end(), value).ptr != field.end() || value < min || value > max)
      refuse("{}, line {}: {} is not an integer from {} to {}", name, reader.line(), quote(field), min, max);
    return value;
  };
  while (reader.next()) {
    const std::vector<std::string_view>& fields = reader.fields();
    if (fields[0] == "c" || fields[0] == "n") continue;  // "n" marks the terminals of a flow problem
    if (fields[0] == "p" && fields.size() == 4 && node_count < 0) {
      node_count = parse_integer(fields[2], 0, INT32_MAX);
      edge_count = parse_integer(fields[3], 0, INT32_MAX);
      continue;
    }
    if ((fields[0] != "a" && fields[0] != "e") || fields.size() < 3 || fields.size() > 4 || node_count < 0) {
      refuse(
          "{}, line {}: a DIMACS graph has a line 'p TYPE NODES EDGES', and then lines 'e U V' or 'a U V "
          "WEIGHT'",
          name, reader.line());
    }
    tables.add_edge(reader.line(), std::to_string(parse_integer(fields[1], 1, node_count)),
                    std::to_string(parse_integer(fields[2], 1, node_count)), fields[0] == "a");
    if (fields.size() == 4) tables.edges.set("weight", fields[3]);
  }
  // Some writers count or list an undirected edge twice.
  if (const Index rows = tables.edges.rows();
      rows != edge_count && 2 * rows != edge_count && rows != 2 * edge_count)
    refuse("{} declares {} and holds {}; it may be truncated", name, counted(edge_count, "edge"),
           with_commas(rows));
  check_declared_nodes(name, node_count, tables.edges.rows());
  for (Index id = 1; id <= node_count; ++id) tables.nodes.add_row(1, {std::to_string(id)});
  return tables.finish();
}

}  // namespace hiergraph
