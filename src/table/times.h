#pragma once

#include <vector>

#include "core/config.h"
#include "table/table.h"

namespace hiergraph {

// A column read as dates, perhaps with times of day: ISO 8601, with a month's name, or like 31/12/2024.
struct DateColumn {
  std::vector<double> seconds;  // NaN for a gap, or for other text
  Index dates = 0, words = 0, first_word = -1;
  DateOrder order;           // kInferred if it was not given and did not matter
  std::string unknown_zone;  // an abbreviation that every cell has, and whose offset is taken as zero

  // Without an order, refuses a column that either order could read.
  DateColumn(const Table& table, const Column& column, DateOrder order);

  // From its first few cells.
  static bool is_likely(const Column& column);

  void refuse_words(const Table& table, const Column& column, std::string_view remedy) const;
};

// Numbers as they are, or dates as seconds. NaN for a gap; anything else is refused.
std::vector<double> read_times(const Table& table, const Column& column, DateOrder order);

}  // namespace hiergraph
