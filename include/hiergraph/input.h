#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// The structs of the Arrow C data interface, as <arrow/c/abi.h> and "hiergraph/arrow_abi.h" define them.
struct ArrowArray;
struct ArrowArrayStream;
struct ArrowSchema;

namespace hiergraph {

/// A table or a matrix in memory, for `Options::inputs`. It copies what it is given, and is read as the same
/// values in a file would be. Its functions throw InputError for values that do not fit together.
class Input {
 public:
  struct Content;

  struct ColumnInfo {
    std::string name;
    /// The Arrow format string of the values, within any dictionary or list.
    std::string format;
    bool is_list = false;
    bool is_categorical = false;
    /// Whether the column was a level of the index of a pandas frame.
    bool is_index = false;
  };

  /// A table with no columns yet.
  Input();

  /// Reads `stream` to its end, and leaves releasing it to the caller. A stream of structs gives a column for
  /// each field, and any other stream gives one column.
  static Input from_arrow(ArrowArrayStream& stream);
  static Input from_arrow(const ArrowSchema& schema, const ArrowArray& array);

  /// Adds a column. NaN and empty text are gaps, and 7.0 is the same id as 7.
  Input& add(const std::string& name, std::span<const std::string_view> values);
  Input& add(const std::string& name, std::span<const std::int64_t> values);
  Input& add(const std::string& name, std::span<const double> values);
  Input& add(const std::string& name, std::span<const float> values);
  Input& add(const std::string& name, const ArrowSchema& schema, const ArrowArray& array);
  /// Adds the column of `table` that has the index `column`.
  Input& add(const std::string& name, const Input& table, std::size_t column);

  /// Declares that the last added column has a string or categorical type, so that its digits are categories
  /// and not numbers.
  Input& declare_text();

  /// `values` holds one row after another.
  static Input dense(std::int64_t rows, std::int64_t columns, std::span<const float> values);

  /// Entries in any order; repeats add up.
  static Input sparse(std::int64_t rows, std::int64_t columns, std::span<const std::int64_t> row_of,
                      std::span<const std::int64_t> column_of, std::span<const float> values);

  std::int64_t get_row_count() const;
  std::vector<ColumnInfo> describe_columns() const;

  /// Returns a column's cells as a CSV file would have them.
  std::vector<std::string> get_text(std::size_t column) const;

  /// Returns a column of numbers, or the elements of a column of vectors with all first elements first. NaN
  /// is a missing value. Any other column gives no values.
  std::vector<double> get_numbers(std::size_t column) const;

  const Content& content() const { return *content_; }
  bool operator==(const Input&) const = default;

 private:
  std::shared_ptr<Content> content_;
};

}  // namespace hiergraph
