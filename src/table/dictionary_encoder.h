#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "table/table.h"

namespace hiergraph {

// Returns the text of a row. The text must stay valid while the function exists.
using TextGetter = std::function<std::string_view(Index)>;

// Gives distinct strings consecutive codes. Unlike Interner, it keeps short strings within its hash table, so
// that a lookup has one cache miss in place of three. It needs several times the memory for each string.
class DictionaryEncoder {
 public:
  // Appends the codes of the rows from `begin` to `end` to `codes`.
  void encode_rows(Index begin, Index end, const TextGetter& get_text, std::vector<NodeId>& codes);

  const Strings& get_dictionary() const { return dictionary_; }
  Strings take_dictionary() { return std::move(dictionary_); }

 private:
  // The first bytes of a string, padded with zeros. The last byte is its length, up to 255.
  using Key = std::array<std::uint64_t, 3>;

  struct alignas(32) Slot {
    Key key{};
    std::uint32_t hash = 0;
    NodeId code = kNone;
  };

  static Slot make_slot(std::string_view text);
  NodeId find_or_insert(const Slot& query, std::string_view text);
  void grow_table();

  Strings dictionary_;
  std::vector<Slot> slots_ = std::vector<Slot>(16);
};

// Builds a column of text, which is dictionary-encoded unless too many of its values are distinct.
class TextColumnBuilder {
 public:
  explicit TextColumnBuilder(Index total_row_count) : total_row_count_(total_row_count) {}

  void append_rows(Index row_count, const TextGetter& get_text);

  // Appends a row for each of `indices`, with the text `get_entry(index)`. Each index is below `entry_count`.
  void append_indices(std::span<const NodeId> indices, Index entry_count, const TextGetter& get_entry);

  // Throws InputError unless all rows are UTF-8 text.
  Cells finish();

 private:
  void decode_if_too_distinct();

  Index total_row_count_;
  std::optional<DictionaryEncoder> encoder_{std::in_place};
  std::vector<NodeId> codes_;  // while there is an encoder
  Strings text_;               // afterwards
};

// Removes the spaces around text, as the reader of text does.
void trim_cells(Cells& cells);

struct EncodedPair {
  Strings dictionary;  // the distinct values of both columns
  std::array<std::vector<NodeId>, 2> codes;
};

// Encodes two columns with one dictionary, and leaves them empty. Returns nullopt and changes nothing if one
// of them is plain text or holds lists.
std::optional<EncodedPair> encode_together(Cells& first, Cells& second);

// Gives the typed columns of small non-negative integers one dictionary, as the reader of text does.
void share_integer_dictionary(Table& table);

}  // namespace hiergraph
