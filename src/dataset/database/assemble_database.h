#pragma once

#include <optional>

#include "core/reporter.h"
#include "dataset/database/database.h"
#include "dataset/dataset.h"

namespace hiergraph {

// What a reader makes of a database.
struct RawDatabase {
  // Each table has its name, its cells and binary columns, and its declarations as overrides.
  Database database{};
  SchemaOverrides overrides{};  // of `--schema` or a saved model, which take precedence
  std::optional<Table> labels{};
  bool is_for_saved_model = false;
};

// Resolves the schema, and returns a dataset with a node set for each table and a relation for each foreign
// key. `required` is as in `assemble`.
Dataset assemble_database(RawDatabase raw, const ReadConfig& config, const ReadConfig& required,
                          Reporter& reporter);

}  // namespace hiergraph
