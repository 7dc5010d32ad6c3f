#include "core/text.h"

#include <fmt/core.h>
#include <utf8.h>

#include <algorithm>
#include <atomic>
#include <charconv>
#include <clocale>
#include <cwctype>
#include <iterator>

#include "core/memory.h"
#include "core/parallel.h"

namespace hiergraph {

namespace {

// Calls `visit(start, size)`, mostly with a size that the compiler knows, so that it uses vectors.
template <class Visit>
void for_each_block(std::string_view text, Visit visit) {
  constexpr std::integral_constant<std::size_t, 128> kBlock;
  // NOLINTNEXTLINE(bugprone-suspicious-stringview-data-usage): the size goes with it
  for (; text.size() >= kBlock; text.remove_prefix(kBlock)) visit(text.data(), kBlock);
  visit(text.data(), text.size());
}

// And without a zero byte.
bool is_ascii(std::string_view text) {
  std::uint8_t bits = 0;
  for_each_block(text, [&](const char* block, auto size) {
    std::uint8_t own = 0;
    for (std::size_t i = 0; i < size; ++i) own |= static_cast<std::uint8_t>(block[i] | (block[i] - 1));
    bits |= own;
  });
  return bits < 0x80;
}

}  // namespace

Strings Strings::joined(std::vector<Strings> parts) {
  if (parts.size() == 1) return std::move(parts[0]);
  std::size_t letters = 0, count = 1;
  for (const Strings& part : parts) {
    letters += part.letters_.size();
    count += part.size();
  }
  Strings all;
  reserve_large(all.letters_, letters);
  reserve_large(all.ends_, count);
  for (Strings& each : parts) {
    const Strings part = std::move(each);
    for (Index i = 1; i <= part.size(); ++i) all.ends_.push_back(std::ssize(all.letters_) + part.ends_[i]);
    all.letters_ += part.letters_;
  }
  return all;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kNoBreakSpace = "\xC2\xA0";
  const auto blank = [](char letter) { return letter == ' ' || letter == '\t'; };
  while (!text.empty() && (blank(text.front()) || text.starts_with(kNoBreakSpace))) {
    text.remove_prefix(blank(text.front()) ? 1 : kNoBreakSpace.size());
  }
  while (!text.empty() && (blank(text.back()) || text.ends_with(kNoBreakSpace))) {
    text.remove_suffix(blank(text.back()) ? 1 : kNoBreakSpace.size());
  }
  return text;
}

std::string lower_case(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter += 'a' - 'A';
  }
  static const locale_t kUnicode = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  if (is_ascii(text) || kUnicode == nullptr || !utf8::is_valid(text.begin(), text.end())) return result;
  result.clear();
  for (const auto* at = text.begin(); at != text.end();)
    utf8::append(towlower_l(utf8::next(at, text.end()), kUnicode), std::back_inserter(result));
  return result;
}

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  std::string result;
  std::size_t done = 0;
  for (std::size_t at = 0; (at = text.find(from, done)) != std::string::npos; done = at + from.size())
    result.append(text, done, at - done).append(to);
  if (done > 0) text = result.append(text, done);
}

Index count_lines(std::string_view text) {
  Index count = 0;
  for_each_block(text, [&](const char* block, auto size) {
    std::uint8_t own = 0;
    for (std::size_t i = 0; i < size; ++i) own += static_cast<std::uint8_t>(block[i] == '\n');
    count += own;
  });
  return count;
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t begin = 0; begin < text.size();) {
    const std::size_t end = std::min(text.find(separator, begin), text.size());
    if (const std::string_view piece = trim(text.substr(begin, end - begin)); !piece.empty())
      pieces.push_back(piece);
    begin = end + 1;
  }
  return pieces;
}

std::vector<std::string> list_items(std::string_view list) {
  std::string marked(list);
  replace_all(marked, "\\,", {"\0", 1});
  std::vector<std::string> items;
  for (const std::string_view item : split(marked, ','))
    std::ranges::replace(items.emplace_back(item), '\0', ',');
  return items;
}

std::optional<double> parse_number(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  double value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error != std::errc() || end != text.data() + text.size()) return std::nullopt;
  return value;
}

std::size_t find_invalid_utf8(std::string_view text) {
  std::atomic<bool> ascii = true;
  parallel_ranges(std::ssize(text), 1 << 22, [&](Index begin, Index end) {
    if (!is_ascii(text.substr(begin, end - begin))) ascii = false;
  });
  if (ascii) return std::string_view::npos;
  const auto* invalid = utf8::find_invalid(text.begin(), text.end());
  return std::min(text.find('\0'), invalid == text.end() ? std::string_view::npos : invalid - text.begin());
}

std::string quote(std::string_view text) {
  constexpr std::size_t kLongest = 60;
  if (text.ends_with('\0')) text.remove_suffix(1);
  std::string shown(text.substr(0, kLongest));
  std::ranges::replace(shown, '\0', '@');  // within a node's key
  shown.resize(std::min(shown.size(), find_invalid_utf8(shown)));
  std::ranges::replace_if(shown, [](char letter) { return static_cast<unsigned char>(letter) < ' '; }, ' ');
  return fmt::format("'{}{}'", shown, shown.size() < text.size() ? "..." : "");
}

std::string with_commas(Index count) {
  std::string digits = std::to_string(count);
  for (Index i = std::ssize(digits) - 3; i > 0; i -= 3) digits.insert(i, ",");
  return digits;
}

std::string counted(Index count, std::string_view singular, std::string_view plural) {
  if (count == 1) return fmt::format("1 {}", singular);
  return plural.empty() ? fmt::format("{} {}s", with_commas(count), singular)
                        : fmt::format("{} {}", with_commas(count), plural);
}

}  // namespace hiergraph
