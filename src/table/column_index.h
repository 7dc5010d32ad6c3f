#pragma once

#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>

#include "table/table.h"

namespace hiergraph {

// Resolves column references like Table::find(), in constant time each. The table must outlive the index.
class ColumnIndex {
 public:
  explicit ColumnIndex(const Table& table);

  const Column* find(std::string_view reference) const;

 private:
  const Table& table_;
  std::unordered_map<std::string, const Column*> by_name_, by_canonical_name_;
};

// Returns the column with this number from 1, or nullptr if `reference` is not such a number.
const Column* find_column_by_number(const Table& table, std::string_view reference);

enum class ColumnNumbers { kResolve, kSkip };

// Returns the columns that `ignore_list`, the value of --ignore, names, and those with Neo4j's :IGNORE type.
std::unordered_set<const Column*> find_ignored_columns(const Table& table, std::string_view ignore_list,
                                                       ColumnNumbers numbers);

// Returns the quoted names of the first 20 columns, for an error message.
std::string format_column_names(const Table& table);

}  // namespace hiergraph
