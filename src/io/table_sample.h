#pragma once

#include <string>
#include <vector>

#include "io/table_reader.h"

namespace hiergraph {

struct SampleRow {
  std::vector<std::string> fields;
  std::string_view text;
  Index line;
};

// The first rows of a text, split by one delimiter.
struct TableSample {
  char delimiter;
  std::vector<SampleRow> rows, comment_rows;  // the latter start with # or %
  Index column_count = 0;                     // the most frequent field count above 1
  double fraction = 0;                        // of the rows that have `column_count` fields

  TableSample(std::string_view text, char delimiter);

  // Whether all rows from `first_row` hold a number or a missing value in `column`, and one a number.
  bool is_numeric(Index column, std::size_t first_row) const;
};

inline constexpr std::size_t kMaxTitleRows = 10;

// Samples `text` with its inferred delimiter. `name` supplies the extension.
TableSample sample_table(const std::string& name, std::string_view text, const TableHints& hints);

}  // namespace hiergraph
