#include "io/loading/parquet_parts.h"

#include <algorithm>
#include <filesystem>

#include "core/error.h"
#include "io/file_names.h"
#include "io/loading/table_parts.h"
#include "io/parquet_reader.h"

namespace hiergraph {
namespace {

// The directory of a Delta Lake table keeps the files of deleted and replaced rows too.
void check_not_delta_table(std::filesystem::path part) {
  while (is_hive_partition(part)) part = part.parent_path();
  if (std::error_code error; std::filesystem::exists(part.parent_path() / "_delta_log", error))
    refuse("{} is a Delta Lake table, whose files may hold deleted rows; export it as plain Parquet",
           part.parent_path().string());
}

}  // namespace

bool has_parquet_file(const std::vector<File>& files) { return std::ranges::any_of(files, is_parquet); }

std::vector<Table> read_parquet_parts(std::vector<File> files, const ReadConfig& config) {
  if (const auto other = std::ranges::find_if_not(files, is_parquet); other != files.end())
    refuse("{} is Parquet, but {} is not; give the parts of a table one format",
           std::ranges::find_if(files, is_parquet)->name, other->name);
  if (files.size() > 1) check_not_delta_table(files[0].name);
  std::vector<Table> tables;
  for (File& file : files) {
    const bool is_last = &file == &files.back();
    Table table = read_parquet(unpack_one(std::move(file)), config);
    if (files.size() > 1) add_partition_columns(table);
    if (table.rows() > 0 || (tables.empty() && is_last)) tables.push_back(std::move(table));
  }
  return tables;
}

}  // namespace hiergraph
