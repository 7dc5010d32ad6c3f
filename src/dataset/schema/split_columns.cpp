#include "dataset/schema/split_columns.h"

#include <algorithm>
#include <array>
#include <utility>

#include "core/error.h"
#include "dataset/schema/column_names.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

constexpr auto kPartNames = std::to_array<std::pair<std::string_view, Part>>({
    {"train", Part::kTrain},
    {"training", Part::kTrain},
    {"val", Part::kValidation},
    {"valid", Part::kValidation},
    {"validation", Part::kValidation},
    {"dev", Part::kValidation},
    {"test", Part::kTest},
    {"testing", Part::kTest},
});

std::optional<Part> find_part(std::string_view name) {
  const auto found = std::ranges::find(kPartNames, name, &std::pair<std::string_view, Part>::first);
  return found == kPartNames.end() ? std::nullopt : std::optional(found->second);
}

std::optional<Part> parse_part(std::string_view cell) {
  if (cell.empty()) return Part::kUnassigned;
  if (const std::optional<Part> part = find_part(lower_case(cell))) return part;
  return is_gap(cell) ? std::optional(Part::kUnassigned) : std::nullopt;
}

struct MaskName {
  Part part;
  std::string fold;  // the digits at the end of the name
  bool is_explicit;  // "train_mask", as opposed to "train" or "is_train"
};

std::optional<MaskName> parse_mask_name(std::string_view column_name) {
  std::string name = canonical_name(column_name);
  const std::size_t fold_offset = name.find_last_not_of("0123456789") + 1;
  const std::string fold = name.substr(fold_offset);
  name.resize(fold_offset);
  const bool is_explicit = name.contains("mask");
  replace_all(name, "masks", "");
  replace_all(name, "mask", "");
  if (name.starts_with("is") || name.starts_with("in")) name.erase(0, 2);
  const std::optional<Part> part = find_part(name);
  return part && (is_explicit || fold.empty()) ? std::optional(MaskName{*part, fold, is_explicit})
                                               : std::nullopt;
}

// Without "mask", a name such as "is_valid" counts only where there are columns for both training and test.
std::vector<std::pair<const Column*, MaskName>> find_masks(const Table& table, const ReadConfig& config,
                                                           const std::unordered_set<const Column*>& ignored) {
  const Column* label = table.find(*config.label);
  std::vector<std::pair<const Column*, MaskName>> masks;
  bool has_train = false, has_test = false;
  for (const Column& column : table.columns) {
    const std::optional<MaskName> name = parse_mask_name(column.name);
    if (!name || &column == label || ignored.contains(&column) ||
        (!name->is_explicit && !holds_flags(column.cells)))
      continue;
    masks.emplace_back(&column, *name);
    has_train = has_train || (!name->is_explicit && name->part == Part::kTrain);
    has_test = has_test || (!name->is_explicit && name->part == Part::kTest);
  }
  if (!has_train || !has_test)
    std::erase_if(masks, [](const auto& mask) { return !mask.second.is_explicit; });
  return masks;
}

}  // namespace

bool has_split_name(const Column& column) {
  return std::ranges::any_of(column.cells, [](std::string_view cell) {
    return parse_part(cell).value_or(Part::kUnassigned) != Part::kUnassigned;
  });
}

bool holds_split_names(const Column& column) {
  return std::ranges::all_of(column.cells,
                             [](std::string_view cell) { return parse_part(cell).has_value(); }) &&
         has_split_name(column);
}

SplitColumns::SplitColumns(const Table& table, const ReadConfig& config,
                           const std::unordered_set<const Column*>& ignored)
    : names(config.split.given() ? table.find(*config.split) : table.find(kSplitNames)) {
  if (!config.split.given() && ignored.contains(names)) names = nullptr;
  const auto found = find_masks(table, config, ignored);
  if (found.empty()) return;
  std::string fold = found[0].second.fold;
  for (const auto& [column, name] : found) {
    if (column != names || holds_split_names(*column)) continue;
    fold = name.fold;  // --split names a mask
    names = nullptr;
  }
  for (const auto& [column, name] : found) {
    if (names == nullptr && name.fold == fold) {
      masks.push_back({column, name.part});
    } else {
      unused_masks.insert(column);
    }
  }
}

bool SplitColumns::contains(const Column* column) const {
  return column == names || std::ranges::contains(masks, column, &Mask::column);
}

std::vector<Part> SplitColumns::read_split(const Table& table, std::span<const NodeId> node_of_row,
                                           Index node_count) const {
  std::vector<Part> parts(node_count, Part::kUnassigned);
  const auto assign_part = [&](Index row, const Column& column, Part part) {
    if (part == Part::kUnassigned) return;
    const Part previous = std::exchange(parts[node_of_row[row]], part);
    if (previous != Part::kUnassigned && previous != part) {
      refuse("{}: this id is in two splits; keep it in one, or pass --ignore {}", table.where(row, column),
             quote(column.name));
    }
  };
  for (Index row = 0; row < table.rows(); ++row) {
    if (node_of_row[row] == kNone) continue;
    if (names != nullptr) {
      const std::optional<Part> part = parse_part(names->cells[row]);
      if (!part) {
        refuse("{}: the split must be train, val, test or blank, not {}; correct it, or pass --ignore {}",
               table.where(row, *names), quote(names->cells[row]), quote(names->name));
      }
      assign_part(row, *names, *part);
    }
    for (const auto& [column, part] : masks) {
      const std::optional<bool> is_set = parse_flag(column->cells[row]);
      if (!is_set && !is_gap(column->cells[row])) {
        refuse("{}: a mask must be true, false or blank, not {}; correct it, or pass --ignore {}",
               table.where(row, *column), quote(column->cells[row]), quote(column->name));
      }
      if (is_set == true) assign_part(row, *column, part);
    }
  }
  if (std::ranges::count(parts, Part::kUnassigned) == node_count) parts.clear();
  return parts;
}

}  // namespace hiergraph
