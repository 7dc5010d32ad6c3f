#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "dataset/database_schema.h"

// The evidence in the names of tables and columns about keys.
namespace hiergraph {

enum class KeyWord {
  kAbsent,
  kWeak,    // "code", "number": often an attribute
  kStrong,  // "id", "uuid", "key"
};

// A column name, split into a word such as "id" and the rest.
struct KeyName {
  std::string canonical;
  std::vector<std::string> words;  // without the key word
  KeyWord key_word = KeyWord::kAbsent;

  explicit KeyName(std::string_view name);

  // Returns whether the name says nothing about an entity, as "id", "code" and "name" do.
  bool is_generic() const;
  // Returns whether it names the role of a row in a relation, as "sender_id" and "created_by" do.
  bool is_role() const;
  // Returns whether that row is usually of the same table, as for "parent_id" and "reports_to".
  bool is_self_reference() const;
};

enum class NameMatch {
  kAbsent,
  kEndOfTable,    // "category_id" for "product_categories"
  kPartOfColumn,  // "home_team_id" for "teams"
  kPrimaryKey,    // the column has the name of the primary key
  kExact,         // "customer_id" or "customer" for "customers"
};

// The spellings by which columns refer to a table.
class TableName {
 public:
  // `tables` are all those of the database, whose names may share a prefix.
  TableName(std::string_view name, std::span<const TableSchema> tables);

  // `primary_key` is that of the table, or empty.
  NameMatch match_column(const KeyName& column, std::string_view primary_key) const;
  // Returns whether `column` is the table's name with a strong key word, as "customer_id" or "customerid" is.
  bool is_id_name(const KeyName& column) const;
  // Returns whether the rows are people or accounts.
  bool names_people() const;
  Index get_word_count() const { return std::ssize(words_); }

 private:
  std::vector<std::string> words_, spellings_;
};

// Returns the indices of the tables with a primary key that `column` names best, and at least by their
// primary key. A generic name such as "id" names all tables whose primary key it is.
std::vector<Index> find_named_tables(std::span<const TableSchema> tables, std::string_view column);

}  // namespace hiergraph
