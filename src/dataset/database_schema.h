#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/config.h"
#include "core/types.h"

// The keys and time columns of a database. A key is a list of column names in the form that `list_items`
// reads, so that of a single column is its name.
namespace hiergraph {

struct ForeignKey {
  std::string column{};
  std::string table{}, referenced_column{};
  // The rows whose value matches a row of `table`, matches none, or is missing.
  Index matched_count = 0, dangling_count = 0, missing_count = 0;
};

// How a time column is written. Dates and the four epoch units become seconds since 1970.
enum class TimeUnit : std::uint8_t { kNumber, kDate, kSeconds, kMilliseconds, kMicroseconds, kNanoseconds };

struct TableSchema {
  std::string name{};
  std::string primary_key{};  // empty if the table has none
  std::string time_column{};  // empty if the table has none
  std::vector<ForeignKey> foreign_keys{};
  // Without a time column: the foreign keys from whose referenced rows a row takes the latest time.
  std::vector<std::string> time_keys{};
  TimeUnit time_unit = TimeUnit::kNumber;
  DateOrder date_order = DateOrder::kInferred;
  std::vector<std::string> ignored_columns{};  // besides those of `--ignore`
  Index row_count = 0, untimed_row_count = 0;
};

// The nodes of a database are numbered table by table, and within a table by sorted id.
struct DatabaseSchema {
  std::vector<TableSchema> tables{};          // sorted by name; each has a node set, except `edge_table`
  bool has_times = false;                     // whether it was read with `--time`
  std::string label_table{}, label_column{};  // empty without labels, or with a file of dated ones
  // The table whose rows are edges, and its two foreign keys that give their endpoints; or empty.
  std::string edge_table{}, source_column{}, target_column{};

  // Returns nullptr if there is no such table.
  const TableSchema* find_table(std::string_view name) const;
  // Returns whether the row times are seconds since 1970, as opposed to plain numbers.
  bool has_dates() const;
};

// What a schema file, a saved model or SQLite's declarations fix of one table. The rest is inferred.
struct TableOverrides {
  std::string name{};
  bool is_skipped = false;
  std::optional<std::string> primary_key{}, time_column{};
  // An empty `table` says that the column is no key, and an empty `referenced_column` is the primary key.
  std::vector<ForeignKey> foreign_keys{};
  std::optional<std::vector<std::string>> time_keys{}, ignored_columns{};
  std::optional<TimeUnit> time_unit{};
  DateOrder date_order = DateOrder::kInferred;

  // Replaces what `other` fixes.
  void merge(const TableOverrides& other);
};

struct SchemaOverrides {
  std::vector<TableOverrides> tables{};
  bool is_complete = false;  // there are no other tables, and no other keys

  // Compares names in any letter case. Returns nullptr if there is no such table.
  const TableOverrides* find_table(std::string_view name) const;
  // Replaces what `other` fixes.
  void merge(const SchemaOverrides& other);
};

// Returns the key of these columns.
std::string format_key(std::span<const std::string> columns);
inline std::string format_key(const std::string& column) { return format_key({&column, 1}); }

// Returns "TABLE.COLUMN", which is also the name of a foreign key's relation.
std::string qualify_column(std::string_view table, std::string_view column);

}  // namespace hiergraph
