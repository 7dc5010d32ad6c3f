#include "dataset/schema_file.h"

#include <algorithm>
#include <utility>

#include "core/error.h"
#include "core/json.h"
#include "core/text.h"

namespace hiergraph {
namespace {

// In the order of their enums.
constexpr std::string_view kTimeUnitNames = "number|date|seconds|milliseconds|microseconds|nanoseconds";
constexpr std::string_view kDateOrderNames = "day-first|month-first";

// A value of a schema file, with its location for messages.
class SchemaValue {
 public:
  SchemaValue(const Json& json, std::string location) : json_(json), location_(std::move(location)) {}

  const Json& get_json() const { return json_; }

  // `allowed_keys` has the form "a|b|c", or is empty to allow any key.
  std::vector<std::pair<std::string, SchemaValue>> list_members(std::string_view allowed_keys = "") const {
    if (!json_.is_object()) throw_type_error("an object");
    std::vector<std::pair<std::string, SchemaValue>> members;
    for (const auto& [key, value] : json_.get_ref<const Json::object_t&>()) {
      if (!allowed_keys.empty() && find_choice(allowed_keys, key) < 0)
        refuse("{}: unknown key {}; expected one of {}", location_, quote(key), allowed_keys);
      members.emplace_back(key, SchemaValue(value, fmt::format("{}, {}", location_, quote(key))));
    }
    return members;
  }

  // Null gives an empty string.
  std::string read_name() const {
    if (!json_.is_null() && !json_.is_string()) throw_type_error("a name or null");
    return json_.is_null() ? "" : json_.get<std::string>();
  }

  std::vector<std::string> read_names() const {
    if (json_.is_null()) return {};
    if (json_.is_string()) return {json_.get<std::string>()};
    if (!json_.is_array() || !std::ranges::all_of(json_, &Json::is_string))
      throw_type_error("a column name, a list of them, or null");
    return json_.get<std::vector<std::string>>();
  }

  int read_choice(std::string_view choices) const {
    const int index = json_.is_string() ? find_choice(choices, read_name()) : -1;
    if (index < 0) throw_type_error(fmt::format("one of {}", choices));
    return index;
  }

  [[noreturn]] void throw_type_error(std::string_view expected) const {
    refuse("{}: expected {}, got {}", location_, expected,
           json_.is_string() ? quote(read_name()) : std::string(json_.type_name()));
  }

 private:
  const Json& json_;
  std::string location_;
};

ForeignKey parse_foreign_key(const std::string& column, const SchemaValue& value) {
  if (!value.get_json().is_object()) return {column, value.read_name()};
  ForeignKey key{column};
  for (const auto& [name, member] : value.list_members("table|column")) {
    if (name == "table") key.table = member.read_name();
    if (name == "column") key.referenced_column = format_key(member.read_names());
  }
  if (key.table.empty()) value.throw_type_error("the key 'table'");
  return key;
}

TableOverrides parse_table_overrides(const std::string& name, const SchemaValue& value) {
  TableOverrides table{.name = name, .is_skipped = value.get_json().is_null()};
  if (table.is_skipped) return table;
  for (const auto& [key, member] :
       value.list_members("primary_key|foreign_keys|time_column|time_from|time_unit|date_order|ignore")) {
    if (key == "primary_key") table.primary_key = format_key(member.read_names());
    if (key == "time_column") table.time_column = member.read_name();
    if (key == "time_from") table.time_keys = member.read_names();
    if (key == "time_unit") table.time_unit = static_cast<TimeUnit>(member.read_choice(kTimeUnitNames));
    if (key == "date_order") table.date_order = static_cast<DateOrder>(member.read_choice(kDateOrderNames));
    if (key == "ignore") table.ignored_columns = member.read_names();
    if (key != "foreign_keys") continue;
    for (const auto& [column, reference] : member.list_members())
      table.foreign_keys.push_back(parse_foreign_key(column, reference));
  }
  return table;
}

Json format_key_columns(const std::string& key) {
  const std::vector<std::string> columns = list_items(key);
  return columns.empty() ? Json() : columns.size() == 1 ? Json(columns[0]) : Json(columns);
}

// Without `--time`, it leaves open what reading with `--time` decides.
Json format_table_schema(const TableSchema& table, const DatabaseSchema& schema) {
  Json json = {{"primary_key", format_key_columns(table.primary_key)}, {"foreign_keys", Json::object()}};
  for (const ForeignKey& key : table.foreign_keys) {
    json["foreign_keys"][key.column] =
        key.referenced_column == schema.find_table(key.table)->primary_key
            ? Json(key.table)
            : Json{{"table", key.table}, {"column", format_key_columns(key.referenced_column)}};
  }
  if (!table.time_column.empty()) json["time_column"] = table.time_column;
  if (!schema.has_times) {
    if (!table.ignored_columns.empty()) json["ignore"] = table.ignored_columns;
    return json;
  }
  if (table.time_column.empty()) {
    json["time_column"] = nullptr;
    json["time_from"] = table.time_keys;
  } else {
    json["time_unit"] = get_choice(kTimeUnitNames, static_cast<int>(table.time_unit));
  }
  if (table.date_order != DateOrder::kInferred)
    json["date_order"] = get_choice(kDateOrderNames, static_cast<int>(table.date_order));
  json["ignore"] = table.ignored_columns;
  return json;
}

Json parse_schema_json(std::string_view text, const std::string& source) try {
  constexpr std::size_t kMaxBytes = 1 << 22;
  constexpr int kMaxDepth = 8;
  if (text.size() > kMaxBytes)
    refuse("{} has {} bytes, and the limit of a schema is {}", source, text.size(), kMaxBytes);
  return Json::parse(text, [&](int depth, Json::parse_event_t /*event*/, Json& /*value*/) {
    if (depth > kMaxDepth) refuse("{} is nested more than {} levels deep", source, kMaxDepth);
    return true;
  });
} catch (const Json::exception& error) {
  const std::string_view message = error.what();
  refuse("{} is not valid JSON: {}", source, message.substr(message.find("] ") + 2));
}

}  // namespace

SchemaOverrides parse_schema(std::string_view text, const std::string& source) {
  const Json json = parse_schema_json(text, source);
  SchemaOverrides schema;
  for (const auto& [key, value] : SchemaValue(json, source).list_members("complete|tables")) {
    if (key == "tables") {
      for (const auto& [name, table] : value.list_members())
        schema.tables.push_back(parse_table_overrides(name, table));
    } else if (value.get_json().is_boolean()) {
      schema.is_complete = value.get_json().get<bool>();
    } else {
      value.throw_type_error("true or false");
    }
  }
  return schema;
}

std::string format_schema(const DatabaseSchema& schema, int indent) {
  Json json = {{"complete", true}, {"tables", Json::object()}};
  for (const TableSchema& table : schema.tables)
    json["tables"][table.name] = format_table_schema(table, schema);
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace hiergraph
