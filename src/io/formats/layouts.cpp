#include "io/formats/layouts.h"

#include <charconv>
#include <utility>

#include "core/error.h"
#include "io/table_reader.h"

namespace hiergraph {

std::optional<File> take_text(Parts& parts, std::string_view ending) {
  std::optional<File> file = parts.take_ending(ending);
  if (file) decode_text(*(file = unpack_one(*std::move(file))), "");
  return file;
}

std::optional<Table> take_numbers(Parts& parts, std::string_view ending, Reporter& reporter) {
  const std::optional<File> file = take_text(parts, ending);
  if (!file) return std::nullopt;
  return read_table(file->name, file->bytes,
                    {.is_header = [](auto) { return false; }, .has_header = false, .keeps_blanks = true},
                    reporter);
}

std::vector<Index> whole_numbers(const Table& table, std::size_t column, Index low, Index high) {
  std::vector<Index> values(table.rows());
  if (table.rows() > 0 && column >= table.columns.size())
    refuse("{} needs {}", table.name, counted(static_cast<Index>(column) + 1, "column"));
  for (Index row = 0; row < table.rows(); ++row) {
    const std::string_view cell = table.columns[column].cells[row];
    const auto [end, error] = std::from_chars(cell.begin(), cell.end(), values[row]);
    if (error != std::errc() || end != cell.end() || values[row] < low || values[row] > high) {
      refuse(
          "{}, line {}: {} is not a whole number from {} to {}; the files do not belong together, or one is "
          "damaged",
          table.name, table.line(row), quote(cell), low, high);
    }
  }
  return values;
}

Column counting_column(std::string name, Index count, Index first) {
  return {std::move(name), Cells::generate(count, [&](Index i) { return std::to_string(first + i); })};
}

std::vector<std::string> append_columns(Table& table, Table more, const std::string& name) {
  if (more.rows() != table.rows()) {
    refuse("{} has {} where {} are needed; the files do not belong together, or one is cut off", more.name,
           counted(more.rows(), "row"), with_commas(table.rows()));
  }
  std::vector<std::string> names;
  for (Column& column : more.columns) {
    names.push_back(more.columns.size() == 1 ? name : name + std::to_string(names.size() + 1));
    table.columns.push_back({names.back(), std::move(column.cells)});
  }
  return names;
}

}  // namespace hiergraph
