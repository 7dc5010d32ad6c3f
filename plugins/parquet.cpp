// Reads and writes Parquet with Apache Arrow's library, on the calling threads only.

#include <arrow/array/builder_binary.h>
#include <arrow/array/builder_primitive.h>
#include <arrow/c/bridge.h>
#include <arrow/io/memory.h>
#include <arrow/table.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>
#include <parquet/arrow/writer.h>

#include <algorithm>
#include <span>

#include "io/parquet_plugin.h"

namespace hiergraph {
namespace {

// Arrow's default allocator would keep the memory that training needs next.
arrow::MemoryPool* get_pool() { return arrow::system_memory_pool(); }

void check_status(const arrow::Status& status) {
  if (!status.ok()) throw std::runtime_error(status.message());
}

template <class Value>
Value get_value(arrow::Result<Value> result) {
  check_status(result.status());
  return std::move(result).ValueUnsafe();
}

template <class Job>
auto catch_errors(const Job& job) -> PluginResult<decltype(job())> {
  try {
    if constexpr (std::is_void_v<decltype(job())>) {
      job();
      return {};
    } else {
      return job();
    }
  } catch (const std::exception& error) {
    return std::unexpected(error.what());
  }
}

class ColumnReader : public ParquetColumnReader {
 public:
  ColumnReader(std::unique_ptr<parquet::arrow::ColumnReader> reader, std::shared_ptr<arrow::DataType> type,
               std::int64_t batch_rows)
      : reader_(std::move(reader)), type_(std::move(type)), batch_rows_(batch_rows) {}

  PluginResult<bool> read_chunk(ArrowArray& chunk) override {
    return catch_errors([&] {
      if (batch_ == nullptr || next_chunk_ == batch_->num_chunks()) {
        batch_.reset();
        check_status(reader_->NextBatch(batch_rows_, &batch_));
        if (batch_ == nullptr || batch_->length() == 0) return false;
        next_chunk_ = 0;
      }
      const arrow::Array& array = *batch_->chunk(next_chunk_++);
      if (!array.type()->Equals(type_)) throw std::runtime_error("its type differs from the file's schema");
      check_status(array.ValidateFull());
      check_status(arrow::ExportArray(array, &chunk));
      return true;
    });
  }

 private:
  std::unique_ptr<parquet::arrow::ColumnReader> reader_;
  std::shared_ptr<arrow::DataType> type_;
  std::int64_t batch_rows_;
  std::shared_ptr<arrow::ChunkedArray> batch_;
  int next_chunk_ = 0;
};

class FileReader : public ParquetFileReader {
 public:
  FileReader(std::string_view bytes, ArrowSchema& schema) {
    parquet::ReaderProperties properties(get_pool());
    properties.set_page_checksum_verification(true);
    parquet::ArrowReaderProperties arrow_properties(/*use_threads=*/false);
    arrow_properties.set_pre_buffer(false);
    arrow_properties.set_arrow_extensions_enabled(true);  // for UUIDs
    parquet::arrow::FileReaderBuilder builder;
    check_status(builder.Open(
        std::make_shared<arrow::io::BufferReader>(std::make_shared<arrow::Buffer>(bytes)), properties));
    reader_ = get_value(builder.memory_pool(get_pool())->properties(arrow_properties)->Build());
    check_status(reader_->GetSchema(&schema_));
    check_status(arrow::ExportSchema(*schema_, &schema));
  }

  std::int64_t get_row_count() const override { return reader_->parquet_reader()->metadata()->num_rows(); }

  PluginResult<std::unique_ptr<ParquetColumnReader>> open_column(int index) override {
    return catch_errors([&]() -> std::unique_ptr<ParquetColumnReader> {
      std::unique_ptr<parquet::arrow::ColumnReader> column;
      check_status(reader_->GetColumn(index, &column));
      const std::shared_ptr<arrow::DataType>& type = schema_->field(index)->type();
      // A batch should fit the cache, but each batch of a categorical column repeats its dictionary.
      const std::int64_t batch_rows = type->id() == arrow::Type::DICTIONARY ? 1 << 24
                                      : type->num_fields() > 0              ? 1 << 10
                                                                            : 1 << 15;
      return std::make_unique<ColumnReader>(std::move(column), type,
                                            std::min(batch_rows, get_row_count() + 1));
    });
  }

 private:
  std::unique_ptr<parquet::arrow::FileReader> reader_;
  std::shared_ptr<arrow::Schema> schema_;
};

class SinkStream : public arrow::io::OutputStream {
 public:
  explicit SinkStream(const ParquetPlugin::Sink& sink) : sink_(sink) {}

  arrow::Status Write(const void* bytes, std::int64_t size) override {
    position_ += size;
    return sink_({static_cast<const char*>(bytes), static_cast<std::size_t>(size)})
               ? arrow::Status::OK()
               : arrow::Status::IOError("the write was stopped");
  }
  arrow::Result<std::int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

 private:
  const ParquetPlugin::Sink& sink_;
  std::int64_t position_ = 0;
};

// Blank text and negative integers become nulls.
std::shared_ptr<arrow::Array> make_array(const ResultTable::Column& column, std::size_t first,
                                         std::size_t count) {
  return std::visit(
      [&]<class Value>(const std::vector<Value>& values) {
        typename arrow::CTypeTraits<Value>::BuilderType builder(get_pool());
        for (const Value& value : std::span(values).subspan(first, count)) {
          bool is_null = false;
          if constexpr (std::is_same_v<Value, std::string>) is_null = value.empty();
          if constexpr (std::is_integral_v<Value>) is_null = value < 0;
          check_status(is_null ? builder.AppendNull() : builder.Append(value));
        }
        return get_value(builder.Finish());
      },
      column.values);
}

void write_row_groups(const ResultTable& table, std::size_t row_count, const ParquetPlugin::Sink& sink) {
  constexpr std::size_t kRowsPerGroup = 1 << 20;
  arrow::FieldVector fields;
  parquet::WriterProperties::Builder properties;
  properties.memory_pool(get_pool())->compression(parquet::Compression::SNAPPY)->enable_page_checksum();
  for (const ResultTable::Column& column : table.columns) {
    fields.push_back(arrow::field(column.name, make_array(column, 0, 0)->type()));
    if (arrow::is_floating(fields.back()->type()->id())) properties.disable_dictionary(column.name);
  }
  const auto writer = get_value(parquet::arrow::FileWriter::Open(
      *arrow::schema(fields), get_pool(), std::make_shared<SinkStream>(sink), properties.build()));
  for (std::size_t first = 0; first < row_count; first += kRowsPerGroup) {
    check_status(writer->NewRowGroup());
    for (const ResultTable::Column& column : table.columns)
      check_status(
          writer->WriteColumnChunk(*make_array(column, first, std::min(kRowsPerGroup, row_count - first))));
  }
  check_status(
      writer->AddKeyValueMetadata(arrow::key_value_metadata({std::string(kParquetOutputKey)}, {"1"})));
  check_status(writer->Close());
}

class Plugin : public ParquetPlugin {
 public:
  PluginResult<std::unique_ptr<ParquetFileReader>> open_file(std::string_view bytes,
                                                             ArrowSchema& schema) const override {
    return catch_errors(
        [&]() -> std::unique_ptr<ParquetFileReader> { return std::make_unique<FileReader>(bytes, schema); });
  }

  PluginResult<void> write_table(const ResultTable& table, const Sink& sink) const override {
    const auto get_size = [](const auto& values) { return values.size(); };
    return catch_errors([&] {
      write_row_groups(table, table.columns.empty() ? 0 : std::visit(get_size, table.columns[0].values),
                       sink);
    });
  }
};

}  // namespace
}  // namespace hiergraph

const hiergraph::ParquetPlugin* hiergraph_get_parquet_plugin_v1() {
  static const hiergraph::Plugin kPlugin;
  return &kPlugin;
}
