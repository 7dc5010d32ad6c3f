#include "dataset/node_types.h"

#include <algorithm>
#include <ranges>

#include "core/error.h"

namespace hiergraph {

bool is_blank(const Column& column) { return std::ranges::all_of(column.cells, &std::string_view::empty); }

std::vector<std::string> list_type_names(const Dataset& data) {
  return {std::from_range, data.node_sets | std::views::transform(&NodeSet::name)};
}

bool has_typed_keys(const Dataset& data) {
  return std::ranges::any_of(data.node_sets, [](const NodeSet& set) { return set.key_suffix.size() > 1; });
}

std::string format_values(std::span<const std::string> values) {
  constexpr std::size_t kMaxValues = 20;
  std::string text;
  for (const std::string& value : values.first(std::min(values.size(), kMaxValues))) {
    if (!value.empty()) (text += text.empty() ? "" : ", ") += quote(value);
  }
  return values.size() > kMaxValues ? text + " and others" : text;
}

Strings make_record_ids(Index record_count) {
  return Strings::generate(record_count, [](Index record) { return std::to_string(record); });
}

std::string make_relation_name(std::string_view source_type, std::string_view target_type) {
  return fmt::format("{}-{}", source_type.empty() ? "untyped" : source_type,
                     target_type.empty() ? "untyped" : target_type);
}

}  // namespace hiergraph
