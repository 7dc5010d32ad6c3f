#include "io/records.h"

#include <cctype>

#include "core/text.h"

namespace hiergraph {
namespace {

bool is_line_end(char letter) { return letter == '\n' || letter == '\r'; }

}  // namespace

bool RecordReader::next(bool even_blank) {
  while (at_ < end_) {
    read_record();
    if (even_blank && (fields_.size() > 1 || *start_ == '"')) return true;
    if (std::ranges::any_of(fields_, [](std::string_view field) { return !field.empty(); })) return true;
  }
  return false;
}

void RecordReader::skip_space() {
  while (at_ < end_ && (*at_ == ' ' || (*at_ == '\t' && delimiter_ != '\t'))) ++at_;
}

void RecordReader::read_record() {
  fields_.clear();
  if (!unescaped_.empty()) unescaped_.clear();
  stray_quote_ = false;
  start_ = at_;
  line_ = next_line_++;
  const char other_delimiter = delimiter_ == kWhitespace ? '\t' : delimiter_;
  for (bool more = true; more;) {
    skip_space();
    if (delimiter_ == kWhitespace && (at_ == end_ || is_line_end(*at_))) break;
    if (at_ == end_ || *at_ != '"' || !read_quoted()) {
      const char* end = at_;
      while (end < end_ && *end != delimiter_ && *end != other_delimiter && !is_line_end(*end)) ++end;
      fields_.push_back(trim({at_, end}));
      at_ = end;
    }
    more = at_ < end_ && !is_line_end(*at_);
    if (more && delimiter_ != kWhitespace) ++at_;
  }
  if (at_ < end_ && *at_++ == '\r' && at_ < end_ && *at_ == '\n') ++at_;
}

// False, with nothing consumed, if the field does not end with its closing quote.
bool RecordReader::read_quoted() {
  const char *opening = at_, *closing = std::find(at_ + 1, end_, '"');
  bool escapes = false;
  while (end_ - closing > 1 && closing[1] == '"') {
    escapes = true;
    closing = std::find(closing + 2, end_, '"');
  }
  std::string_view field(opening + 1, closing);
  if (closing != end_) {
    at_ = closing + 1;
    skip_space();
  }
  const bool ended = at_ == end_ || *at_ == delimiter_ || is_line_end(*at_) ||
                     (delimiter_ == kWhitespace && at_ > closing + 1);
  if (closing == end_ || !ended) {
    // `"Big" Jim` is text as it stands; a quote that runs on over lines is a slip.
    stray_quote_ = stray_quote_ || closing == end_ || std::ranges::any_of(field, is_line_end);
    at_ = opening;
    return false;
  }
  next_line_ += std::ranges::count(field, '\n');
  if (escapes) {
    std::string& plain = unescaped_.emplace_back();
    for (std::size_t i = 0; i < field.size(); i += field[i] == '"' ? 2 : 1) plain += field[i];
    field = plain;
  }
  fields_.push_back(trim(field));
  return true;
}

bool is_formula(std::string_view text) {
  if (text.empty() || !std::string_view("=+-@\t\r").contains(text[0])) return false;
  if (text[0] == '@') {
    return !std::ranges::all_of(text.substr(1), [](unsigned char letter) {
      return letter >= 0x80 || std::isalnum(letter) != 0 || letter == '_' || letter == '.';
    });
  }
  return text != "-" && (!parse_number(text) || std::isalpha(static_cast<unsigned char>(text.back())) != 0);
}

}  // namespace hiergraph
