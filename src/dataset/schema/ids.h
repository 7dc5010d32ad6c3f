#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/interner.h"
#include "table/table.h"

// Missing ids, and integer ids in several spellings. Each function also accepts a node's key, in which a zero
// byte and a suffix follow the id.
namespace hiergraph {

// Returns the id with which `key` starts.
inline std::string_view get_id(std::string_view key) { return key.substr(0, key.find('\0')); }

// The ids that a node table or a data set lists. Cells are hashed on the first lookup.
class ListedIds {
 public:
  ListedIds() = default;
  explicit ListedIds(const Cells& cells) : cells_(&cells) {}
  explicit ListedIds(const Interner& ids) : ids_(&ids) {}

  bool exists() const { return cells_ != nullptr || ids_ != nullptr; }
  bool contains(std::string_view id) const;
  bool has_fractions() const;

 private:
  const Cells* cells_ = nullptr;
  const Interner* ids_ = nullptr;
  mutable std::optional<Interner> hashed_cells_;
};

// Returns true for a blank, NULL, NaN, \N and the other markers that are never an id.
bool is_missing_id(std::string_view key);

// Returns whether `key` is "null" or "NAN", which are ids only among ids that are written like them.
bool is_word_marker(std::string_view key);

// Returns a mask of the `keys` that mark a missing value, or an empty vector if none does. A marker that can
// be an id, such as NA or None, is missing if the other ids are all integers. Otherwise it is an id if
// `listed_ids` has it, and missing if the other ids all have digits or none of many is written like it.
std::vector<char> find_missing_ids(const Cells& keys, const ListedIds& listed_ids);
std::vector<char> find_missing_ids(const Strings& keys, const ListedIds& listed_ids);

// Returns whether `cell` is the caption of a spreadsheet's row of totals.
bool is_totals_caption(std::string_view cell);

// An integer that is written as "7.0", "1e+05" or "1,200".
struct IntegerSpelling {
  std::string key;  // with plain digits
  bool is_rounded;  // the writer may have dropped digits, as in "1.23457E+11"
};

// Returns nullopt for plain digits and for anything that is not an integer.
std::optional<IntegerSpelling> parse_integer_spelling(std::string_view key);

// Rewrites cells such as "7.0" as the integer id, where `ids` has only that.
void match_integer_spellings(Cells& cells, const Interner& ids);

// Returns whether `key` is a number with a fraction. Among such ids, "250" and "250.0" are different codes.
bool is_fractional_id(std::string_view key);

[[noreturn]] void throw_rounded_id_error(const Table& table, const Column& column, Index row,
                                         std::string_view key);

}  // namespace hiergraph
