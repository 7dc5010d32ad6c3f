#pragma once

#include <span>
#include <string>
#include <string_view>

#include "core/reporter.h"
#include "table/table.h"

namespace hiergraph {

inline constexpr Index kMaxColumns = 100'000;

inline bool starts_like_comment(std::string_view text) {
  text = trim(text);
  return text.starts_with('#') || text.starts_with('%');
}

// The number of fields up to the last that is not blank.
template <class Fields>
Index filled_width(const Fields& fields) {
  Index width = std::ssize(fields);
  while (width > 0 && fields[width - 1].empty()) --width;
  return width;
}

// What the start of a file has told about its rows.
struct RowFormat {
  std::span<const std::string> header;  // empty if there is none
  Index after_line = 0;                 // the rows start below it
  bool numeric_start = false;           // the first column holds numbers
  bool keeps_blanks = false;
  bool spends_text = false;  // its pages may be discarded once they are read
  std::string_view ragged_row_hint{};
};

// Fills the table's columns, which have their names, from `text`. Large texts are read in parallel.
void read_rows(std::string_view text, const RowFormat& format, Table& table, Reporter& reporter);

}  // namespace hiergraph
