#pragma once

#include <string>
#include <unordered_set>
#include <vector>

#include "core/config.h"
#include "dataset/dataset.h"

namespace hiergraph {

struct Input::Content {
  Table table;
  std::vector<ColumnInfo> column_infos;
  std::unordered_set<std::string> names;
  FeatureMatrix matrix;

  // Throws InputError if its name is taken or its length differs.
  void add_column(Column column, ColumnInfo info);

  Table to_table(const std::string& name) const;

  // The same, after prepare_edge_frame().
  Table to_edge_table(const std::string& name) const;

  FeatureMatrix to_matrix(const std::string& name) const;
};

// Prepares a frame or a Parquet table for use as edges. Sets Header::kAbsent if the names are placeholders,
// such as "0", "1" or "column_1", "column_2".
Table prepare_edge_frame(Table table);

// Removes the unnamed index of a frame of edges if it numbers the rows or the other columns have no names.
Table drop_row_index(Table table);

// The input that stands for this path, or null.
inline const Input::Content* find_input(const ReadConfig& config, const std::string& path) {
  const auto found = config.inputs.find(path);
  return found == config.inputs.end() ? nullptr : &found->second.content();
}

}  // namespace hiergraph
