#include "dataset/schema/ids.h"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>

#include "dataset/schema/edge_table.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

bool is_digit(char character) { return character >= '0' && character <= '9'; }

std::string_view take_digits(std::string_view& text) {
  const std::string_view digits(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(digits.size());
  return digits;
}

bool take_character(std::string_view& text, std::string_view characters) {
  const bool matches = !text.empty() && characters.contains(text[0]);
  if (matches) text.remove_prefix(1);
  return matches;
}

// Returns the digits of "1,234,567", or nullopt for any other form.
std::optional<std::string> parse_grouped_digits(std::string_view text) {
  std::string digits(take_digits(text));
  if (digits.empty() || digits.size() > 3 || digits[0] == '0' || text.empty()) return std::nullopt;
  while (take_character(text, ",")) {
    const std::string_view group = take_digits(text);
    if (group.size() != 3) return std::nullopt;
    digits += group;
  }
  return text.empty() ? std::optional(digits) : std::nullopt;
}

// Reads an unsigned number with a fraction of zeros or an exponent.
std::optional<IntegerSpelling> parse_float_digits(std::string_view text) {
  constexpr Index kMaxExactDigits = 15, kMaxExponent = 40;
  const std::size_t length = text.size();
  const std::string_view integer = take_digits(text);
  if (integer.empty() || text.empty() || (integer.size() > 1 && integer[0] == '0')) return std::nullopt;
  const std::string_view fraction = take_character(text, ".,") ? take_digits(text) : "";
  const bool is_upper_case = text.starts_with('E');
  const bool has_exponent = take_character(text, "eE"), has_sign = has_exponent && take_character(text, "+");
  Index exponent = 0;
  if (has_exponent) {
    const std::string_view digits = take_digits(text);
    // Without a sign or a fraction, "12e3" is more likely a hexadecimal id.
    if (std::from_chars(digits.begin(), digits.end(), exponent).ec != std::errc() ||
        exponent > kMaxExponent || integer.size() > 1 || (!has_sign && fraction.empty()))
      return std::nullopt;
  }
  if (!text.empty() || (!has_exponent && fraction.empty())) return std::nullopt;

  std::string digits = std::string(integer).append(fraction);
  const Index digit_count = std::ssize(integer) + exponent, written_count = std::ssize(digits);
  const auto significant_count = static_cast<Index>(digits.find_last_not_of('0') + 1);
  if (significant_count > digit_count) return std::nullopt;
  digits.resize(digit_count, '0');
  if (digits[0] == '0' && digit_count > 1) return std::nullopt;
  // R writes an exponent where it is shorter and exact. Spreadsheets and awk round to six digits.
  const bool is_r_spelling = !is_upper_case && significant_count <= 5 && std::cmp_less(length, digit_count);
  const bool is_round_number = significant_count <= 2 && digit_count < 12;
  const bool is_padded = has_sign && written_count < digit_count && !is_r_spelling && !is_round_number;
  return IntegerSpelling{digits, is_padded || digit_count > kMaxExactDigits};
}

constexpr unsigned kDigits = 1, kUpperCase = 2, kLowerCase = 4, kOtherCharacters = 8;

// Returns a bit for each class of character in `id`.
unsigned get_character_classes(std::string_view id) {
  unsigned classes = 0;
  for (const unsigned char character : id)
    classes |= std::isdigit(character) != 0   ? kDigits
               : std::isupper(character) != 0 ? kUpperCase
               : std::islower(character) != 0 ? kLowerCase
                                              : kOtherCharacters;
  return classes;
}

bool may_be_missing_id(std::string_view id) {
  return id.empty() || (!is_digit(id.back()) && (is_gap(id) || is_missing_id(id)));
}

// How the ids that are not markers are written.
struct IdStyles {
  std::array<Index, 16> count_by_classes{};
  Index total_count = 0, with_digits_count = 0;

  void add_id(std::string_view id) {
    const unsigned classes = get_character_classes(id);
    ++count_by_classes[classes];
    ++total_count;
    with_digits_count += (classes & kDigits) != 0 ? 1 : 0;
  }

  bool is_missing_marker(std::string_view key, const ListedIds& listed_ids) const {
    constexpr Index kMinIdsToCompare = 10;
    const std::string_view id = get_id(key);
    if (is_missing_id(id) || (total_count > 0 && count_by_classes[kDigits] == total_count)) return true;
    const Index similar_count = count_by_classes[get_character_classes(id)];
    const bool can_compare = total_count >= kMinIdsToCompare;
    if (is_word_marker(id)) return similar_count == 0 || !listed_ids.contains(key);
    // No program writes a missing value in these letter cases.
    if (id == "Na" || id == "Nan" || listed_ids.contains(key)) return false;
    return (total_count > 0 && with_digits_count == total_count) || (can_compare && similar_count == 0);
  }
};

template <class Keys>
std::vector<char> find_markers(const Keys& keys, const ListedIds& listed_ids) {
  std::vector<Index> markers;
  for (Index i = 0; i < keys.size(); ++i) {
    if (may_be_missing_id(get_id(keys[i]))) markers.push_back(i);
  }
  if (markers.empty()) return {};
  IdStyles styles;
  for (const std::string_view key : keys) {
    if (!may_be_missing_id(get_id(key))) styles.add_id(get_id(key));
  }
  std::vector<char> is_missing(keys.size());
  for (const Index i : markers)
    is_missing[i] = static_cast<char>(styles.is_missing_marker(keys[i], listed_ids));
  if (!std::ranges::contains(is_missing, 1)) is_missing.clear();
  return is_missing;
}

}  // namespace

bool ListedIds::contains(std::string_view id) const {
  if (cells_ != nullptr && !hashed_cells_) hashed_cells_.emplace(*cells_);
  return exists() && (ids_ != nullptr ? *ids_ : *hashed_cells_).find(id) != kNone;
}

bool ListedIds::has_fractions() const {
  return cells_ != nullptr ? std::ranges::any_of(*cells_, is_fractional_id)
                           : ids_ != nullptr && std::ranges::any_of(ids_->strings(), is_fractional_id);
}

bool is_missing_id(std::string_view key) {
  constexpr auto kFurtherMarkers = std::to_array<std::string_view>(
      {"-nan", "NaT", "(null)", "(NULL)", "<null>", "[NULL]", "(blank)", "#REF!", "#VALUE!"});
  const std::string_view id = get_id(key);
  if (!id.empty() && is_digit(id.back())) return false;
  // is_surely_gap() ignores letter case, which distinguishes these names and this token from markers.
  if (is_word_marker(id) || id == "Nan" || id == "Null" || id == "\\n") return false;
  return is_surely_gap(id) || std::ranges::contains(kFurtherMarkers, id);
}

bool is_word_marker(std::string_view key) { return get_id(key) == "null" || get_id(key) == "NAN"; }

std::vector<char> find_missing_ids(const Cells& keys, const ListedIds& listed_ids) {
  return find_markers(keys, listed_ids);
}

std::vector<char> find_missing_ids(const Strings& keys, const ListedIds& listed_ids) {
  return find_markers(keys, listed_ids);
}

bool is_totals_caption(std::string_view cell) {
  const std::string name = canonical_name(cell);
  return name == "total" || name == "totals" || name == "grandtotal" || name == "sum";
}

std::optional<IntegerSpelling> parse_integer_spelling(std::string_view key) {
  std::string_view text = key;
  const bool is_negative = take_character(text, "-");
  std::string_view rest = text;
  if (take_digits(rest).empty() || !take_character(rest, ".,eE")) return std::nullopt;
  text = get_id(text);
  const std::optional<std::string> grouped = parse_grouped_digits(text);
  std::optional<IntegerSpelling> spelling =
      grouped ? IntegerSpelling{*grouped, false} : parse_float_digits(text);
  if (!spelling) return std::nullopt;
  if (is_negative && spelling->key != "0") spelling->key.insert(0, "-");
  spelling->key += key.substr(get_id(key).size());
  return spelling;
}

bool is_fractional_id(std::string_view key) {
  std::string_view rest = get_id(key);
  take_character(rest, "-");
  return !take_digits(rest).empty() && take_character(rest, ".,") && !take_digits(rest).empty() &&
         rest.empty() && !parse_integer_spelling(key);
}

void throw_rounded_id_error(const Table& table, const Column& column, Index row, std::string_view key) {
  refuse(
      "{}: the id {} is a rounded number, so different ids may have merged; export the ids again as text or "
      "as integers with all their digits",
      table.where(row, column), quote(key));
}

void match_integer_spellings(Cells& cells, const Interner& ids) {
  cells = Cells::generate(cells.size(), [&](Index row) {
    const std::optional<IntegerSpelling> spelling = parse_integer_spelling(cells[row]);
    const bool is_rewritten = spelling && !spelling->is_rounded && ids.find(cells[row]) == kNone &&
                              ids.find(target_key(cells[row])) == kNone;
    return is_rewritten ? spelling->key : std::string(cells[row]);
  });
}

}  // namespace hiergraph
