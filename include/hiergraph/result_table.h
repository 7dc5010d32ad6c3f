#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "hiergraph/monitor.h"

namespace hiergraph {

struct WriteOptions {
  /// Unless true, text in .csv and .tsv that a spreadsheet would evaluate as a formula gets a leading
  /// apostrophe, and a notice counts those cells.
  bool exact_ids = false;
  /// As `Options::threads`.
  int threads = 0;
};

/// Named columns of equal length: the result of `predict`, `embed` or `communities`.
struct ResultTable {
  struct Column {
    std::string name;
    /// Blank text and a negative integer mean no value.
    std::variant<std::vector<std::string>, std::vector<int>, std::vector<float>, std::vector<double>> values;
  };

  struct Subject;

  std::vector<Column> columns;
  /// The graph that the rows are about.
  std::shared_ptr<const Subject> subject{};

  std::size_t rows() const;

  /// The values of a column. Throws std::out_of_range if there is none of that name and type.
  template <class T>
  const std::vector<T>& column(std::string_view name) const {
    for (const Column& own : columns) {
      if (const auto* values = std::get_if<std::vector<T>>(&own.values);
          values != nullptr && own.name == name)
        return *values;
    }
    throw std::out_of_range("the table has no such column: " + std::string(name));
  }

  /// For each row, the place of its node or graph in `Data::ids` or `Data::graph_ids`.
  std::vector<int> positions() const;

  /// Writes the file whole or not at all. The extension picks the format: .csv, .tsv, .jsonl, .parquet,
  /// .graphml, or .npy for the number columns, with the others in NAME.ids.csv. An empty path or "-" writes
  /// CSV to standard output.
  void write(const std::string& path, const WriteOptions& options = {}, const Monitor& monitor = {}) const;

  /// Throws InputError if `write` could not use this path, so that a job can be refused before it starts.
  static void check_path(const std::string& path, const std::vector<std::string>& inputs = {});
};

/// Throws InputError if a file could not be written at `path`, or would replace one of `inputs`.
void check_output(const std::string& path, const std::vector<std::string>& inputs = {});

/// Removes the temporary files of all writes in progress, and blocks later ones. For a program about to exit.
void abandon_outputs();

}  // namespace hiergraph
