#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

// The evidence in column names about which columns hold an edge's endpoints.
namespace hiergraph {

// Returns whether `list`, which has a space on both sides of each word, has `word` or its singular.
bool has_word(std::string_view list, const std::string& word);

// Splits at punctuation, digits and camel case, and takes a trailing "id" off a known word. Drops a type
// annotation such as ":int".
std::vector<std::string> split_words(std::string_view name);

// What a column's name says about its values.
enum class NameClass {
  kUnknown,
  kUser,      // "customer_id": an id of the side that usually comes first
  kItem,      // "movieId": an id of the other side
  kNodeId,    // "gene", "from_address"
  kRecordId,  // "id", "transaction_id": usually identifies the row
  kCategory,  // "type", "relation"
  kTime,      // "timestamp", "created_at"
  kAmount,    // "price", "count"
  kMeasure,   // any other attribute: "score", "latitude", "comment"
};

NameClass classify_name(std::string_view name);

inline bool is_id_name(NameClass name) {
  return name == NameClass::kUser || name == NameClass::kItem || name == NameClass::kNodeId;
}

// Two columns whose names differ only in a pair of markers, such as "nameOrig" and "nameDest".
struct PairedNames {
  std::size_t source, target;
  bool is_strong;  // false for markers that often mean something else: 1 and 2, x and y, start and end
  bool has_stem;   // the names hold more than the markers
};

// Returns at most a few pairs for each name, in time linear in the number of names.
std::vector<PairedNames> find_paired_names(std::span<const std::string> names);

// Returns "(Person)" for Neo4j's ":START_ID(Person)" and "name:ID(Person)", and otherwise an empty string.
std::string get_id_space(const std::string& name);

// Returns whether `name` refers to a row of its own table, as "parent_id" does beside "id".
bool is_self_reference_name(std::string_view name);

}  // namespace hiergraph
