#pragma once

#include <span>
#include <string>
#include <utility>
#include <vector>

#include "table/cells.h"

namespace hiergraph {

struct Column {
  std::string name;
  Cells cells{};
  bool declared_text = false;  // by the file
};

// What a reader could tell about the first row.
enum class Header {
  kPresent,
  kAbsent,
  kUnsure,  // it is among the rows for now
};

// Columns of equal length, with what is needed to locate a cell in a message.
struct Table {
  std::string name{};
  std::vector<Column> columns{};
  Header header = Header::kPresent;
  char delimiter = ',';
  std::vector<std::pair<Index, Index>> line_jumps{};  // (row, line) wherever lines do not follow one another

  Index rows() const { return columns.empty() ? 0 : columns[0].cells.size(); }
  Index line(Index row) const;
  std::vector<std::string> get_column_names() const;

  // Returns the cells of `column`, which must be one of `columns`, for modification.
  Cells& get_cells(const Column& column) { return columns[&column - columns.data()].cells; }

  // Records that `row`, which follows all rows recorded so far, is on the line `number`.
  void set_line(Index row, Index number);

  // Appends `cells` to the first columns.
  void add_row(Index line_number, std::initializer_list<std::string_view> cells);

  // Returns these rows, with their line numbers.
  Table select_rows(std::span<const NodeId> rows) const;

  // "nodes.csv, line 7, column 'age'"
  std::string where(Index row, const Column& column) const;

  // The first column with one of these canonical names, the earlier names first; or null.
  const Column* find(std::span<const std::string_view> names) const;

  // The column that an option names, exactly, in any letter case or by number from 1; or null.
  const Column* find(std::string_view reference) const;

  // The same, but refuses a reference to no column.
  const Column& require(std::string_view reference, std::string_view flag) const;

  void promote_first_row_to_header();
};

// Lower case, without punctuation or an export's marks: "~From", "#Node_ID" and "age:int" give "from",
// "nodeid" and "age".
std::string canonical_name(std::string_view name);

}  // namespace hiergraph
