#include "table/pandas_index.h"

#include <algorithm>
#include <optional>

#include <nlohmann/json.hpp>

#include "table/arrow_types.h"
#include "table/typed_values.h"

namespace hiergraph {
namespace {

// Returns nullopt for a range without a name, or with another length: a slice keeps its table's metadata.
std::optional<Column> make_range_column(const nlohmann::json& range, Index row_count) {
  const auto get_integer = [&](const char* key) -> std::optional<std::int64_t> {
    const auto found = range.find(key);
    if (found == range.end() || !found->is_number_integer()) return std::nullopt;
    return std::clamp<std::int64_t>(found->get<std::int64_t>(), INT64_MIN / 4, INT64_MAX / 4);
  };
  const auto name = range.find("name");
  const auto start = get_integer("start"), stop = get_integer("stop"), step = get_integer("step");
  if (name == range.end() || !(name->is_string() || name->is_number()) || !start || !stop ||
      step.value_or(0) == 0 || (*stop - *start + *step - (*step > 0 ? 1 : -1)) / *step != row_count)
    return std::nullopt;
  std::vector<std::int64_t> values(row_count);
  for (Index row = 0; row < row_count; ++row) values[row] = *start + row * *step;
  return Column{name->is_string() ? name->get<std::string>() : name->dump(),
                Cells(TypedValues{std::move(values)})};
}

}  // namespace

std::size_t restore_pandas_index(Table& table, const ArrowSchema& schema) {
  const auto metadata =
      nlohmann::json::parse(find_arrow_metadata(schema, "pandas").value_or("{}"), nullptr, false);
  const auto levels = metadata.find("index_columns");
  if (levels == metadata.end() || !levels->is_array()) return 0;
  std::vector<Column>& columns = table.columns;
  Index level_count = 0;
  for (const nlohmann::json& level : *levels) {
    if (level.is_string()) {
      const auto found = std::ranges::find(columns.begin() + level_count, columns.end(),
                                           level.get<std::string>(), &Column::name);
      if (found != columns.end()) std::rotate(columns.begin() + level_count++, found, found + 1);
    } else if (std::optional<Column> range = make_range_column(level, table.rows());
               range && !std::ranges::contains(columns, range->name, &Column::name)) {
      columns.insert(columns.begin() + level_count++, *std::move(range));
    }
  }
  return level_count;
}

}  // namespace hiergraph
