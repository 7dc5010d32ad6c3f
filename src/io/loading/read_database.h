#pragma once

#include <optional>
#include <string>

#include "dataset/database/assemble_database.h"
#include "io/loading/table_parts.h"
#include "io/parts.h"

namespace hiergraph {

// Reads the tables of a database: a directory or archive of tables, a SQLite file, or the inputs whose names
// have the form PATH/TABLE.
class DatabaseReader {
 public:
  // The arguments are as for `read_dataset`, and must outlive the reader.
  DatabaseReader(const ReadConfig& config, const ReadConfig& required, bool is_for_saved_model,
                 SourceMap& source_map, Reporter& reporter);

  // Returns whether `path` is a SQLite file or a set of inputs, for which there are no `Parts`.
  static bool is_database_path(const std::string& path, const ReadConfig& config);
  // Returns whether `parts` is a database whatever its files are named: it is a SQLite image, or has a
  // schema.
  bool is_declared_database(const Parts& parts) const;

  // `parts` is empty if `is_database_path`.
  Dataset read_dataset(Parts& parts);
  // The same for a directory whose part files could also be one edge table. Returns nullopt and leaves
  // `parts` unchanged if they are.
  std::optional<Dataset> read_dataset_if_related(Parts& parts);

 private:
  bool is_selected(const std::string& name, bool is_view) const;
  Database read_tables(Parts& parts);
  void read_table_files(Parts& parts, Database& database);
  Dataset assemble_tables(Database database, Parts& parts);

  ReadConfig config_;
  const ReadConfig& required_;
  SourceMap& source_map_;
  Reporter& reporter_;
  RawDatabase raw_;
  std::vector<std::string> label_files_;  // of the table "labels" in a directory
};

}  // namespace hiergraph
