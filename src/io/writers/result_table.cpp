#include "hiergraph/result_table.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <charconv>
#include <concepts>
#include <filesystem>

#include <nlohmann/json.hpp>

#include "core/cancellation.h"
#include "core/error.h"
#include "core/escape.h"
#include "core/parallel.h"
#include "core/text.h"
#include "io/npy.h"
#include "io/parquet_loader.h"
#include "io/records.h"
#include "io/writers/graphml_writer.h"
#include "io/writers/output_file.h"
#include "io/writers/parquet_writer.h"

namespace hiergraph {
namespace {

enum class Format { kCsv, kTsv, kJsonLines, kParquet, kNpy, kGraphml };

Format format_of(const std::string& path) {
  const std::string extension = lower_case(std::filesystem::path(path).extension().string());
  if (extension == ".csv" || extension.empty()) return Format::kCsv;
  if (extension == ".tsv") return Format::kTsv;
  if (extension == ".jsonl") return Format::kJsonLines;
  if (extension == ".parquet") return Format::kParquet;
  if (extension == ".npy") return Format::kNpy;
  if (extension == ".graphml") return Format::kGraphml;
  refuse("cannot write {}: the name must end in .csv, .tsv, .jsonl, .parquet, .npy or .graphml", path);
}

// The settings of append_cell(), and its count of the cells that got a leading apostrophe.
struct CellFormatter {
  Format format;
  bool exact_ids;
  Index escaped_count = 0;
};

void append_cell(std::string& out, const std::string& text, CellFormatter& formatter) {
  if (formatter.format == Format::kJsonLines) {
    out += text.empty() ? "null" : escape_json_control_characters(nlohmann::json(text).dump());
    return;
  }
  // A spreadsheet may split at any of these delimiters, and a first # would read back as a comment.
  const bool quoted =
      text.find_first_of(",;\t\"\r\n") != std::string::npos || text.starts_with('#') || text.starts_with('%');
  if (quoted) out += '"';
  if (!formatter.exact_ids && needs_apostrophe(text)) {
    out += '\'';
    ++formatter.escaped_count;
  }
  for (const char letter : text) out.append(letter == '"' ? 2 : 1, letter);
  if (quoted) out += '"';
}

void append_cell(std::string& out, int value, const CellFormatter& formatter) {
  if (value >= 0) out += std::to_string(value);
  if (value < 0 && formatter.format == Format::kJsonLines) out += "null";
}

template <std::floating_point Number>
void append_cell(std::string& out, Number value, const CellFormatter& /*formatter*/) {
  std::array<char, 32> digits{};
  out.append(digits.data(),
             std::to_chars(digits.begin(), digits.end(), value).ptr);  // the shortest that reads back
}

// Returns the number of cells that got a leading apostrophe.
Index write_text(const ResultTable& table, Format format, bool exact_ids, OutputFile& file) {
  CellFormatter header_formatter{format, exact_ids};
  const bool json = format == Format::kJsonLines;
  std::vector<std::string> prefixes;
  std::string header;
  for (const ResultTable::Column& column : table.columns) {
    std::string prefix = format == Format::kTsv ? "\t" : ",";
    if (prefixes.empty()) prefix = json ? "{" : "";
    append_cell(json ? prefix : header += prefix, column.name, header_formatter);
    prefixes.push_back(json ? prefix + ":" : prefix);
  }
  if (!json) file.write(header + "\n");

  std::atomic<Index> escaped_count = header_formatter.escaped_count;
  constexpr Index kCellsPerTask = 1 << 15, kTasksPerWrite = 64;
  const Index rows = static_cast<Index>(table.rows()),
              task_rows = divide_up(kCellsPerTask, std::ssize(table.columns));
  for (Index first = 0; first < rows; first += task_rows * kTasksPerWrite) {
    std::vector<std::string> pieces(kTasksPerWrite);
    parallel_ranges(
        std::min(rows - first, task_rows * kTasksPerWrite), task_rows, [&](Index begin, Index end) {
          std::string out;
          CellFormatter formatter{format, exact_ids};
          for (Index row = first + begin; row < first + end; ++row) {
            for (std::size_t i = 0; i < prefixes.size(); ++i) {
              std::visit([&](const auto& values) { append_cell(out += prefixes[i], values[row], formatter); },
                         table.columns[i].values);
            }
            out += json ? "}\n" : "\n";
          }
          pieces[begin / task_rows] = std::move(out);
          escaped_count += formatter.escaped_count;
        });
    for (const std::string& piece : pieces) file.write(piece);
  }
  return escaped_count;
}

std::string ids_path(const std::string& path) {
  return std::filesystem::path(path).replace_extension(".ids.csv").string();
}

Index write_npy(const ResultTable& table, const std::string& path, bool exact_ids) {
  ResultTable text;
  std::vector<const ResultTable::Column*> numbers;
  for (const ResultTable::Column& column : table.columns) {
    if (std::holds_alternative<std::vector<std::string>>(column.values)) {
      text.columns.push_back(column);
    } else {
      numbers.push_back(&column);
    }
  }
  Matrix matrix(static_cast<Index>(table.rows()), std::ssize(numbers));
  parallel_ranges(matrix.rows(), 256, [&](Index begin, Index end) {
    for (Index i = 0; i < matrix.columns(); ++i) {
      const auto copy = [&]<class T>(const std::vector<T>& values) {
        if constexpr (std::is_arithmetic_v<T>) {
          for (Index row = begin; row < end; ++row) matrix[row][i] = static_cast<float>(values[row]);
        }
      };
      std::visit(copy, numbers[i]->values);
    }
  });
  OutputFile ids(ids_path(path)), values(path);
  const Index escaped_count = write_text(text, Format::kCsv, exact_ids, ids);
  values.write(to_npy(matrix.view()));
  ids.commit();
  values.commit();
  return escaped_count;
}

Index write_table(const ResultTable& table, const std::string& path, bool exact_ids) {
  const Format format = format_of(path);
  if (format == Format::kNpy) return write_npy(table, path, exact_ids);
  OutputFile file(path);
  Index escaped_count = 0;
  if (format == Format::kGraphml) {
    write_graphml(table, file);
  } else if (format == Format::kParquet) {
    write_parquet(table, path, file);
  } else {
    escaped_count = write_text(table, format, exact_ids, file);
  }
  file.commit();
  return escaped_count;
}

}  // namespace

std::size_t ResultTable::rows() const {
  return columns.empty() ? 0
                         : std::visit([](const auto& values) { return values.size(); }, columns[0].values);
}

std::vector<int> ResultTable::positions() const {
  expect(subject && subject->data, "the table is about a graph");
  return select(positions_in(subject->data->output_order, subject->data->node_count()), subject->nodes);
}

void ResultTable::check_path(const std::string& path, const std::vector<std::string>& inputs) {
  if (format_of(path) == Format::kNpy) check_output(ids_path(path), inputs);
  check_output(path, inputs);
  if (format_of(path) == Format::kParquet) load_parquet_plugin(path);
}

void ResultTable::write(const std::string& path, const WriteOptions& options, const Monitor& monitor) const {
  Reporter reporter(monitor);
  Index escaped_count = 0;
  with_threads(options.threads, [&] {
    const CancellationScope scope(&reporter);
    escaped_count = write_table(*this, path, options.exact_ids);
  });
  if (escaped_count > 0) {
    reporter.notice(
        "{} changed by a leading apostrophe, which stops a spreadsheet from evaluating text as a formula; "
        "--exact-ids writes ids and labels unchanged",
        counted(escaped_count, "cell was", "cells were"));
  }
}

}  // namespace hiergraph
