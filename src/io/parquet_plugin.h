#pragma once

#include <cstdint>
#include <expected>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "hiergraph/arrow_abi.h"
#include "hiergraph/result_table.h"

// The interface of the shared library that links Apache Arrow (`plugins/parquet.cpp`). The two sides may have
// separate copies of the C++ runtime, so no exception crosses it.
namespace hiergraph {

template <class Value>
using PluginResult = std::expected<Value, std::string>;

class ParquetColumnReader {
 public:
  virtual ~ParquetColumnReader() = default;

  // Exports the next chunk, whose buffers Arrow has validated. Returns false after the last one.
  virtual PluginResult<bool> read_chunk(ArrowArray& chunk) = 0;
};

class ParquetFileReader {
 public:
  virtual ~ParquetFileReader() = default;

  // As the footer declares it.
  virtual std::int64_t get_row_count() const = 0;

  // Several threads may each read a column.
  virtual PluginResult<std::unique_ptr<ParquetColumnReader>> open_column(int index) = 0;
};

class ParquetPlugin {
 public:
  // Returns false to stop the writer.
  using Sink = std::function<bool(std::string_view bytes)>;

  virtual ~ParquetPlugin() = default;

  // Exports the file's `schema`. The reader refers to `bytes`.
  virtual PluginResult<std::unique_ptr<ParquetFileReader>> open_file(std::string_view bytes,
                                                                     ArrowSchema& schema) const = 0;

  virtual PluginResult<void> write_table(const ResultTable& table, const Sink& sink) const = 0;
};

// A key in the footer of the files that `write_table` writes.
inline constexpr std::string_view kParquetOutputKey = "hiergraph.output";

}  // namespace hiergraph

// The suffix changes with this interface.
extern "C" [[gnu::visibility("default")]] const hiergraph::ParquetPlugin* hiergraph_get_parquet_plugin_v1();
