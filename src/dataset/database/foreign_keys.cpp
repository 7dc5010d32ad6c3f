#include "dataset/database/foreign_keys.h"

#include <algorithm>
#include <ranges>

#include "dataset/database/key_names.h"
#include "dataset/node_types.h"
#include "dataset/schema/column_words.h"

namespace hiergraph {
namespace {

// A key that a column may reference.
struct KeyCandidate {
  Index table;
  std::string key;
  NameMatch name_match;
  KeyOverlap overlap;
};

// Keeps the candidates for which `is_preferred` is true, if there are any.
template <class Predicate>
void prefer_candidates(std::vector<KeyCandidate>& candidates, Predicate is_preferred) {
  if (std::ranges::any_of(candidates, is_preferred)) std::erase_if(candidates, std::not_fn(is_preferred));
}

// Infers which key one column references.
class ReferenceInference {
 public:
  ReferenceInference(Database& database, std::span<const TableName> table_names, Index table,
                     const Column& column)
      : database_(database),
        table_names_(table_names),
        index_(table),
        table_(database.tables[table]),
        name_(column.name),
        key_(format_key(column.name)),
        has_given_type_(table_.typed_columns.contains(column.name)) {}

  // Returns a key with an empty `table` if the column references none.
  ForeignKey infer_foreign_key() {
    std::vector<KeyCandidate> candidates = find_named_candidates();
    if (candidates.empty() && !has_given_type_ && !database_.declares_foreign_keys)
      candidates = find_value_candidates();
    if (candidates.empty()) return {};
    if (candidates.size() > 1) throw_ambiguity_error(candidates);
    return {key_, database_.tables[candidates[0].table].schema.name, candidates[0].key};
  }

 private:
  static constexpr double kMinMatchRate = 0.8, kMinNamedMatchRate = 0.5, kMatchRateTolerance = 0.05;

  KeyCandidate make_candidate(Index table, const std::string& key, NameMatch match) const {
    return {table, key, match, {table_.get_key_values(key_), database_.tables[table].get_key_values(key)}};
  }

  // Returns the primary key of `parent`, and its other unique columns that are named like the column, as
  // "code" is for "country_code".
  std::vector<std::string> list_referable_keys(DatabaseTable& parent) const {
    std::vector<std::string> keys;
    if (!parent.schema.primary_key.empty()) keys.push_back(parent.schema.primary_key);
    for (const Column& column : parent.table.columns) {
      const KeyName name(column.name);
      const std::string key = format_key(column.name);
      const bool is_named =
          name.key_word != KeyWord::kAbsent &&
          (name.is_generic() ? name_.canonical.ends_with(name.canonical) : name.canonical == name_.canonical);
      if (is_named && &parent != &table_ && key != parent.schema.primary_key &&
          parent.get_key_values(key).is_unique())
        keys.push_back(key);
    }
    return keys;
  }

  // Returns whether the name is evidence enough, whatever the values.
  bool is_named_as_id(const KeyCandidate& candidate) const {
    return table_names_[candidate.table].is_id_name(name_) ||
           (candidate.name_match == NameMatch::kPrimaryKey && name_.key_word == KeyWord::kStrong);
  }

  bool is_supported_by_values(const KeyCandidate& candidate) const {
    constexpr double kMinCoverage = 0.3;
    const KeyOverlap& overlap = candidate.overlap;
    if (is_named_as_id(candidate)) return overlap.match_rate > 0;
    if (has_given_type_) return false;
    if (candidate.name_match == NameMatch::kEndOfTable)
      return overlap.match_rate >= kMinMatchRate && overlap.spans_parent();
    if (name_.key_word == KeyWord::kStrong) return overlap.match_rate >= kMinNamedMatchRate;
    return overlap.match_rate >= kMinMatchRate &&
           (overlap.coverage >= kMinCoverage || overlap.spans_parent() ||
            canonical_name(candidate.key) == name_.canonical);
  }

  std::vector<KeyCandidate> find_named_candidates() const {
    std::vector<KeyCandidate> named;
    for (const auto [t, parent] : std::views::enumerate(database_.tables)) {
      const NameMatch match = table_names_[t].match_column(name_, parent.schema.primary_key);
      if (match == NameMatch::kAbsent || (t == index_ && match != NameMatch::kPartOfColumn)) continue;
      for (const std::string& key : list_referable_keys(parent)) {
        if (list_items(key).size() == 1) named.push_back(make_candidate(t, key, match));
      }
    }
    std::vector<KeyCandidate> candidates = named;
    std::erase_if(candidates,
                  [&](const KeyCandidate& candidate) { return !is_supported_by_values(candidate); });
    if (candidates.empty()) return accept_unmatched_candidate(named);
    // "order_item_id" names "order_items" better than "items".
    const auto get_rank = [&](const KeyCandidate& candidate) {
      return std::tuple(candidate.overlap.match_rate >= kMinNamedMatchRate, candidate.name_match,
                        candidate.name_match == NameMatch::kPartOfColumn
                            ? table_names_[candidate.table].get_word_count()
                            : 0);
    };
    const auto best_rank = std::ranges::max(std::views::transform(candidates, get_rank));
    prefer_candidates(candidates,
                      [&](const KeyCandidate& candidate) { return get_rank(candidate) == best_rank; });
    prefer_higher_match_rates(candidates);
    if (candidates.front().table == candidates.back().table)
      prefer_candidates(candidates, [&](const KeyCandidate& candidate) {
        return canonical_name(candidate.key) == name_.canonical;
      });
    return candidates;
  }

  // Returns the candidate that the name identifies, if the column or the key has no values to compare.
  std::vector<KeyCandidate> accept_unmatched_candidate(std::span<const KeyCandidate> named) const {
    for (const KeyCandidate& candidate : named) {
      DatabaseTable& parent = database_.tables[candidate.table];
      const bool has_no_values = candidate.overlap.filled_count == 0 || parent.table.rows() == 0;
      if (has_no_values && (is_named_as_id(candidate) || (candidate.name_match == NameMatch::kPartOfColumn &&
                                                          name_.key_word == KeyWord::kStrong)))
        return {candidate};
      if (!table_names_[candidate.table].is_id_name(name_) || has_given_type_) continue;
      refuse(
          "{}: no value of the column {} is in {}; they are like {} and {}. Use the same ids in both, or "
          "pass --ignore {}",
          table_.table.name, quote(key_), quote(qualify_column(parent.schema.name, candidate.key)),
          quote(table_.get_key_values(key_).values.strings()[0]),
          quote(parent.get_key_values(candidate.key).values.strings()[0]),
          qualify_column(table_.schema.name, key_));
    }
    return {};
  }

  static void prefer_higher_match_rates(std::vector<KeyCandidate>& candidates) {
    double best_rate = 0;
    for (const KeyCandidate& candidate : candidates) {
      if (candidate.overlap.spans_parent()) best_rate = std::max(best_rate, candidate.overlap.match_rate);
    }
    prefer_candidates(candidates, [&](const KeyCandidate& candidate) {
      return candidate.overlap.match_rate >= best_rate - kMatchRateTolerance;
    });
  }

  // Consecutive integers contain any small number, so they count only for the name of a role, or if the
  // column's values are spread over them.
  std::vector<KeyCandidate> find_value_candidates() const {
    constexpr Index kMinDistinctCount = 3, kMinDenseDistinctCount = 10;
    if ((!name_.is_role() && name_.key_word == KeyWord::kAbsent) || name_.is_generic()) return {};
    const bool is_role = name_.is_role() && (name_.key_word == KeyWord::kStrong || name_.words.size() > 1);
    const bool allows_dense = name_.is_role() || (name_.key_word == KeyWord::kStrong &&
                                                  classify_name(key_) != NameClass::kCategory);
    std::vector<KeyCandidate> candidates;
    for (const auto [t, parent] : std::views::enumerate(database_.tables)) {
      if (list_items(parent.schema.primary_key).size() != 1) continue;
      KeyCandidate candidate = make_candidate(t, parent.schema.primary_key, NameMatch::kAbsent);
      const KeyOverlap& overlap = candidate.overlap;
      const bool allows_table =
          t != index_ || name_.is_self_reference() || (is_role && table_names_[t].names_people());
      if (overlap.match_rate >= kMinMatchRate && (is_role || overlap.distinct_count >= kMinDistinctCount) &&
          (!overlap.is_dense || (allows_dense && allows_table)))
        candidates.push_back(std::move(candidate));
    }
    prefer_higher_match_rates(candidates);
    const Index spanned_count = std::ranges::count_if(
        candidates, [](const KeyCandidate& candidate) { return candidate.overlap.spans_parent(); });
    if (name_.is_self_reference()) prefer_self_reference(candidates);
    if (candidates.empty() ||
        (!is_role && spanned_count == 0 && !(name_.is_self_reference() && candidates[0].table == index_)))
      return {};
    remove_larger_tables(candidates);
    if (is_role && spanned_count == 0)
      prefer_candidates(candidates, [&](const KeyCandidate& candidate) {
        return table_names_[candidate.table].names_people();
      });
    const KeyOverlap& first = candidates[0].overlap;
    if (!name_.is_role() && candidates.size() == 1 && first.is_dense &&
        first.distinct_count < kMinDenseDistinctCount)
      return {};
    return candidates;
  }

  // The manager of a store is in a table of people, and that of an employee in the same table.
  void prefer_self_reference(std::vector<KeyCandidate>& candidates) const {
    const bool is_structural = name_.canonical.contains("parent") || name_.canonical.contains("reply");
    if (!is_structural && !table_names_[index_].names_people())
      prefer_candidates(candidates, [&](const KeyCandidate& candidate) {
        return table_names_[candidate.table].names_people();
      });
    prefer_candidates(candidates, [&](const KeyCandidate& candidate) { return candidate.table == index_; });
  }

  // Removes the tables that contain the values only because they are much larger than one that they span.
  void remove_larger_tables(std::vector<KeyCandidate>& candidates) const {
    constexpr double kMinSizeRatio = 1.5;
    double best_coverage = 0;
    for (const KeyCandidate& candidate : candidates) {
      if (candidate.overlap.spans_parent())
        best_coverage = std::max(best_coverage, candidate.overlap.coverage);
    }
    std::erase_if(candidates, [&](const KeyCandidate& candidate) {
      return !candidate.overlap.spans_parent() &&
             kMinSizeRatio * candidate.overlap.coverage < best_coverage &&
             !(name_.is_role() && table_names_[candidate.table].names_people());
    });
  }

  [[noreturn]] void throw_ambiguity_error(std::span<const KeyCandidate> candidates) const {
    std::vector<std::string> names;
    for (const KeyCandidate& candidate : candidates)
      names.push_back(qualify_column(database_.tables[candidate.table].schema.name, candidate.key));
    refuse(
        R"({}: the column {} is an ambiguous key, whose values match each of {}. Choose with --schema FILE, as in {{"tables": {{"{}": {{"foreign_keys": {{"{}": "{}"}}}}}}}}, or pass --ignore {})",
        table_.table.name, quote(key_), format_values(names), table_.schema.name, key_,
        database_.tables[candidates[0].table].schema.name, qualify_column(table_.schema.name, key_));
  }

  Database& database_;
  std::span<const TableName> table_names_;
  Index index_;
  DatabaseTable& table_;
  KeyName name_;
  std::string key_;
  bool has_given_type_;
};

// Returns `key` with its names spelled as in the database.
ForeignKey resolve_given_key(Database& database, const DatabaseTable& table, const ForeignKey& key) {
  const DatabaseTable* parent = database.find_table(key.table);
  if (parent == nullptr) {
    refuse("{}: the foreign key {} references the table {}, but the tables are {}", table.table.name,
           quote(key.column), quote(key.table), database.format_table_names());
  }
  const std::string& referenced =
      key.referenced_column.empty() ? parent->schema.primary_key : key.referenced_column;
  if (list_items(referenced).size() != list_items(key.column).size()) {
    refuse(
        "{}: the foreign key {} has {}, but the key of {} has {}; name the referenced columns with --schema",
        table.table.name, quote(key.column), counted(std::ssize(list_items(key.column)), "column"),
        quote(key.table), list_items(referenced).size());
  }
  return {key.column, parent->schema.name, parent->resolve_key(referenced)};
}

void add_foreign_key(Database& database, DatabaseTable& table, ForeignKey key, Reporter& reporter) {
  DatabaseTable& parent = *database.find_table(key.table);
  table.mark_key(key.column);
  parent.mark_key(key.referenced_column);
  if (!parent.get_key_values(key.referenced_column).is_unique())
    parent.check_distinct_values(key.referenced_column, "referenced key");
  const KeyValues& values = table.get_key_values(key.column);
  std::vector<NodeId> rows = match_keys(values, parent.get_key_values(key.referenced_column));
  key.dangling_count = std::ranges::count(rows, kDangling);
  key.missing_count = std::ranges::count(rows, kNone);
  key.matched_count = std::ssize(rows) - key.dangling_count - key.missing_count;
  if (key.dangling_count > 0) {
    const Index row = std::ranges::find(rows, kDangling) - rows.begin();
    reporter.notice("{}: the foreign key {} has {} that {} lacks, such as {} on line {}", table.table.name,
                    quote(key.column), counted(key.dangling_count, "dangling value"), quote(key.table),
                    quote(values.values.strings()[values.codes[row]]), table.table.line(row));
  }
  table.references.push_back({&parent - database.tables.data(), std::move(rows)});
  table.schema.foreign_keys.push_back(std::move(key));
}

// Returns the given and the inferred foreign keys of a table, sorted by column.
std::map<std::string, ForeignKey> list_foreign_keys(Database& database,
                                                    std::span<const TableName> table_names, Index index) {
  DatabaseTable& table = database.tables[index];
  std::map<std::string, ForeignKey> keys;
  std::set<const Column*> given_columns;
  for (ForeignKey key : table.overrides.foreign_keys) {
    given_columns.insert_range(table.get_key_columns(key.column));
    key.column = table.resolve_key(key.column);
    keys.insert_or_assign(key.column, key);
  }
  std::erase_if(keys, [&](const auto& entry) {
    return entry.second.table.empty() ||
           !std::ranges::all_of(table.get_key_columns(entry.first),
                                [&](const Column* column) { return table.is_available(*column); });
  });
  for (ForeignKey& key : std::views::values(keys)) key = resolve_given_key(database, table, key);
  for (const Column& column : table.table.columns) {
    if (database.is_schema_complete || !table.is_available(column) || given_columns.contains(&column))
      continue;
    // A primary key is also a foreign key only if it names another table.
    if (format_key(column.name) == table.schema.primary_key &&
        std::ranges::none_of(table_names, [&](const TableName& name) {
          return &name != &table_names[index] && name.is_id_name(KeyName(column.name));
        }))
      continue;
    const ForeignKey key = ReferenceInference(database, table_names, index, column).infer_foreign_key();
    if (!key.table.empty()) keys.emplace(key.column, key);
  }
  return keys;
}

}  // namespace

void resolve_foreign_keys(Database& database, Reporter& reporter) {
  const std::vector<TableSchema> schemas = database.list_schemas();
  std::vector<TableName> names;
  names.reserve(schemas.size());
  for (const TableSchema& schema : schemas) names.emplace_back(schema.name, schemas);
  for (const auto [index, table] : std::views::enumerate(database.tables)) {
    reporter.poll_cancellation();
    for (auto& [column, key] : list_foreign_keys(database, names, index))
      add_foreign_key(database, table, std::move(key), reporter);
  }
}

}  // namespace hiergraph
