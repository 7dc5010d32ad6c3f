#include "dataset/schema/sides.h"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <limits>
#include <ranges>

#include "dataset/schema/column_names.h"
#include "dataset/schema/column_words.h"
#include "table/numbers.h"

namespace hiergraph {
namespace {

void separate_sides(ReadEdges& result, const EndpointMasks& masks) {
  Strings keys;
  for (const bool targets : {false, true}) {
    std::vector<NodeId> numbers(result.keys.size());
    for (NodeId v = 0; v < result.keys.size(); ++v) {
      if ((targets ? masks.is_target : masks.is_source)[v] == 0) continue;
      numbers[v] = static_cast<NodeId>(keys.size());
      keys.push_back(targets ? target_key(result.keys[v]) : result.keys[v]);
      result.sides.push_back(targets ? Side::kTarget : Side::kSource);
    }
    renumber(targets ? result.edges.targets : result.edges.sources, numbers);
    renumber_nodes(targets ? result.row_targets : result.row_sources, numbers);
  }
  result.keys = std::move(keys);
  result.shared_ids = true;
}

bool is_integer(std::string_view id) { return id.find_first_not_of("-0123456789") == std::string_view::npos; }

// Returns whether a writer made the names up, as R's "V1" and pandas' "0".
bool has_placeholder_names(const Table& table, const EdgeColumns& columns) {
  std::string stem = canonical_name(columns.source->name);
  stem.resize(stem.find_last_not_of("0123456789") + 1);
  const bool is_numbered = stem != canonical_name(columns.source->name);
  return table.header != Header::kPresent ||
         (is_numbered && std::string_view("  v x c col column field ").contains(" " + stem + " "));
}

bool holds_ratings(const EdgeColumns& columns) {
  const Column* column =
      columns.weight != nullptr || columns.unused.empty() ? columns.weight : columns.unused[0];
  if (column == nullptr) return false;
  Interner values;
  for (const std::string_view cell : column->cells) {
    if (const NodeId count = values.size(); values.add(cell) < count) continue;
    const double rating = parse_number(cell).value_or(-1);
    if (!(rating >= 0 && rating <= 10 && std::fmod(rating, 0.5) == 0)) return false;
  }
  return values.size() >= 3;
}

// Compares the integer ranges of the two columns.
struct RangeComparison {
  bool have_different_ends = false;  // one column has many ids above the other's maximum
  bool are_dense = true;             // each column has nearly every integer of its range

  RangeComparison(std::span<const double> ids, const EndpointMasks& masks) {
    const auto select_ids = [&](const std::vector<char>& mask) {
      return std::views::iota(std::size_t{0}, ids.size()) |
             std::views::filter([&](std::size_t v) { return mask[v] != 0; }) |
             std::views::transform([&](std::size_t v) { return ids[v]; }) | std::ranges::to<std::vector>();
    };
    const std::vector<double> sources = select_ids(masks.is_source), targets = select_ids(masks.is_target);
    const double common_max = std::min(std::ranges::max(sources), std::ranges::max(targets));
    for (const std::vector<double>* column : {&sources, &targets}) {
      const auto [min, max] = std::ranges::minmax(*column);
      const Index excess_count = std::ranges::count_if(*column, [&](double id) { return id > common_max; });
      have_different_ends =
          have_different_ends || (excess_count >= 3 && 10 * excess_count >= std::ssize(*column));
      are_dense = are_dense && static_cast<double>(column->size()) >= 0.9 * (max - min + 1);
    }
  }
};

enum class IdSpaces { kOne, kAmbiguous, kTwo };

// Where two kinds of node are numbered independently, a row has equal ids as often as chance predicts, and
// the two ranges end at different numbers. A graph of one kind has no self-loops or far more of them, and
// often lists each edge in both directions or in order of its ids.
IdSpaces infer_id_spaces(const ReadEdges& result, const EdgeColumns& columns, const EndpointMasks& masks) {
  constexpr Index kMinRows = 10, kMinRowsWithoutLoops = 20, kMinRowsWithoutRatings = 100;
  const EdgeList& edges = result.edges;
  if (edges.size() < kMinRows || !std::ranges::all_of(result.keys, is_integer)) return IdSpaces::kOne;
  Index loop_count = 0;
  for (Index e = 0; e < edges.size(); ++e) loop_count += edges.sources[e] == edges.targets[e] ? 1 : 0;
  std::vector<double> ids(result.keys.size());
  for (Index v = 0; v < result.keys.size(); ++v) ids[v] = parse_number(result.keys[v]).value_or(0);
  const RangeComparison ranges(ids, masks);
  if (loop_count == 0 &&
      !(ranges.have_different_ends && ranges.are_dense && edges.size() >= kMinRowsWithoutLoops))
    return IdSpaces::kOne;
  const bool has_ratings = holds_ratings(columns);
  if (!ranges.have_different_ends && !has_ratings) return IdSpaces::kOne;

  std::vector<Index> out_degrees(ids.size()), in_degrees(ids.size());
  Index ascending_count = 0;
  for (Index e = 0; e < edges.size(); ++e) {
    ++out_degrees[edges.sources[e]];
    ++in_degrees[edges.targets[e]];
    ascending_count += ids[edges.sources[e]] < ids[edges.targets[e]] ? 1 : 0;
  }
  if (ascending_count == 0 || ascending_count + loop_count == edges.size() || out_degrees == in_degrees)
    return IdSpaces::kOne;
  // A list of each node's parent has few targets too.
  if (!has_ratings && (std::ranges::max(out_degrees) == 1 || std::ranges::max(in_degrees) == 1))
    return IdSpaces::kOne;
  double expected_loop_count = 0;
  for (std::size_t v = 0; v < ids.size(); ++v)
    expected_loop_count +=
        static_cast<double>(out_degrees[v] * in_degrees[v]) / static_cast<double>(edges.size());
  const auto observed = static_cast<double>(loop_count);
  const bool is_at_chance =
      observed >= expected_loop_count / 3 - 1.5 && observed <= 3 * expected_loop_count + 3;
  if (loop_count == 0) {
    return has_ratings || (is_at_chance && edges.size() >= kMinRowsWithoutRatings) ? IdSpaces::kAmbiguous
                                                                                   : IdSpaces::kOne;
  }
  if (!is_at_chance) return IdSpaces::kOne;
  return ranges.have_different_ends && has_ratings ? IdSpaces::kTwo : IdSpaces::kAmbiguous;
}

IdSpaces judge_shared_ids(const Table& table, const EdgeColumns& columns, const EndpointMasks& masks,
                          bool has_node_table, const ReadEdges& result) {
  const std::string &source = columns.source->name, &target = columns.target->name;
  if (get_id_space(source) != get_id_space(target)) return IdSpaces::kTwo;
  if (has_placeholder_names(table, columns)) return infer_id_spaces(result, columns, masks);
  const bool names_neighbors =
      canonical_name(target).starts_with("neighbo") || canonical_name(target) == "friends";
  if (names_neighbors || name_one_kind(source, target) || !std::ranges::all_of(result.keys, is_integer))
    return IdSpaces::kOne;
  // A node table suggests one id space, unless the names or the values say otherwise.
  const auto [first, second] = std::minmax({classify_name(source), classify_name(target)});
  const bool are_user_and_item = first == NameClass::kUser && second == NameClass::kItem;
  return has_node_table && !are_user_and_item && infer_id_spaces(result, columns, masks) == IdSpaces::kOne
             ? IdSpaces::kOne
             : IdSpaces::kAmbiguous;
}

Side parse_side(std::string_view cell) {
  const std::string side = lower_case(cell);
  return side == "source" ? Side::kSource : side == "target" ? Side::kTarget : Side::kUnknown;
}

// Matches an endpoint column by name, by Neo4j's id space, or as "movies.csv" with "id" matches "movie_id".
Side find_side_by_name(const Table& table, const Column& ids, std::span<const ColumnUse> edge_columns) {
  if (table.header != Header::kPresent) return Side::kUnknown;
  std::string stem = std::filesystem::path(table.name).filename().string();
  stem = canonical_name(stem.substr(0, stem.find('.')));
  if (stem.ends_with('s')) stem.pop_back();
  const std::string name = canonical_name(ids.name), id_space = get_id_space(ids.name);
  std::vector<Side> matches;
  for (const ColumnUse& use : edge_columns) {
    if (use.role != ColumnRole::kSource && use.role != ColumnRole::kTarget) continue;
    const std::string endpoint = canonical_name(use.column);
    if (endpoint == name || endpoint == name + "id" || endpoint + "id" == name ||
        (name == "id" && (endpoint == stem || endpoint == stem + "id")) ||
        (!id_space.empty() && id_space == get_id_space(use.column)))
      matches.push_back(use.role == ColumnRole::kSource ? Side::kSource : Side::kTarget);
  }
  return matches.size() == 1 ? matches[0] : Side::kUnknown;
}

// The sides on which the edge table has the ids of a node table.
struct KnownSides {
  std::vector<Side> of_row;                  // kUnknown for a new id, or one on both sides
  Index source_count = 0, target_count = 0;  // an id on both sides counts in both
  Index shared_count = 0;

  KnownSides(const Column& ids, const Interner& keys, const ReadEdges& edges) {
    for (const std::string_view id : ids.cells) {
      const NodeId v = keys.find(id);
      const Side side = v == kNone ? Side::kUnknown : edges.sides[v];
      const bool is_source = side == Side::kSource,
                 is_target =
                     side == Side::kTarget || (edges.shared_ids && keys.find(target_key(id)) != kNone);
      source_count += is_source ? 1 : 0;
      target_count += is_target ? 1 : 0;
      shared_count += is_source && is_target ? 1 : 0;
      of_row.push_back(is_source == is_target ? Side::kUnknown : is_source ? Side::kSource : Side::kTarget);
    }
  }

  // Returns the side that has all known ids. With shared ids, the table must list exactly that side.
  Side find_common_side(std::span<const Side> sides) const {
    const auto is_common = [&](Side side, Index count, Index other_count) {
      if (shared_count == 0) return count > 0 && other_count == 0;
      return count == std::ssize(of_row) && count == std::ranges::count(sides, side);
    };
    const bool is_source = is_common(Side::kSource, source_count, target_count),
               is_target = is_common(Side::kTarget, target_count, source_count);
    return is_source == is_target ? Side::kUnknown : is_source ? Side::kSource : Side::kTarget;
  }
};

// If the known rows have one value of `get_value(row)` for each side, gives each other row the side of its
// value.
template <class GetValue>
bool assign_sides_by_value(std::span<Side> sides, GetValue get_value) {
  std::optional<std::string_view> source_value, target_value;
  for (Index row = 0; row < std::ssize(sides); ++row) {
    if (sides[row] == Side::kUnknown) continue;
    std::optional<std::string_view>& value = sides[row] == Side::kSource ? source_value : target_value;
    if (value && value != get_value(row)) return false;
    value = get_value(row);
  }
  if (source_value == target_value) return false;
  for (Index row = 0; row < std::ssize(sides); ++row) {
    if (get_value(row) == source_value) sides[row] = Side::kSource;
    if (get_value(row) == target_value) sides[row] = Side::kTarget;
  }
  return true;
}

// Looks for a column such as a node type, and then for id prefixes such as "u" and "item".
void assign_sides_to_new_rows(const Table& table, const Column& ids, std::span<Side> sides) {
  const Column* label = table.find(kLabelNames);
  for (const Column& column : table.columns) {
    if (&column != &ids && &column != label &&
        assign_sides_by_value(sides, [&](Index row) { return column.cells[row]; }))
      return;
  }
  assign_sides_by_value(sides, [&](Index row) {
    return ids.cells[row].substr(0, ids.cells[row].find_first_of("0123456789_-:"));
  });
}

}  // namespace

void find_sides(const Table& table, const EdgeColumns& columns, const EndpointMasks& masks,
                const ReadConfig& config, bool has_node_table, ReadEdges& result, Reporter& reporter) {
  if (std::ranges::equal(masks.is_source, masks.is_target, std::not_equal_to())) {
    for (const char is_source : masks.is_source)
      result.sides.push_back(is_source != 0 ? Side::kSource : Side::kTarget);
    return;
  }
  const IdSpaces spaces =
      *config.sides == 2 ? IdSpaces::kTwo : judge_shared_ids(table, columns, masks, has_node_table, result);
  if (spaces == IdSpaces::kAmbiguous) {
    refuse(
        "{}: the columns {} and {} have numbers in common. Pass --sides 2 if they number two kinds of thing, "
        "such as people and products, or --sides 1 if one number means one node",
        table.name, quote(columns.source->name), quote(columns.target->name));
  }
  if (spaces == IdSpaces::kOne) return;
  if (!config.sides.given() && has_placeholder_names(table, columns)) {
    reporter.notice(
        "{}: read as ratings with separate ids for sources and targets, as with --sides 2; pass --sides 1 if "
        "one number means one node",
        table.name);
  }
  separate_sides(result, masks);
}

const Column* find_side_column(const Table& table) {
  const Column* column = table.find(kSideNames);
  const auto is_side = [](std::string_view cell) {
    return cell.empty() || parse_side(cell) != Side::kUnknown;
  };
  return column != nullptr && std::ranges::all_of(column->cells, is_side) ? column : nullptr;
}

std::vector<Side> find_row_sides(const Table& table, const Column& ids, const Column* side_column,
                                 const Interner& keys, const ReadEdges& edges, const ReadConfig& config) {
  std::vector<Side> sides(table.rows(), Side::kUnknown);
  for (Index row = 0; side_column != nullptr && row < table.rows(); ++row) {
    const std::string_view cell = side_column->cells[row];
    sides[row] = parse_side(cell);
    if (sides[row] == Side::kUnknown && !cell.empty())
      refuse("{}: the side must be source or target, not {}", table.where(row, *side_column), quote(cell));
  }
  if (side_column != nullptr || edges.sides.empty()) return sides;

  const Side named_side = find_side_by_name(table, ids, edges.columns);
  KnownSides known(ids, keys, edges);
  Side table_side =
      edges.shared_ids && named_side != Side::kUnknown ? named_side : known.find_common_side(edges.sides);
  // An item without edges may have the number of a user.
  const Side other_side = named_side == Side::kSource ? Side::kTarget : Side::kSource;
  const Index conflict = std::ranges::find(known.of_row, other_side) - known.of_row.begin();
  if (!edges.shared_ids && named_side != Side::kUnknown && conflict < table.rows() &&
      is_integer(ids.cells[conflict])) {
    if (!config.sides.given()) {
      refuse(
          "{}: {} is also an id on the other side of the edges. Pass --sides 2 if the sides are numbered "
          "separately, or rename the column to 'id' if the table lists both sides",
          table.where(conflict, ids), quote(ids.cells[conflict]));
    }
    table_side = named_side;
  }
  if (table_side != Side::kUnknown) return std::vector(table.rows(), table_side);
  if (known.shared_count == 0 && std::ranges::contains(known.of_row, Side::kUnknown))
    assign_sides_to_new_rows(table, ids, known.of_row);
  return std::move(known.of_row);
}

}  // namespace hiergraph
