#include "dataset/database/primary_keys.h"

#include <algorithm>
#include <ranges>
#include <tuple>

#include "dataset/database/key_names.h"
#include "dataset/schema/column_words.h"
#include "dataset/schema/ids.h"
#include "table/times.h"

namespace hiergraph {
namespace {

// Returns the key that its name alone identifies, such as "id" or "customer_id" in "customers". It prefers
// one whose values are unique, and then one that names the table.
std::string find_conventional_key(DatabaseTable& table, const TableName& table_name) {
  std::tuple<bool, bool, bool> best_rank;
  std::string best;
  for (const Column& column : table.table.columns) {
    if (column.name.empty() || column.name == table.label_column) continue;
    const KeyName name(column.name);
    const bool names_table = table_name.is_id_name(name);
    if (!names_table && !(name.key_word == KeyWord::kStrong && name.is_generic())) continue;
    const std::string key = format_key(column.name);
    const bool is_unique = table.get_key_values(key).is_unique();
    // A repeating "key" is the attribute of a key-value table.
    if (!is_unique && (!table.is_available(column) || (!names_table && name.canonical != "id"))) continue;
    const std::tuple rank(is_unique, names_table, name.canonical.ends_with("id"));
    if (!best.empty() && rank <= best_rank) continue;
    best = key;
    best_rank = rank;
  }
  return best;
}

// Returns the first column if its values are unique, and its name or another table suggests that it is a key.
std::string find_leading_key(Database& database, std::span<const TableName> table_names, Index index) {
  DatabaseTable& table = database.tables[index];
  const auto column = std::ranges::find_if(table.table.columns, [&](const Column& candidate) {
    return table.is_available(candidate) && !candidate.name.starts_with("Unnamed: ");
  });
  if (column == table.table.columns.end()) return "";
  const KeyName name(column->name);
  const NameClass name_class = classify_name(column->name);
  bool is_suggested =
      name.key_word != KeyWord::kAbsent || table_names[index].match_column(name, "") == NameMatch::kExact;
  if (!is_suggested && (name_class == NameClass::kTime || name_class == NameClass::kAmount ||
                        name_class == NameClass::kMeasure))
    return "";
  for (const auto& [other, other_name] : std::views::zip(database.tables, table_names)) {
    if (&other == &table) continue;
    if (other_name.match_column(name, other.schema.primary_key) >= NameMatch::kPartOfColumn) return "";
    is_suggested = is_suggested || std::ranges::any_of(other.table.columns, [&](const Column& other_column) {
                     const KeyName reference(other_column.name);
                     return (reference.canonical == name.canonical && !name.is_generic()) ||
                            table_names[index].match_column(reference, "") >= NameMatch::kPartOfColumn;
                   });
  }
  const std::string key = format_key(column->name);
  const bool is_role = name.is_role() && !table_names[index].names_people();
  return is_suggested && !is_role && !DateColumn::is_likely(*column) && table.get_key_values(key).is_unique()
             ? key
             : "";
}

// Where tables have leading keys of one name and one contains the values of another, the smaller table
// extends the larger one, and its column is a foreign key.
void remove_extension_keys(Database& database, std::vector<std::string>& keys) {
  constexpr double kMinMatchRate = 0.8;
  const auto get_rank = [&](std::size_t t) {
    const DatabaseTable& table = database.tables[t];
    return std::pair(table.table.rows(), table.table.columns.size());
  };
  for (std::size_t child = keys.size(); child-- > 0;) {
    for (std::size_t parent = 0; parent < keys.size() && !keys[child].empty(); ++parent) {
      if (parent == child || canonical_name(keys[parent]) != canonical_name(keys[child]) ||
          keys[parent].empty() || KeyName(keys[child]).is_generic() || get_rank(parent) < get_rank(child))
        continue;
      const KeyOverlap overlap(database.tables[child].get_key_values(keys[child]),
                               database.tables[parent].get_key_values(keys[parent]));
      if (overlap.match_rate >= kMinMatchRate) keys[child].clear();
    }
  }
}

void check_primary_key(DatabaseTable& table) {
  const std::string& key = table.schema.primary_key;
  table.mark_key(key);
  const KeyValues& values = table.get_key_values(key);
  const Index last_row = table.table.rows() - 1;
  if (last_row > 0 && values.codes[last_row] != kNone && table.table.columns.size() > 1 &&
      is_totals_caption(values.values.strings()[values.codes[last_row]])) {
    refuse("{}, line {}: this looks like a row of totals; remove it or, if it is data, move it up",
           table.table.name, table.table.line(last_row));
  }
  if (values.is_unique()) return;
  if (const auto missing = std::ranges::find(values.codes, kNone); missing != values.codes.end()) {
    refuse("{}, line {}: the primary key {} has no value; fill it in, or give another key with --schema",
           table.table.name, table.table.line(missing - values.codes.begin()), quote(key));
  }
  table.check_distinct_values(key, "primary key");
}

}  // namespace

void resolve_primary_keys(Database& database) {
  const std::vector<TableSchema> schemas = database.list_schemas();
  std::vector<TableName> names;
  for (DatabaseTable& table : database.tables) {
    names.emplace_back(table.schema.name, schemas);
    const std::optional<std::string>& given = table.overrides.primary_key;
    if (given && !given->empty()) table.schema.primary_key = table.resolve_key(*given);
    if (!given && !database.is_schema_complete)
      table.schema.primary_key = find_conventional_key(table, names.back());
  }
  std::vector<std::string> leading_keys(names.size());
  for (const auto [index, table] : std::views::enumerate(database.tables)) {
    if (!database.is_schema_complete && !table.overrides.primary_key && table.schema.primary_key.empty())
      leading_keys[index] = find_leading_key(database, names, index);
  }
  remove_extension_keys(database, leading_keys);
  for (const auto& [table, leading_key] : std::views::zip(database.tables, leading_keys)) {
    if (!leading_key.empty()) table.schema.primary_key = leading_key;
    if (!table.schema.primary_key.empty()) check_primary_key(table);
  }
}

}  // namespace hiergraph
