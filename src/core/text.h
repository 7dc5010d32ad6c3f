#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/types.h"

namespace hiergraph {

// Iterates over a sequence of strings by its operator[].
template <class Sequence>
struct TextIterator {
  using value_type = std::string_view;
  using difference_type = Index;

  const Sequence* sequence = nullptr;
  Index index = 0;

  std::string_view operator*() const { return (*sequence)[index]; }
  TextIterator& operator++() { return *this = {sequence, index + 1}; }
  TextIterator operator++(int) { return {sequence, index++}; }
  bool operator==(const TextIterator&) const = default;
};

// Many strings in one buffer.
class Strings {
 public:
  // Returns the strings `get_text(0)` to `get_text(count - 1)`.
  template <class GetText>
  static Strings generate(Index count, GetText get_text) {
    Strings strings;
    for (Index i = 0; i < count; ++i) strings.push_back(get_text(i));
    return strings;
  }

  Index size() const { return std::ssize(ends_) - 1; }
  bool empty() const { return size() == 0; }
  std::string_view operator[](Index i) const {
    return {letters_.data() + ends_[i], letters_.data() + ends_[i + 1]};
  }

  TextIterator<Strings> begin() const { return {this, 0}; }
  TextIterator<Strings> end() const { return {this, size()}; }
  std::string_view letters() const { return letters_; }

  void push_back(std::string_view text) {
    letters_.append(text);
    ends_.push_back(std::ssize(letters_));
  }

  static Strings joined(std::vector<Strings> parts);

  bool operator==(const Strings&) const = default;

 private:
  std::string letters_;
  std::vector<Index> ends_{0};
};

// Of spaces, tabs and no-break spaces.
std::string_view trim(std::string_view text);

// Of UTF-8 text; other bytes stay as they are.
std::string lower_case(std::string_view text);

void replace_all(std::string& text, std::string_view from, std::string_view to);

// Of line feeds.
Index count_lines(std::string_view text);

// The trimmed pieces that are not empty.
std::vector<std::string_view> split(std::string_view text, char separator);

// The items of an option's list, between commas. "\," stands for a comma within one.
std::vector<std::string> list_items(std::string_view list);

// The whole text must be one number; "nan" and "inf" count.
std::optional<double> parse_number(std::string_view text);

// The offset of the first byte that is not UTF-8 text, or npos. A zero byte is not text.
std::size_t find_invalid_utf8(std::string_view text);

// For messages: in quotes, on one line, and cut short if it is long.
std::string quote(std::string_view text);

// "1 node", "2,708 nodes".
std::string counted(Index count, std::string_view singular, std::string_view plural = {});

std::string with_commas(Index count);

}  // namespace hiergraph
