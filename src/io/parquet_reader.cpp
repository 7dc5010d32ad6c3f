#include "io/parquet_reader.h"

#include "core/cancellation.h"
#include "core/error.h"
#include "core/memory_budget.h"
#include "core/pages.h"
#include "core/parallel.h"
#include "io/file_names.h"
#include "io/parquet_loader.h"
#include "table/arrow_import.h"
#include "table/arrow_types.h"
#include "table/column_index.h"
#include "table/dictionary_encoder.h"
#include "table/pandas_index.h"

namespace hiergraph {
namespace {

[[noreturn]] void throw_corrupt_column_error(std::string_view reason) {
  refuse("is corrupt ({}); write or copy the file again", reason);
}

Column read_parquet_column(ParquetFileReader& file, int index, const std::string& name,
                           const ArrowSchema& schema) {
  const Index row_count = file.get_row_count();
  return import_arrow_column(name, schema, row_count, [&](const ChunkConsumer& consume) {
    const auto reader = file.open_column(index);
    if (!reader) throw_corrupt_column_error(reader.error());
    Index read_count = 0;
    while (read_count <= row_count) {
      if (Reporter* reporter = CancellationScope::get_current_reporter()) reporter->poll_cancellation();
      ArrowOwner<ArrowArray> chunk;
      const PluginResult<bool> has_chunk = (*reader)->read_chunk(chunk.value);
      if (!has_chunk) throw_corrupt_column_error(has_chunk.error());
      if (!*has_chunk) break;
      consume({schema, chunk.value});
      read_count += chunk.value.length;
    }
    if (read_count != row_count)
      throw_corrupt_column_error(
          fmt::format("it does not have the {} of the footer", counted(row_count, "row")));
  });
}

}  // namespace

bool has_parquet_name(const std::string& name) { return has_extension(name, ".parquet|.pq|.parq"); }

bool is_parquet(const File& file) {
  // The high byte of the footer's length is zero, which no text has.
  return has_parquet_name(file.name) ||
         (file.bytes.starts_with("PAR1") && file.bytes.ends_with(std::string_view("\0PAR1", 5)));
}

bool is_parquet_output(std::string_view bytes) {
  constexpr std::size_t kTailSize = 1 << 16;  // the key is near the end of the footer
  return bytes.substr(bytes.size() - std::min(bytes.size(), kTailSize)).contains(kParquetOutputKey);
}

Table read_parquet(const File& file, const ReadConfig& config) {
  ArrowOwner<ArrowSchema> schema;
  const auto reader = load_parquet_plugin(file.name).open_file(
      file.mapping ? file.mapping->bytes() : file.bytes, schema.value);
  if (!reader || (*reader)->get_row_count() < 0) {
    refuse("{} is corrupt, truncated or not a Parquet file ({}); write or copy it again", file.name,
           reader ? "its row count is negative" : reader.error());
  }
  const std::span fields(schema.value.children, schema.value.n_children);
  const Index row_count = (*reader)->get_row_count();
  if (row_count > INT32_MAX)
    refuse("{} declares {} rows; the limit is {}", file.name, with_commas(row_count), with_commas(INT32_MAX));
  check_memory("reading " + file.name, sizeof(NodeId) * static_cast<double>(row_count) * std::ssize(fields),
               config, "training needs more still");

  Table table{file.name};
  std::unordered_set<std::string> names;
  for (const ArrowSchema* field : fields) {
    const std::string name = get_field_name(*field);
    if (!names.insert(name).second)
      refuse("{}: two columns are named {}; rename one", file.name, quote(name));
    table.columns.push_back({name});
  }
  const auto ignored = find_ignored_columns(table, *config.ignore, ColumnNumbers::kSkip);
  parallel_for(std::ssize(fields), [&](Index c) {
    Column& column = table.columns[c];
    const bool is_unsupported = classify_arrow_type(get_value_schema(*fields[c])) == ArrowKind::kUnsupported;
    try {
      column = is_unsupported && ignored.contains(&column)
                   ? Column{column.name, Cells(std::vector<double>(row_count, NAN))}
                   : read_parquet_column(**reader, static_cast<int>(c), column.name, *fields[c]);
      trim_cells(column.cells);
    } catch (const InputError& error) {
      refuse("{}: {}{}", file.name, error.what(), is_unsupported ? " with --ignore" : "");
    }
  });
  // pandas' to_csv writes no name for an unnamed index.
  const std::size_t level_count = restore_pandas_index(table, schema.value);
  if (level_count == 1 && is_unnamed_index_level(table.columns[0].name)) table.columns[0].name.clear();
  return table;
}

}  // namespace hiergraph
