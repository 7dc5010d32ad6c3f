// Gephi and yEd store the positions, sizes and colors of a drawing as ordinary node attributes. The colors
// often encode the label, and the positions are a function of the edges.

#include <fmt/format.h>

#include <algorithm>

#include "dataset/schema/column_options.h"
#include "io/formats/formats.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

// Returns the name of the column `name`, in any letter case, if `is_valid` holds for its cells that are not
// missing.
template <class Predicate>
std::optional<std::string> find_valid_column(const Table& nodes, std::string_view name, Predicate is_valid) {
  const Column* column = nodes.find(name);
  const auto is_allowed = [&](std::string_view cell) { return is_gap(cell) || is_valid(cell); };
  return column != nullptr && std::ranges::all_of(column->cells, is_allowed) ? std::optional(column->name)
                                                                             : std::nullopt;
}

bool is_color_channel(std::string_view cell) {
  const double value = parse_number(cell).value_or(-1);
  return value >= 0 && value <= 255;
}

bool is_color_code(std::string_view cell) { return cell.starts_with('#') || cell.starts_with("rgb"); }

// No single name is evidence of a drawing, but two kinds of them together are.
std::vector<std::string> find_drawing_attributes(const Table& nodes, bool has_gephi_keys) {
  const auto select_columns = [&](std::string_view names, auto is_valid) {
    std::vector<std::string> found;
    for (const std::string_view name : split(names, ',')) {
      if (const auto column = find_valid_column(nodes, name, is_valid)) found.push_back(*column);
    }
    return found;
  };
  const auto is_any_value = [](std::string_view /*cell*/) { return true; };
  const bool has_channels = select_columns("r,g,b", is_color_channel).size() == 3;
  const bool has_position = select_columns("x,y", parse_number).size() == 2;
  const bool has_size = !select_columns("size", parse_number).empty();
  std::vector<std::string> attributes = select_columns("color,fill,outline", is_color_code);
  attributes.append_range(select_columns("shape_type", is_any_value));
  const bool has_style = has_channels || !attributes.empty();
  const bool is_drawing = (has_position && (has_style || (has_size && has_gephi_keys))) ||
                          (has_channels && (has_size || has_gephi_keys));
  if (!is_drawing) return {};
  if (has_channels) attributes.append_range(select_columns("r,g,b,alpha", is_color_channel));
  if (has_position) attributes.append_range(select_columns("x,y,z", parse_number));
  attributes.append_range(select_columns("size", parse_number));
  return attributes;
}

void exclude_attributes(RawData& raw, bool has_gephi_keys, const ReadConfig& config, Reporter& reporter) {
  raw.never_features = find_drawing_attributes(*raw.nodes, has_gephi_keys);
  std::map<std::string, ColumnType> forced_types;
  force_column_types(*raw.nodes, config, forced_types, ColumnNumbers::kResolve);
  std::erase_if(raw.never_features, [&](const std::string& name) {
    return name == *config.label || forced_types.contains(name);
  });
  if (raw.never_features.empty()) return;
  reporter.notice(
      "{}: the node attributes {} describe a drawing, so training does not use them; to use one, name it in "
      "--numbers or --categories",
      raw.nodes->name, fmt::join(raw.never_features, ", "));
}

}  // namespace

void exclude_drawing_attributes(RawData& raw, const GraphFile& input, bool has_gephi_keys) {
  if (raw.nodes && !input.config.nodes.given())
    exclude_attributes(raw, has_gephi_keys, input.config, input.reporter);
}

void exclude_gephi_columns(RawData& raw, const ReadConfig& config, Reporter& reporter) {
  const std::vector<Column>& columns = raw.nodes->columns;
  if (columns.size() > 2 && columns[0].name == "Id" && columns[1].name == "Label")
    exclude_attributes(raw, raw.nodes->find("timeset") != nullptr, config, reporter);
}

}  // namespace hiergraph
