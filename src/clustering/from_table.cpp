#include "clustering/from_table.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/interner.h"
#include "dataset/schema/column_names.h"
#include "dataset/schema/graph_membership.h"
#include "dataset/schema/ids.h"
#include "dataset/schema/node_table.h"

namespace hiergraph {
namespace {

// Each node's row in the table, or kNone.
std::vector<NodeId> join(const Table& table, const Column& ids, const Column* sides, const Column* types,
                         const Dataset& data, const Interner& keys) {
  const NodeSet& targets = data.node_sets[data.edges().target_type];
  std::vector<NodeId> node_of(table.rows(), kNone);
  for (NodeId row = 0; row < table.rows(); ++row) {
    if (types != nullptr)
      node_of[row] = keys.find(fmt::format("{}{}{}", ids.cells[row], '\0', types->cells[row]));
    if (node_of[row] == kNone && sides != nullptr && lower_case(sides->cells[row]) == "target")
      node_of[row] = keys.find(std::string(ids.cells[row]) + targets.key_suffix);
    if (node_of[row] == kNone) node_of[row] = keys.find(ids.cells[row]);
  }
  return unique_rows(table, ids, node_of, data.node_count());
}

// Whether each name of `fine` comes with one name of `coarse` only.
bool is_nested(const Column& fine, const Column& coarse) {
  std::map<std::string_view, std::string_view> parents;
  for (Index row = 0; row < fine.cells.size(); ++row) {
    if (fine.cells[row].empty() || coarse.cells[row].empty()) continue;
    if (parents.emplace(fine.cells[row], coarse.cells[row]).first->second != coarse.cells[row]) return false;
  }
  return true;
}

// By their number of names, if that nests them; otherwise the table's columns go from fine to coarse.
std::vector<const Column*> coarse_to_fine(const Table& table, std::initializer_list<const Column*> skipped,
                                          Reporter& reporter) {
  std::vector<const Column*> levels;
  std::map<const Column*, NodeId> name_counts;
  for (const Column& column : table.columns) {
    const bool our_extra = (column.name == "community" || column.name.starts_with("probability")) &&
                           table.find("level1") != nullptr;
    if (std::ranges::contains(skipped, &column) || column.name.empty() || our_extra) continue;
    levels.insert(levels.begin(), &column);
    const Interner names(column.cells);
    name_counts[&column] = names.size() - (names.find("") == kNone ? 0 : 1);
  }
  std::vector<const Column*> sorted = levels;
  std::ranges::stable_sort(sorted, {}, [&](const Column* column) { return name_counts[column]; });
  const auto crossing = std::ranges::adjacent_find(
      sorted, [](const Column* coarse, const Column* fine) { return !is_nested(*fine, *coarse); });
  if (crossing == sorted.end()) return sorted;
  reporter.notice(
      "{}: the groups of {} and {} are not nested, so the columns are taken from fine to coarse as they "
      "stand, and a coarser group splits the finer ones",
      table.name, quote(crossing[0]->name), quote(crossing[1]->name));
  return levels;
}

}  // namespace

Hierarchy hierarchy_from_table(Table table, const Dataset& data, Reporter& reporter) {
  if (table.columns.size() < 2 || std::ssize(table.columns) > kMaxLevels || table.rows() == 0) {
    refuse("{}: a hierarchy needs a column of ids, and 1 to {} columns of groups", table.name,
           kMaxLevels - 1);
  }
  const Interner keys(data.make_keys());
  if (table.header == Header::kUnsure && keys.find(table.columns[0].cells[0]) == kNone)
    table.promote_first_row_to_header();
  const Column* ids = table.find(kIdNames) != nullptr ? table.find(kIdNames) : table.columns.data();
  const Column* sides = data.sides.empty() ? nullptr : table.find(kSideNames);
  const Column* types = data.has_named_types ? table.find(kNodeTypeNames) : nullptr;
  const Column* graphs = data.per_graph ? table.find(kGraphNames) : nullptr;
  match_integer_spellings(table.get_cells(*ids), keys);
  if (data.has_scoped_ids() && graphs != nullptr) scope_ids(table, *ids, *graphs);
  const std::vector<NodeId> row_of = join(table, *ids, sides, types, data, keys);
  if (const Index lacking = std::ranges::count(row_of, kNone); lacking > 0) {
    const std::string example =
        quote(data.id(static_cast<NodeId>(std::ranges::find(row_of, kNone) - row_of.begin())));
    if (2 * lacking > data.node_count())
      refuse("{} lacks most nodes of {}, such as {}; use the same ids in both", table.name, data.name,
             example);
    reporter.notice("{} lacks {}, such as {}; each is a group of its own", table.name,
                    counted(lacking, "node"), example);
  }

  const std::vector<const Column*> levels = coarse_to_fine(table, {ids, sides, types, graphs}, reporter);
  const NodeId nodes = data.node_count();
  std::vector<NodeId> above = data.is_collection() ? data.graphs.group_of : std::vector<NodeId>(nodes);
  std::vector<std::vector<NodeId>> memberships;
  for (std::size_t level = 0; level < levels.size(); ++level) {
    Interner paths;
    std::vector<NodeId> groups(nodes);
    for (NodeId v = 0; v < nodes; ++v) {
      // A blank cell takes the name of the nearest finer group, so that this group stays whole.
      std::size_t named = level;
      while (row_of[v] != kNone && named < levels.size() && levels[named]->cells[row_of[v]].empty()) ++named;
      const bool alone = row_of[v] == kNone || named == levels.size();
      groups[v] =
          paths.add(alone ? std::to_string(v)
                          : fmt::format("{}/{}/{}", above[v], named, levels[named]->cells[row_of[v]]));
    }
    memberships.insert(memberships.begin(), groups);
    above = std::move(groups);
  }
  return Hierarchy::from_memberships(memberships);
}

}  // namespace hiergraph
