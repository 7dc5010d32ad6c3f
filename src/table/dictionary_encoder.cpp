#include "table/dictionary_encoder.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/memory.h"
#include "core/parallel.h"
#include "core/sparse.h"
#include "table/typed_values.h"

namespace hiergraph {
namespace {

constexpr std::size_t kInlineLength = 23;

// Encodes numbers or times by their bytes, and formats only the distinct ones.
template <class Number>
Cells encode_numbers(const std::vector<Number>& numbers, TimeKind time_kind) {
  DictionaryEncoder encoder;
  std::vector<NodeId> codes;
  reserve_large(codes, numbers.size());
  encoder.encode_rows(
      0, std::ssize(numbers),
      [&](Index row) {
        return std::string_view(reinterpret_cast<const char*>(&numbers[row]), sizeof(Number));
      },
      codes);
  std::vector<Number> distinct(encoder.get_dictionary().size());
  std::ranges::copy(encoder.get_dictionary().letters(), reinterpret_cast<char*>(distinct.data()));
  const TypedValues values{std::move(distinct), time_kind};
  return Cells::from_text_dictionary(
      Strings::generate(values.size(), [&](Index code) { return values.format_row(code); }),
      std::move(codes));
}

bool is_encodable(const Cells* cells) {
  const TypedValues* typed = cells->get_typed_values();
  return cells->dictionary() != nullptr ||
         (typed != nullptr && !std::holds_alternative<Lists>(typed->values));
}

void encode_typed_values(Cells& cells) {
  const TypedValues* typed = cells.get_typed_values();
  if (typed == nullptr) return;
  cells = std::visit(
      [&]<class Rows>(const Rows& rows) {
        if constexpr (!std::is_same_v<Rows, Lists>) return encode_numbers(rows, typed->time_kind);
        return cells;
      },
      typed->values);
}

}  // namespace

DictionaryEncoder::Slot DictionaryEncoder::make_slot(std::string_view text) {
  Slot slot;
  char* bytes = reinterpret_cast<char*>(slot.key.data());
  text.copy(bytes, kInlineLength);
  bytes[kInlineLength] = static_cast<char>(std::min<std::size_t>(text.size(), 255));
  slot.hash = static_cast<std::uint32_t>(std::hash<std::string_view>()(text));
  return slot;
}

void DictionaryEncoder::encode_rows(Index begin, Index end, const TextGetter& get_text,
                                    std::vector<NodeId>& codes) {
  constexpr Index kBatchRows = 64;  // whose slots are prefetched together
  std::array<std::string_view, kBatchRows> texts;
  std::array<Slot, kBatchRows> queries;
  const auto get_first_slot = [&](Index i) { return &slots_[queries[i].hash & (slots_.size() - 1)]; };
  for (Index first = begin; first < end; first += kBatchRows) {
    const Index count = std::min(kBatchRows, end - first);
    for (Index i = 0; i < count; ++i) {
      texts[i] = get_text(first + i);
      queries[i] = make_slot(texts[i]);
    }
    // Only in a loop of their own do the page walks of the prefetches overlap.
    for (Index i = 0; i < count; ++i) {
      __builtin_prefetch(get_first_slot(i));
      __builtin_prefetch(get_first_slot(i) + 1);
    }
    for (Index i = 0; i < count; ++i) {
      if (texts[i].size() > kInlineLength && get_first_slot(i)->code != kNone)
        __builtin_prefetch(dictionary_[get_first_slot(i)->code].end());
    }
    for (Index i = 0; i < count; ++i) codes.push_back(find_or_insert(queries[i], texts[i]));
  }
}

NodeId DictionaryEncoder::find_or_insert(const Slot& query, std::string_view text) {
  for (std::size_t i = query.hash;; ++i) {
    Slot& slot = slots_[i &= slots_.size() - 1];
    if (slot.code == kNone) {
      if (dictionary_.size() == INT32_MAX) refuse("the input has more than {} distinct values", INT32_MAX);
      const auto code = static_cast<NodeId>(dictionary_.size());
      slot = {query.key, query.hash, code};
      dictionary_.push_back(text);
      if (5 * dictionary_.size() > 3 * std::ssize(slots_)) grow_table();
      return code;
    }
    if (slot.key[0] == query.key[0] && slot.key[1] == query.key[1] && slot.key[2] == query.key[2] &&
        (text.size() <= kInlineLength ||
         dictionary_[slot.code].substr(kInlineLength) == text.substr(kInlineLength)))
      return slot.code;
  }
}

void DictionaryEncoder::grow_table() {
  std::vector<Slot> larger;
  resize_large(larger, 2 * slots_.size());
  for (const Slot& slot : slots_) {
    if (slot.code == kNone) continue;
    std::size_t i = slot.hash;
    while (larger[i &= larger.size() - 1].code != kNone) ++i;
    larger[i] = slot;
  }
  slots_ = std::move(larger);
}

void TextColumnBuilder::append_rows(Index row_count, const TextGetter& get_text) {
  constexpr Index kRowsPerCheck = 4096;
  if (encoder_ && codes_.empty()) reserve_large(codes_, total_row_count_);
  Index row = 0;
  for (; encoder_ && row < row_count; row += kRowsPerCheck) {
    encoder_->encode_rows(row, std::min(row + kRowsPerCheck, row_count), get_text, codes_);
    decode_if_too_distinct();
  }
  for (; row < row_count; ++row) text_.push_back(get_text(row));
}

void TextColumnBuilder::append_indices(std::span<const NodeId> indices, Index entry_count,
                                       const TextGetter& get_entry) {
  if (!encoder_ || entry_count > std::ssize(indices))
    return append_rows(std::ssize(indices), [&](Index row) { return get_entry(indices[row]); });
  std::vector<NodeId> entry_codes;
  encoder_->encode_rows(0, entry_count, get_entry, entry_codes);
  if (codes_.empty()) reserve_large(codes_, total_row_count_);
  for (const NodeId index : indices) codes_.push_back(entry_codes[index]);
}

void TextColumnBuilder::decode_if_too_distinct() {
  const Strings& dictionary = encoder_->get_dictionary();
  if (3 * dictionary.size() <= total_row_count_) return;
  for (const NodeId code : std::exchange(codes_, {})) text_.push_back(dictionary[code]);
  encoder_.reset();
}

Cells TextColumnBuilder::finish() {
  Strings text = encoder_ ? encoder_->take_dictionary() : std::move(text_);
  const auto splits_character = [](std::string_view cell) {
    return !cell.empty() && (cell[0] & 0xC0) == 0x80;
  };
  if (find_invalid_utf8(text.letters()) != std::string_view::npos ||
      std::ranges::any_of(text, splits_character))
    refuse("holds bytes that are not UTF-8 text");
  return encoder_ ? Cells::from_text_dictionary(std::move(text), std::move(codes_)) : Cells(std::move(text));
}

void trim_cells(Cells& cells) {
  const auto is_padded = [](std::string_view cell) { return trim(cell).size() < cell.size(); };
  const Strings* dictionary = cells.dictionary();
  if (cells.get_typed_values() != nullptr ||
      (dictionary != nullptr ? std::ranges::none_of(*dictionary, is_padded)
                             : std::ranges::none_of(cells, is_padded)))
    return;
  TextColumnBuilder builder(cells.size());
  builder.append_rows(cells.size(), [&](Index row) { return trim(cells[row]); });
  cells = builder.finish();
}

std::optional<EncodedPair> encode_together(Cells& first, Cells& second) {
  const std::array columns{&first, &second};
  if (&first == &second || !std::ranges::all_of(columns, is_encodable)) return std::nullopt;
  parallel_for(2, [&](Index i) { encode_typed_values(*columns[i]); });
  DictionaryEncoder encoder;
  EncodedPair result;
  for (std::size_t i = 0; i < 2; ++i) {
    const Strings& entries = *columns[i]->dictionary();
    result.codes[i] = columns[i]->take_codes();
    std::vector<char> is_used(entries.size());
    mark(result.codes[i], is_used);
    std::vector<NodeId> used_entries, used_codes;
    for (NodeId entry = 0; entry < entries.size(); ++entry) {
      if (is_used[entry] != 0) used_entries.push_back(entry);
    }
    encoder.encode_rows(
        0, std::ssize(used_entries), [&](Index k) { return entries[used_entries[k]]; }, used_codes);
    std::vector<NodeId> entry_codes(entries.size());
    for (std::size_t k = 0; k < used_entries.size(); ++k) entry_codes[used_entries[k]] = used_codes[k];
    renumber(result.codes[i], entry_codes);
  }
  result.dictionary = encoder.take_dictionary();
  return result;
}

void share_integer_dictionary(Table& table) {
  std::vector<std::vector<NodeId>> codes(table.columns.size());
  std::vector<NodeId> maxima(table.columns.size(), kNone);
  parallel_for(std::ssize(codes), [&](Index c) {
    const TypedValues* typed = table.columns[c].cells.get_typed_values();
    const auto* integers = typed != nullptr ? std::get_if<std::vector<NodeId>>(&typed->values) : nullptr;
    if (integers == nullptr || integers->empty()) return;
    std::uint32_t max = 0;  // a negative or missing value exceeds INT32_MAX
    for (const NodeId integer : *integers) max = std::max(max, static_cast<std::uint32_t>(integer));
    if (max > INT32_MAX || !CellsPiece::fits_dictionary(max, std::ssize(*integers))) return;
    maxima[c] = static_cast<NodeId>(max);
    reserve_large(codes[c], integers->size());
    codes[c].append_range(*integers);
    table.columns[c].cells = {};
  });
  if (maxima.empty()) return;
  const auto dictionary = make_integer_dictionary(codes, std::ranges::max(maxima));
  for (std::size_t c = 0; c < codes.size(); ++c) {
    if (maxima[c] != kNone) table.columns[c].cells = Cells(dictionary, std::move(codes[c]));
  }
}

}  // namespace hiergraph
