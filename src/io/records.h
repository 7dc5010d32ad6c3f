#pragma once

#include <algorithm>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "core/types.h"

namespace hiergraph {

// As a delimiter: any run of spaces and tabs.
inline constexpr char kWhitespace = ' ';

// Splits delimited text into records, by RFC 4180 with any line end. Space around a field is dropped.
class RecordReader {
 public:
  RecordReader(std::string_view text, char delimiter, Index first_line = 1)
      : at_(text.data()), end_(text.data() + text.size()), delimiter_(delimiter), next_line_(first_line) {}

  // Moves to the next record that is not blank or, if `even_blank`, that has a delimiter or quotes. False at
  // the end.
  bool next(bool even_blank = false);

  // Valid until `next`.
  const std::vector<std::string_view>& fields() const { return fields_; }
  std::string_view text() const { return {start_, at_}; }
  Index line() const { return line_; }
  bool has_stray_quote() const { return stray_quote_; }  // one that opens a field and does not close it

  // For a caller that reads some whole lines itself.
  std::string_view rest() const { return {at_, end_}; }
  Index next_line() const { return next_line_; }
  void skip_to(const char* at, Index lines) {
    at_ = at;
    next_line_ += lines;
  }

 private:
  void read_record();
  bool read_quoted();
  void skip_space();

  const char *at_, *end_, *start_ = nullptr;
  char delimiter_;
  Index line_ = 0, next_line_;
  bool stray_quote_ = false;
  std::vector<std::string_view> fields_;
  std::deque<std::string> unescaped_;
};

// Whether a spreadsheet would run this text. "-5" and "@alice" are harmless.
bool is_formula(std::string_view text);

// Text that is a formula after any leading apostrophes gains one when written, and loses one when read.
inline bool needs_apostrophe(std::string_view text) {
  return is_formula(text.substr(std::min(text.find_first_not_of('\''), text.size())));
}

}  // namespace hiergraph
