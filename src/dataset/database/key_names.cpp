#include "dataset/database/key_names.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "dataset/schema/column_names.h"
#include "dataset/schema/column_words.h"
#include "table/table.h"

namespace hiergraph {
namespace {

constexpr std::string_view kStrongKeyWords = " id uid uuid guid key pk fk sk ";
constexpr std::string_view kWeakKeyWords = " code no nr num number ref ";
constexpr std::string_view kSelfRoleWords =
    " parent manager mgr supervisor boss mentor report reply referrer referred inviter invited spouse father "
    "mother previous prev next root original ";
constexpr std::string_view kRoleWords =
    " by sender receiver recipient buyer seller owner author creator payer payee beneficiary follower "
    "followee "
    "followed following friend assignee reporter approver rater ratee reviewer host guest caller callee "
    "lender "
    "borrower winner loser home away source target src dst from to origin orig destination dest user ";
constexpr std::string_view kPeopleWords =
    " user account person people member customer client employee staff player profile contact agent ";
constexpr std::string_view kTableAffixes = " tbl tb dim fact fct stg raw public dbo table data dataset ";

std::string join_words(std::span<const std::string> words) {
  return {std::from_range, std::views::join(words)};
}

// Returns `plural` and what its singular could be.
std::vector<std::string> list_singular_forms(const std::string& plural) {
  constexpr auto kEndings = std::to_array<NamePair>({{"s", ""},
                                                     {"es", ""},
                                                     {"ies", "y"},
                                                     {"ves", "f"},
                                                     {"ses", "sis"},
                                                     {"people", "person"},
                                                     {"children", "child"},
                                                     {"men", "man"}});
  std::vector<std::string> forms{plural};
  for (const auto [ending, replacement] : kEndings) {
    if (plural.ends_with(ending))
      forms.push_back(plural.substr(0, plural.size() - ending.size()).append(replacement));
  }
  std::erase(forms, "");
  return forms;
}

bool has_any_word(std::string_view list, std::span<const std::string> words) {
  return std::ranges::any_of(words, [&](const std::string& word) { return has_word(list, word); });
}

}  // namespace

KeyName::KeyName(std::string_view name) : canonical(canonical_name(name)), words(split_words(name)) {
  constexpr std::size_t kMaxWords = 12;
  if (words.size() > kMaxWords) words.clear();
  const auto erase_words = [&](std::string_view list) {
    return std::erase_if(words, [&](const std::string& word) { return list.contains(" " + word + " "); }) > 0;
  };
  if (erase_words(kStrongKeyWords)) {
    key_word = KeyWord::kStrong;
  } else if (!words.empty() && kWeakKeyWords.contains(" " + words.back() + " ")) {
    key_word = KeyWord::kWeak;
    words.pop_back();
  }
}

bool KeyName::is_generic() const { return words.empty() || canonical == "name"; }

bool KeyName::is_role() const {
  if (key_word == KeyWord::kStrong) return is_self_reference() || has_any_word(kRoleWords, words);
  return !words.empty() && (words.size() == 1 || words.back() == "by" || words.back() == "to") &&
         (has_word(kRoleWords, words.back()) || is_self_reference());
}

bool KeyName::is_self_reference() const {
  return has_any_word(kSelfRoleWords, words) || is_self_reference_name(canonical);
}

TableName::TableName(std::string_view name, std::span<const TableSchema> tables) : words_(split_words(name)) {
  spellings_ = list_singular_forms(canonical_name(name));
  const auto has_first_word = [&](const TableSchema& table) {
    const std::vector<std::string> words = split_words(table.name);
    return words.size() > 1 && words[0] == words_[0];
  };
  if (words_.size() > 1 && tables.size() > 1 && std::ranges::all_of(tables, has_first_word))
    words_.erase(words_.begin());
  if (words_.size() > 1 && has_word(kTableAffixes, words_[0])) words_.erase(words_.begin());
  if (words_.size() > 1 && has_word(kTableAffixes, words_.back())) words_.pop_back();
  spellings_.append_range(list_singular_forms(join_words(words_)));
}

NameMatch TableName::match_column(const KeyName& column, std::string_view primary_key) const {
  const std::span words = column.words;
  const std::string stem = join_words(words);
  const auto is_spelling = [&](const std::string& text) { return std::ranges::contains(spellings_, text); };
  if (is_spelling(stem) || is_id_name(column)) return NameMatch::kExact;
  if (column.is_generic()) return NameMatch::kAbsent;
  const KeyName key(primary_key);
  if (column.canonical == key.canonical) return NameMatch::kPrimaryKey;
  const auto names_table = [&](std::span<const std::string> part, std::span<const std::string> rest) {
    const bool is_named =
        is_spelling(join_words(part)) || (!key.is_generic() && std::ranges::equal(part, key.words));
    return is_named && (column.key_word == KeyWord::kStrong || has_any_word(kRoleWords, rest) ||
                        has_any_word(kSelfRoleWords, rest));
  };
  for (std::size_t i = 1; i < words.size(); ++i) {
    if (names_table(words.subspan(i), words.first(i)) ||
        (has_any_word(kRoleWords, words.subspan(i)) && names_table(words.first(i), words.subspan(i))))
      return NameMatch::kPartOfColumn;
  }
  for (std::size_t i = 1; i < words_.size() && column.key_word == KeyWord::kStrong; ++i) {
    if (std::ranges::contains(list_singular_forms(join_words(std::span(words_).subspan(i))), stem))
      return NameMatch::kEndOfTable;
  }
  return NameMatch::kAbsent;
}

bool TableName::is_id_name(const KeyName& column) const {
  const std::string stem = column.key_word == KeyWord::kStrong ? join_words(column.words) : "";
  return std::ranges::any_of(spellings_, [&](const std::string& spelling) {
    return spelling == stem || column.canonical == spelling + "id" || column.canonical == "id" + spelling;
  });
}

bool TableName::names_people() const { return !words_.empty() && has_word(kPeopleWords, words_.back()); }

std::vector<Index> find_named_tables(std::span<const TableSchema> tables, std::string_view column) {
  const KeyName name(column);
  std::vector<Index> indices;
  NameMatch best = NameMatch::kPrimaryKey;
  for (const auto [index, table] : std::views::enumerate(tables)) {
    if (table.primary_key.empty()) continue;
    NameMatch match = TableName(table.name, tables).match_column(name, table.primary_key);
    if (name.canonical == canonical_name(table.primary_key)) match = std::max(match, NameMatch::kPrimaryKey);
    if (match > best) indices.clear();
    best = std::max(best, match);
    if (match == best) indices.push_back(index);
  }
  return indices;
}

}  // namespace hiergraph
