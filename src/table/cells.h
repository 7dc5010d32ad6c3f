#pragma once

#include <memory>
#include <span>
#include <vector>

#include "core/text.h"

namespace hiergraph {

struct TypedValues;

// The values of a column, stored as text, as codes into a dictionary, or as numbers, times or lists
// (`table/typed_values.h`). Every cell can be read as text, which is what a CSV file of the same values would
// hold.
class Cells {
 public:
  Cells() = default;
  explicit Cells(Strings text) : text_(std::move(text)) {}
  // NaN is a missing value. The magnitude of any other must be below kMaxMagnitude.
  explicit Cells(std::vector<double> numbers);
  explicit Cells(TypedValues&& values);
  // Entry i of `dictionary` is the text of the integer i, if `codes` uses it. Columns may share a dictionary.
  Cells(std::shared_ptr<const Strings> dictionary, std::vector<NodeId> codes)
      : dictionary_(std::move(dictionary)), codes_(std::move(codes)), holds_numbers_(true) {}

  // The entries of `dictionary` are any distinct strings.
  static Cells from_text_dictionary(Strings dictionary, std::vector<NodeId> codes);

  template <class GetText>
  static Cells generate(Index count, GetText get_text) {
    return Cells(Strings::generate(count, get_text));
  }

  Index size() const { return dictionary_ ? std::ssize(codes_) : typed_ ? typed_count_ : text_.size(); }
  std::string_view operator[](Index row) const {
    return dictionary_ ? (*dictionary_)[codes_[row]] : typed_ ? get_typed_text(row) : text_[row];
  }
  TextIterator<Cells> begin() const { return {this, 0}; }
  TextIterator<Cells> end() const { return {this, size()}; }

  bool holds_numbers() const { return holds_numbers_; }
  // Requires holds_numbers().
  std::vector<double> to_numbers() const;
  // Requires that the cells are stored as text.
  void push_back(std::string_view text) { text_.push_back(text); }

  // Returns these rows, in the same storage.
  Cells select_rows(std::span<const NodeId> rows) const;

  // The codes are the cells' values only if holds_numbers().
  const Strings* dictionary() const { return dictionary_.get(); }
  const std::vector<NodeId>& codes() const { return codes_; }
  std::vector<NodeId> take_codes() { return std::move(codes_); }

  // Returns nullptr if the cells are stored as text or as codes.
  const TypedValues* get_typed_values() const;

 private:
  struct TypedStorage;

  std::string_view get_typed_text(Index row) const;

  Strings text_;
  std::shared_ptr<const Strings> dictionary_;
  std::vector<NodeId> codes_;
  std::shared_ptr<TypedStorage> typed_;
  Index typed_count_ = 0;
  bool holds_numbers_ = false;
};

// Returns "0", "1", ... up to `max`, with blanks for the integers that none of `columns` has.
std::shared_ptr<const Strings> make_integer_dictionary(const std::vector<std::vector<NodeId>>& columns,
                                                       NodeId max);

// A number of this magnitude or more counts as text.
inline constexpr double kMaxMagnitude = 1e100;

// Returns the shortest text that reads back as `number`. An integer has no exponent, and NaN is empty.
std::string format_cell(double number);

inline void mark(std::span<const NodeId> numbers, std::span<char> marks) {
  for (const NodeId number : numbers) marks[number] = 1;
}

// The cells of one column in one piece of a file. They stay numbers while all are plain whole ones.
class CellsPiece {
 public:
  static constexpr std::size_t kMaxDigits = 9;

  bool holds_numbers() const { return text_.empty(); }

  bool is_text() const { return find_invalid_utf8(text_.letters()) == std::string_view::npos; }
  // Returns whether integers up to `max` in `row_count` rows are dense enough for a dictionary.
  static bool fits_dictionary(Index max, Index row_count) { return max < 2 * row_count + 1024; }

  void reserve(Index rows) { numbers_.reserve(rows); }
  void add_number(NodeId number) { numbers_.push_back(number); }  // only while it holds numbers
  void add(std::string_view cell);

  // Joins each column's pieces. Columns of small numbers get one dictionary, in which a number is its own
  // code.
  static std::vector<Cells> join(std::vector<std::vector<CellsPiece>> columns);

 private:
  void spell_numbers();

  std::vector<NodeId> numbers_;
  Strings text_;
};

}  // namespace hiergraph
