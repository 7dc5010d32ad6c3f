#include "table/cells.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <mutex>
#include <utility>

#include "core/memory.h"
#include "core/pages.h"
#include "core/parallel.h"
#include "core/sparse.h"
#include "table/typed_values.h"

namespace hiergraph {
namespace {

constexpr Index kRowsWorthTrimming = 1 << 22;

}  // namespace

std::shared_ptr<const Strings> make_integer_dictionary(const std::vector<std::vector<NodeId>>& columns,
                                                       NodeId max) {
  std::vector<char> used(max + Index{1});
  for (const std::vector<NodeId>& numbers : columns) mark(numbers, used);
  return std::make_shared<Strings>(Strings::generate(
      std::ssize(used), [&](Index number) { return used[number] != 0 ? fmt::to_string(number) : ""; }));
}

// Few readers need the text of typed values, and most of those stop early, so each block of rows is formatted
// on its first use.
struct Cells::TypedStorage {
  static constexpr Index kBlockRows = 128;

  struct Block {
    std::once_flag is_formatted;
    std::unique_ptr<Strings> text;
  };

  TypedValues values;
  std::vector<Block> blocks = std::vector<Block>(divide_up(values.size(), kBlockRows));
};

Cells::Cells(std::vector<double> numbers) : Cells(TypedValues{std::move(numbers)}) {}

Cells::Cells(TypedValues&& values)
    : typed_(std::make_shared<TypedStorage>(std::move(values))),
      typed_count_(typed_->values.size()),
      holds_numbers_(typed_->values.holds_numbers()) {}

Cells Cells::from_text_dictionary(Strings dictionary, std::vector<NodeId> codes) {
  Cells cells(std::make_shared<Strings>(std::move(dictionary)), std::move(codes));
  cells.holds_numbers_ = false;
  return cells;
}

const TypedValues* Cells::get_typed_values() const { return typed_ ? &typed_->values : nullptr; }

std::string_view Cells::get_typed_text(Index row) const {
  const Index offset = row % TypedStorage::kBlockRows, first_row = row - offset;
  TypedStorage::Block& block = typed_->blocks[row / TypedStorage::kBlockRows];
  std::call_once(block.is_formatted, [&] {
    block.text = std::make_unique<Strings>(
        Strings::generate(std::min(TypedStorage::kBlockRows, size() - first_row),
                          [&](Index i) { return typed_->values.format_row(first_row + i); }));
  });
  return (*block.text)[offset];
}

std::vector<double> Cells::to_numbers() const {
  return typed_ ? typed_->values.to_doubles() : std::vector<double>(std::from_range, codes_);
}

Cells Cells::select_rows(std::span<const NodeId> rows) const {
  if (typed_) return Cells(typed_->values.select_rows(rows));
  if (!dictionary_) return generate(std::ssize(rows), [&](Index i) { return text_[rows[i]]; });
  Cells selected(dictionary_, select(codes_, rows));
  selected.holds_numbers_ = holds_numbers_;
  return selected;
}

std::string format_cell(double number) {
  if (std::isnan(number)) return "";
  if (number == std::floor(number) && std::abs(number) < 0x1p53)
    return fmt::to_string(static_cast<std::int64_t>(number));
  std::array<char, 32> digits{};
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr};
}

void CellsPiece::add(std::string_view cell) {
  if (holds_numbers()) {
    std::uint32_t number = 0;
    const bool plain = !cell.empty() && cell.size() <= kMaxDigits && (cell[0] != '0' || cell.size() == 1);
    if (plain && std::from_chars(cell.begin(), cell.end(), number).ptr == cell.end())
      return add_number(static_cast<NodeId>(number));
    spell_numbers();
  }
  text_.push_back(cell);
}

void CellsPiece::spell_numbers() {
  for (const NodeId number : std::exchange(numbers_, {})) text_.push_back(fmt::to_string(number));
}

std::vector<Cells> CellsPiece::join(std::vector<std::vector<CellsPiece>> columns) {
  std::vector<Cells> cells(columns.size());
  std::vector<std::vector<NodeId>> codes(columns.size());
  std::vector<NodeId> largest(columns.size(), kNone);
  parallel_for(std::ssize(columns), [&](Index c) {
    std::vector<CellsPiece> pieces = std::move(columns[c]);
    Index rows = 0;
    NodeId top = 0;
    for (const CellsPiece& piece : pieces) {
      rows += std::ssize(piece.numbers_);
      for (const NodeId number : piece.numbers_) top = std::max(top, number);
    }
    if (rows > 0 && fits_dictionary(top, rows) && std::ranges::all_of(pieces, &CellsPiece::holds_numbers)) {
      largest[c] = top;
      reserve_large(codes[c], rows);
      for (const CellsPiece& piece : pieces) codes[c].append_range(piece.numbers_);
      return;
    }
    std::vector<Strings> texts;
    for (CellsPiece& piece : pieces) {
      piece.spell_numbers();
      texts.push_back(std::move(piece.text_));
    }
    cells[c] = Cells(Strings::joined(std::move(texts)));
  });
  if (largest.empty()) return cells;
  if (cells[0].size() + std::ssize(codes[0]) >= kRowsWorthTrimming) trim_heap();
  const auto dictionary = make_integer_dictionary(codes, std::ranges::max(largest));
  for (std::size_t c = 0; c < cells.size(); ++c) {
    if (largest[c] != kNone) cells[c] = Cells(dictionary, std::move(codes[c]));
  }
  return cells;
}

}  // namespace hiergraph
