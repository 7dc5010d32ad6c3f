#include "core/config.h"

#include <algorithm>

#include "core/text.h"

namespace hiergraph {
namespace {

// In the order of HierarchyKind. A saved model has the last one in place of the path of a table.
constexpr std::string_view kHierarchyNames =
    "louvain|leiden|girvan-newman|learned|random|none|diffpool|(table)";

template <class Settings>
Settings override_settings(Settings result, const Settings& other) {
  Settings::for_each([&](const OptionInfo&, auto member) {
    if ((other.*member).given()) result.*member = other.*member;
  });
  for (const auto& [name, input] : other.inputs) result.inputs.insert_or_assign(name, input);
  if (other.ranks) result.ranks = other.ranks;
  return result;
}

template <class Settings>
Settings select_group(const Settings& settings, OptionGroup group) {
  Settings result;
  Settings::for_each([&](const OptionInfo& info, auto member) {
    if (info.group == group) result.*member = settings.*member;
  });
  if (group == OptionGroup::kResources) result.ranks = settings.ranks;
  return result;
}

}  // namespace

int find_choice(std::string_view choices, std::string_view value) {
  const std::vector<std::string_view> names = split(choices, '|');
  const auto found = std::ranges::find(names, value);
  return found == names.end() ? -1 : static_cast<int>(found - names.begin());
}

std::string get_choice(std::string_view choices, int index) {
  const std::vector<std::string_view> names = split(choices, '|');
  return std::string(index < std::ssize(names) ? names[index] : "");
}

HierarchySource parse_hierarchy_source(const std::string& value) {
  const int index = find_choice(kHierarchyNames, value);
  if (index < 0) return {HierarchyKind::kTable, value};
  return {static_cast<HierarchyKind>(index)};
}

std::string format_hierarchy_source(const HierarchySource& source) {
  return source.path.empty() ? get_choice(kHierarchyNames, static_cast<int>(source.kind)) : source.path;
}

bool ReadConfig::ignores_weights() const { return *weight == "none"; }
bool ReadConfig::ignores_node_types() const { return *node_type == "none"; }
bool ReadConfig::ignores_edge_types() const { return *edge_type == "none"; }

Config Config::from_options(const Options& options) {
  Config config;
#define HIERGRAPH_CONVERT(group, type, name, fallback, allowed, help) \
  if (options.name.given()) config.name = to_typed_value<type>(allowed, *options.name);
  HIERGRAPH_OPTIONS(HIERGRAPH_CONVERT, HIERGRAPH_CONVERT)
#undef HIERGRAPH_CONVERT
  Options::for_each([&]<class T>(const OptionInfo& info, Option<T> Options::* member) {
    if constexpr (std::is_same_v<T, std::string>) {
      if (!info.allowed.ends_with("FILE") && info.allowed != "DIR") return;
      for (const std::string_view path : hiergraph::split(*(options.*member), '\n'))
        config.option_paths.emplace_back(path);
    }
  });
  config.inputs = options.inputs;
  config.ranks = options.ranks;
  return config;
}

Options Config::to_options() const {
  Options options;
#define HIERGRAPH_CONVERT(group, type, name, fallback, allowed, help) \
  if ((name).given()) options.name = to_public_value(allowed, *(name));
  HIERGRAPH_OPTIONS(HIERGRAPH_CONVERT, HIERGRAPH_CONVERT)
#undef HIERGRAPH_CONVERT
  return options;
}

Config Config::overridden_by(const Config& other) const {
  Config result = override_settings(*this, other);
  if (other.deadline) result.deadline = other.deadline;
  return result;
}

Options Options::overridden_by(const Options& other) const {
  Options result = override_settings(*this, other);
  result.uses_flag_names |= other.uses_flag_names;
  return result;
}

Config Config::only(OptionGroup group) const {
  Config result = select_group(*this, group);
  if (group == OptionGroup::kResources) result.deadline = deadline;
  return result;
}

Options Options::only(OptionGroup group) const { return select_group(*this, group); }

}  // namespace hiergraph
