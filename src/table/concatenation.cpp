#include "table/concatenation.h"

#include <algorithm>
#include <optional>

#include "core/memory.h"
#include "table/dictionary_encoder.h"
#include "table/typed_values.h"

namespace hiergraph {
namespace {

template <class Rows>
const Rows* get_rows_if(const Cells& cells) {
  const TypedValues* typed = cells.get_typed_values();
  return typed != nullptr ? std::get_if<Rows>(&typed->values) : nullptr;
}

// Returns nullopt unless each piece holds `Number`, or 32-bit integers that `Number` holds exactly.
template <class Number>
std::optional<Cells> concatenate_numbers(std::vector<Cells>& pieces, Index row_count) {
  const auto is_compatible = [&](const Cells& piece) {
    const bool is_narrow = sizeof(Number) == 8 && get_rows_if<std::vector<std::int32_t>>(piece) != nullptr;
    return (is_narrow || get_rows_if<std::vector<Number>>(piece) != nullptr) &&
           piece.get_typed_values()->time_kind == pieces[0].get_typed_values()->time_kind;
  };
  if (!std::ranges::all_of(pieces, is_compatible)) return std::nullopt;
  const TimeKind time_kind = pieces[0].get_typed_values()->time_kind;
  std::vector<Number> numbers;
  reserve_large(numbers, row_count);
  for (Cells& piece : pieces) {
    if (const auto* rows = get_rows_if<std::vector<Number>>(piece)) {
      numbers.append_range(*rows);
    } else {
      for (const std::int32_t integer : *get_rows_if<std::vector<std::int32_t>>(piece))
        numbers.push_back(is_missing_value(integer) ? kMissing<Number> : static_cast<Number>(integer));
    }
    piece = {};
  }
  return Cells(TypedValues{std::move(numbers), time_kind});
}

Cells concatenate_lists(std::vector<Cells> pieces) {
  Lists all;
  std::vector<Cells> elements;
  Index element_count = 0;
  for (const Cells& piece : pieces) {
    const Lists& lists = *get_rows_if<Lists>(piece);
    for (const auto [begin, length] : lists.ranges) all.ranges.push_back({element_count + begin, length});
    all.marks_single_numbers = all.marks_single_numbers || lists.marks_single_numbers;
    element_count += elements.emplace_back(lists.elements).size();
  }
  pieces.clear();
  all.elements = concatenate_cells(std::move(elements));
  return Cells(TypedValues{std::move(all)});
}

}  // namespace

Cells concatenate_cells(std::vector<Cells> pieces) {
  std::erase_if(pieces, [](const Cells& piece) { return piece.size() == 0; });
  if (pieces.size() <= 1) return pieces.empty() ? Cells() : std::move(pieces[0]);
  if (std::ranges::all_of(pieces, get_rows_if<Lists>)) return concatenate_lists(std::move(pieces));
  Index row_count = 0;
  for (const Cells& piece : pieces) row_count += piece.size();
  for (const auto concatenate : {concatenate_numbers<std::int32_t>, concatenate_numbers<std::int64_t>,
                                 concatenate_numbers<float>, concatenate_numbers<double>}) {
    if (std::optional<Cells> numbers = concatenate(pieces, row_count)) return *std::move(numbers);
  }
  TextColumnBuilder builder(row_count);
  for (Cells& piece : pieces) {
    if (const Strings* dictionary = piece.dictionary()) {
      builder.append_indices(piece.codes(), dictionary->size(),
                             [&](Index code) { return (*dictionary)[code]; });
    } else {
      builder.append_rows(piece.size(), [&](Index row) { return piece[row]; });
    }
    piece = {};
  }
  return builder.finish();
}

}  // namespace hiergraph
