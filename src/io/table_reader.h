#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>

#include "core/reporter.h"
#include "table/table.h"

namespace hiergraph {

struct TableHints {
  // Whether a row holds column names that the caller knows.
  std::function<bool(std::span<const std::string>)> is_header;
  std::optional<bool> has_header{};    // as the user says
  bool keeps_blanks = false;           // rows and columns, where their places give them their meaning
  bool spends_text = false;            // its pages may be discarded once they are read
  std::string_view ragged_row_hint{};  // appended to the error for a row with the wrong field count
};

struct TableLayout {
  char delimiter;
  Header header = Header::kUnsure;
  std::vector<std::string> first_row{};  // the header if there is one; empty for a text without rows
  std::string_view rest{};               // the text below `first_row`
};

// Returns the delimiter and header that `read_table` would find, from a bounded sample.
TableLayout infer_layout(const std::string& name, std::string_view text, const TableHints& hints);

// Reads UTF-8 text as people and spreadsheets save it: it finds the delimiter and the header, and passes over
// comments, titles and empty rows. Columns without a header are named by their numbers.
Table read_table(const std::string& name, std::string_view text, const TableHints& hints, Reporter& reporter);

}  // namespace hiergraph
