// Matrix Market (Boisvert, Pozo and Remington, 1996), and other matrices as graphs.

#include <algorithm>
#include <cmath>
#include <utility>

#include "io/formats/feature_file.h"
#include "io/formats/graph_tables.h"
#include "io/formats/layouts.h"
#include "io/records.h"
#include "io/table_rows.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

struct MarketMatrix {
  Index rows = 0, columns = 0;
  Table entries;         // row and column from 1, and perhaps the value
  std::string symmetry;  // unless "general", one triangle stands for both

  explicit MarketMatrix(GraphFile& input) : entries{.name = input.file.name, .delimiter = kWhitespace} {
    decode_text(input.file, *input.config.encoding);
    RecordReader reader(input.file.bytes, kWhitespace);
    std::vector<std::string> banner;
    if (reader.next()) std::ranges::transform(reader.fields(), std::back_inserter(banner), lower_case);
    if (banner.size() < 5 || !banner[0].ends_with("%matrixmarket") ||
        (banner[2] != "coordinate" && banner[2] != "array"))
      refuse("{}, line 1: a Matrix Market file starts like '%%MatrixMarket matrix coordinate real general'",
             entries.name);
    if (banner[3] == "complex") refuse("{} holds complex numbers; save their magnitudes", entries.name);
    symmetry = banner[4];
    if (!std::ranges::contains(split("general|symmetric|skew-symmetric|hermitian", '|'), symmetry))
      refuse("{}, line {}: unknown symmetry {}", entries.name, reader.line(), quote(symmetry));
    const bool dense = banner[2] == "array";
    const std::vector<Index> sizes = read_sizes(reader, dense ? 2 : 3);
    std::tie(rows, columns) = std::pair(sizes[0], sizes[1]);
    if (symmetry != "general" && rows != columns)
      refuse("{} is not square, so it cannot be {}", entries.name, quote(symmetry));
    check_declared_nodes(entries.name, std::max(rows, columns), std::ssize(input.file.bytes) / 4);

    const Index size_line = reader.line();
    if (!dense) entries.columns = {{"source"}, {"target"}};
    while (reader.next() && starts_like_comment(reader.text())) {
    }
    if (banner[3] != "pattern" || (reader.line() > size_line && reader.fields().size() > 2))
      entries.columns.push_back({"weight"});
    read_rows(input.file.bytes, {.header = {}, .after_line = size_line, .numeric_start = true}, entries,
              input.reporter);
    const Index triangle = rows * (rows + (symmetry == "skew-symmetric" ? -1 : 1)) / 2;
    if (const Index declared = !dense                  ? sizes[2]
                               : symmetry == "general" ? rows * columns
                                                       : triangle;
        declared != entries.rows())
      refuse("{} declares {} and holds {}; it may be cut off", entries.name,
             counted(declared, "entry", "entries"), with_commas(entries.rows()));
    if (dense) place_values();
  }

  std::vector<Index> read_sizes(RecordReader& reader, std::size_t count) const {
    while (reader.next() && starts_like_comment(reader.text())) {
    }
    std::vector<Index> sizes;
    for (const std::string_view field : reader.fields()) {
      const double value = parse_number(field).value_or(-1);
      sizes.push_back(value >= 0 && value < 1e18 ? static_cast<Index>(value) : -1);
    }
    if (sizes.size() != count || std::ranges::min(sizes) < 0)
      refuse("{}, line {}: the numbers of rows, columns{} are expected here", entries.name, reader.line(),
             count == 3 ? " and entries" : "");
    return sizes;
  }

  // An array goes down its columns. Zeros are no entries.
  void place_values() {
    Table placed{entries.name, {{"source"}, {"target"}, {"weight"}}};
    const Index above = symmetry == "skew-symmetric" ? 1 : 0;
    for (Index column = 0, next = 0; next < entries.rows(); ++column) {
      for (Index row = symmetry == "general" ? 0 : column + above; row < rows; ++row, ++next) {
        if (parse_number(entries.columns[0].cells[next]) == 0.0) continue;
        placed.add_row(entries.line(next),
                       {std::to_string(row + 1), std::to_string(column + 1), entries.columns[0].cells[next]});
      }
    }
    entries = std::move(placed);
  }
};

RawData make_matrix_graph(Table entries, Index row_count, Index column_count, Index first_id,
                          const ReadConfig& config) {
  check_declared_nodes(entries.name, std::max(row_count, column_count), entries.rows());
  const auto make_ids = [&](Index count) {
    return Strings::generate(count, [&](Index i) { return std::to_string(first_id + i); });
  };
  RawData raw{.name = entries.name,
              .sides = config.sides.given()        ? *config.sides
                       : row_count == column_count ? 1
                                                   : 2};
  raw.nodes = raw.sides == 1
                  ? Table{entries.name, {counting_column("id", std::max(row_count, column_count), first_id)}}
                  : list_matrix_nodes(entries.name, make_ids(row_count), make_ids(column_count), raw.sides);
  raw.edges = std::move(entries);
  return raw;
}

// A dense array can also be a list of edges or a feature matrix. Those have few zeros, or only two columns.
bool is_incidence_matrix(const FeatureMatrix& matrix) {
  const Index rows = row_count(matrix), columns = column_count(matrix);
  Index nonzero_count = 0;
  bool is_binary = true;
  for (NodeId row = 0; row < rows; ++row) {
    for_each_nonzero(matrix, row, [&](NodeId /*column*/, float value) {
      ++nonzero_count;
      is_binary = is_binary && value == 1;
    });
  }
  return is_binary ? std::min(rows, columns) > 1 && rows + columns > 5
                   : std::min(rows, columns) > 3 && 4 * nonzero_count <= 3 * rows * columns;
}

}  // namespace

RawData read_matrix_market(GraphFile input) {
  MarketMatrix matrix(input);
  whole_numbers(matrix.entries, 0, 1, matrix.rows);
  whole_numbers(matrix.entries, 1, 1, matrix.columns);
  if (matrix.symmetry == "skew-symmetric" && matrix.entries.rows() > 0 && !input.config.ignores_weights()) {
    refuse(
        "{} is skew-symmetric, so each entry implies its negative, and an edge has only one sign; pass "
        "--weight none",
        matrix.entries.name);
  }
  if (matrix.symmetry != "general" && (*input.config.directed || *input.config.sides == 2))
    add_reverses(matrix.entries, sequence(matrix.entries.rows()));
  return make_matrix_graph(std::move(matrix.entries), matrix.rows, matrix.columns, 1, input.config);
}

FeatureMatrix matrix_market_features(GraphFile input) {
  const MarketMatrix matrix(input);
  const Table& table = matrix.entries;
  SparseEntries entries{whole_numbers(table, 0, 1, matrix.rows), whole_numbers(table, 1, 1, matrix.columns),
                        std::vector<float>(table.rows(), 1)};
  const Matrix values =
      table.columns.size() > 2
          ? matrix_of({table.name, {table.columns[2]}, table.header, table.delimiter, table.line_jumps})
          : Matrix();
  for (Index e = 0; e < table.rows(); ++e) {
    if (values.rows() > 0) entries.values[e] = values[e][0];
    const Index row = --entries.rows[e], column = --entries.columns[e];
    if (matrix.symmetry != "general" && row != column)
      entries.add(column, row, matrix.symmetry == "skew-symmetric" ? -entries.values[e] : entries.values[e]);
  }
  return entries.to_matrix(table.name, matrix.rows, matrix.columns);
}

RawData read_adjacency_matrix(GraphFile input) {
  Table entries{input.file.name, {{"source"}, {"target"}, {"weight"}}};
  const FeatureMatrix matrix = read_feature_matrix(std::move(input.file));
  const Index rows = row_count(matrix), columns = column_count(matrix);
  const bool is_declared_bipartite = *input.config.sides == 2 && std::min(rows, columns) > 3;
  if (std::holds_alternative<Matrix>(matrix) && rows != columns && !is_declared_bipartite &&
      !is_incidence_matrix(matrix))
    refuse(
        "{} is a dense array that is not square. If it is an incidence matrix, pass --sides 2 or save it "
        "with scipy.sparse.save_npz; otherwise save the edges as a table, and give features with --features",
        entries.name);
  for (NodeId row = 0; row < rows; ++row) {
    for_each_nonzero(matrix, row, [&](NodeId column, float value) {
      entries.add_row(entries.rows() + 1,
                      {std::to_string(row), std::to_string(column), fmt::to_string(value)});
    });
  }
  return make_matrix_graph(std::move(entries), rows, columns, 0, input.config);
}

}  // namespace hiergraph
