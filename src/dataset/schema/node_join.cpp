#include "dataset/schema/node_join.h"

#include <algorithm>
#include <utility>

#include "dataset/schema/sides.h"

namespace hiergraph {

NodeJoiner::NodeJoiner(ReadEdges& edges, std::string edges_name, const ReadConfig& config, Reporter& reporter)
    : edges_(edges),
      edges_name_(std::move(edges_name)),
      config_(config),
      reporter_(reporter),
      keys_(std::exchange(edges.keys, {})) {}

void NodeJoiner::return_keys() { edges_.keys = std::exchange(keys_, {}).take_strings(); }

void NodeJoiner::normalize_integer_ids(Table& table, const Column& ids) const {
  const auto is_spelled = [](std::string_view id) { return parse_integer_spelling(id).has_value(); };
  if (std::ranges::none_of(ids.cells, is_spelled) || std::ranges::any_of(ids.cells, is_fractional_id) ||
      std::ranges::any_of(keys_.strings(), is_fractional_id))
    return;
  table.get_cells(ids) = Cells::generate(table.rows(), [&](Index row) {
    const std::optional<IntegerSpelling> spelling = parse_integer_spelling(ids.cells[row]);
    if (spelling && spelling->is_rounded) throw_rounded_id_error(table, ids, row, ids.cells[row]);
    return spelling ? spelling->key : std::string(ids.cells[row]);
  });
}

void NodeJoiner::separate_target_keys() {
  Interner separated;
  for (NodeId v = 0; v < keys_.size(); ++v) {
    const std::string_view key = keys_.strings()[v];
    separated.add(edges_.sides[v] == Side::kTarget ? target_key(key) : key);
  }
  keys_ = std::move(separated);
  edges_.shared_ids = true;
}

NodeId NodeJoiner::add_node(const Table& table, const Column& ids, Index row, Side side) {
  const std::string_view id = ids.cells[row];
  if (edges_.sides.empty()) return keys_.add(id);
  const NodeId plain = keys_.find(id);
  if (!edges_.shared_ids && plain != kNone && side != Side::kUnknown &&
      edges_.sides[plain] != Side::kUnknown && edges_.sides[plain] != side)
    separate_target_keys();
  if (edges_.shared_ids && side == Side::kUnknown && keys_.find(target_key(id)) != kNone) {
    if (plain != kNone) {
      refuse(
          "{}: {} is both a source and a target; give the id column the name of its column in {}, or add a "
          "column 'side' of source and target",
          table.where(row, ids), quote(id), edges_name_);
    }
    side = Side::kTarget;
  }
  const NodeId v = keys_.add(edges_.shared_ids && side == Side::kTarget ? target_key(id) : id);
  if (v == std::ssize(edges_.sides)) edges_.sides.push_back(side);
  return v;
}

std::vector<NodeId> NodeJoiner::join_table(Table& table, const Column& ids, const Column* side_column) {
  normalize_integer_ids(table, ids);
  if (!edges_.sides.empty()) edges_.sides.resize(keys_.size(), Side::kUnknown);
  const std::vector<Side> sides = find_row_sides(table, ids, side_column, keys_, edges_, config_);
  const std::vector<char> is_missing = find_missing_ids(ids.cells, ListedIds(ids.cells));
  const NodeId known_count = keys_.size();
  std::vector<NodeId> nodes;
  for (Index row = 0; row < table.rows(); ++row) {
    const std::string_view id = ids.cells[row];
    if (id.empty()) refuse("{}: the id is blank; fill it in or remove the row", table.where(row, ids));
    const bool is_skipped = !is_missing.empty() && is_missing[row] != 0 && keys_.find(id) == kNone &&
                            keys_.find(target_key(id)) == kNone;
    nodes.push_back(is_skipped ? kNone : add_node(table, ids, row, sides[row]));
  }

  const Index skipped_count = std::ranges::count(nodes, kNone);
  const Index joined_count =
      std::ranges::count_if(nodes, [&](NodeId v) { return v != kNone && v < known_count; });
  const bool has_only_ids =
      std::ssize(table.columns) == (side_column == nullptr ? 1 : 2);  // of nodes without edges
  if (!has_only_ids && 5 * joined_count < std::min<Index>(known_count, table.rows() - skipped_count)) {
    const Index row = std::ranges::find_if(nodes, [&](NodeId v) { return v >= known_count; }) - nodes.begin();
    refuse(
        "{} and {} have {} in common: the first has ids like {}, and the second like {}. Use the same ids in "
        "both, or choose other columns with --id, --source and --target",
        table.name, edges_name_, counted(joined_count, "id"), quote(ids.cells[row]),
        quote(keys_.strings()[0]));
  }
  if (skipped_count > 0) {
    const Index row = std::ranges::find(nodes, kNone) - nodes.begin();
    reporter_.notice("{}: skipped {} with a missing id, such as {} on line {}", table.name,
                     counted(skipped_count, "row"), quote(ids.cells[row]), table.line(row));
  }
  const auto new_sides = std::span(edges_.sides).subspan(edges_.sides.empty() ? 0 : known_count);
  if (const Index count = std::ranges::count(new_sides, Side::kUnknown); count > 0) {
    reporter_.notice(
        "{}: the side of {} without edges is unknown, and link prediction treats such nodes as sources; add "
        "a column 'side' of source and target",
        table.name, counted(count, "node"));
  }
  return nodes;
}

}  // namespace hiergraph
