#pragma once

#include <array>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "dataset/database/key_values.h"
#include "dataset/database_schema.h"

// The tables of a database, with what the stages of `assemble_database` have resolved so far.
namespace hiergraph {

// The rows that one foreign key references.
struct References {
  Index table;
  std::vector<NodeId> rows;  // for each referencing row; may be kNone or kDangling
};

struct DatabaseTable {
  TableSchema schema{};
  Table table{};
  TableOverrides overrides{};
  std::set<std::string> binary_columns{};  // which can be keys, but not features

  std::set<std::string> ignored_columns{};  // by an option or by the schema
  std::set<std::string> typed_columns{};    // whose type an option gives
  std::set<std::string> key_columns{};
  std::string label_column{};
  std::vector<NodeId> row_nodes{};       // the node of each row; empty for an edge table
  std::vector<References> references{};  // for each of `schema.foreign_keys`
  std::vector<double> times{};           // of each row, or NaN; empty without `--time`
  std::vector<char> detached_mask{};     // may be empty; see `is_detached`
  std::map<std::string, KeyValues> key_cache{};

  // Returns whether `row` takes its time from a row that does not exist. It could then be of any time, so
  // its references make no edges.
  bool is_detached(Index row) const { return !detached_mask.empty() && detached_mask[row] != 0; }

  // Returns whether `column` may become a key or the time column.
  bool is_available(const Column& column) const;

  // Throws InputError if the table lacks a column of `key`.
  std::vector<const Column*> get_key_columns(const std::string& key) const;
  // Returns `key` with its columns spelled as in the table.
  std::string resolve_key(const std::string& key) const;
  const KeyValues& get_key_values(const std::string& key);

  // Adds the columns of `key` to `key_columns`. Throws InputError if they hold rounded numbers.
  void mark_key(const std::string& key);
  // Throws InputError if two rows have the same value of `key`.
  void check_distinct_values(const std::string& key, std::string_view key_kind);
  // Leaves `column` out of the features, also when a model reads later data.
  void ignore_column(const Column& column);
};

// A table whose rows are edges, with the indices of the foreign keys that give their sources and targets.
struct EdgeTableKeys {
  DatabaseTable* table = nullptr;
  std::array<Index, 2> keys{};
  // For each key, the node of each row, or kNone. A dangling value is a node without a row.
  std::array<std::vector<NodeId>, 2> endpoints{};
};

struct TableColumn {
  DatabaseTable* table;
  const Column* column;
};

struct Database {
  std::string name{};
  std::vector<DatabaseTable> tables{};
  bool is_schema_complete = false;     // so that no key is inferred
  bool declares_foreign_keys = false;  // so that no foreign key is inferred from values alone

  // Compares names in any letter case. Returns nullptr if there is no such table.
  DatabaseTable* find_table(std::string_view table_name);
  // Returns the table that starts `reference`, if that has the form TABLE.COLUMN, and otherwise nullptr.
  DatabaseTable* find_qualifying_table(std::string_view reference);
  // `reference` is COLUMN, which may be in several tables, or TABLE.COLUMN.
  std::vector<TableColumn> find_columns(std::string_view reference);

  // Returns whether a schema that was saved with `--time` says which columns of `table` are ignored.
  bool has_fixed_columns(const DatabaseTable& table) const {
    return is_schema_complete && table.overrides.ignored_columns &&
           (table.overrides.time_unit || table.overrides.time_keys);
  }

  std::vector<TableSchema> list_schemas() const;
  // Returns the quoted names of the tables, for an error message.
  std::string format_table_names() const;
};

}  // namespace hiergraph
