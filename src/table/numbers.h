#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "core/matrix.h"
#include "table/table.h"

namespace hiergraph {

// Blank, or one of the usual ways to write "no value" among numbers.
bool is_gap(std::string_view cell);

// Those of them that no category is called, unlike "NA" and "None".
bool is_surely_gap(std::string_view cell);

// A frame with gaps writes its whole numbers as "1.0".
std::string_view without_zero_fraction(std::string_view cell);

// Reads 1 and 0, true and false, or yes and no. Returns nullopt for anything else.
std::optional<bool> parse_flag(std::string_view cell);

// Returns whether every cell is such a flag or is missing.
bool holds_flags(const Cells& cells);

// A number in any of the spellings that `NumberColumn` reads.
bool looks_numeric(std::string_view cell);

// A column read as numbers, in the one spelling that fits it best: 1234.5, 1,234.5 or 1.234,5, perhaps with a
// currency or per cent sign.
struct NumberColumn {
  std::vector<double> values;  // NaN for a gap, or for text
  Index numbers = 0;
  Index words = 0;
  Index first_word = -1;  // its row
  bool one_word = false;  // all words are the same, like a placeholder

  bool decimal_commas = false;

  // `prefers_commas` settles a column that either decimal mark could read.
  NumberColumn(const Table& table, const Column& column, bool prefers_commas = false);
  NumberColumn(const Cells& cells, char delimiter, const std::string& where, bool prefers_commas = false);

  // Numbers, but for so few words that those must be slips.
  bool is_mostly_numbers() const {
    return numbers > 0 && (words * 10 <= numbers || (one_word && numbers >= std::max<Index>(words, 3)));
  }
};

// A column of the matrix for each of the table's. Refuses any cell that is not a number.
Matrix matrix_of(const Table& table);

}  // namespace hiergraph
