#include "dataset/schema/neighbor_lists.h"

#include <algorithm>
#include <ranges>
#include <set>

#include "table/numbers.h"

namespace hiergraph {
namespace {

// Drops the brackets and quotes of a list such as "['a', 'b']".
std::vector<std::string_view> split_id_list(std::string_view cell, char separator) {
  constexpr std::string_view kPunctuation = "[]{}'\" ";
  std::vector<std::string_view> ids;
  for (std::string_view id : split(cell, separator)) {
    id.remove_prefix(std::min(id.find_first_not_of(kPunctuation), id.size()));
    if (!id.empty()) ids.push_back(id.substr(0, id.find_last_not_of(kPunctuation) + 1));
  }
  return ids;
}

// One id can contain a separator too, as "Smith, J" and "1,200" do. The evidence for lists is that most of
// their items are also sources, or that each source has one row and lists of several lengths hold numbered
// ids.
bool holds_id_lists(const Cells& sources, const Cells& targets, char separator, const ListedIds& listed_ids) {
  constexpr Index kMaxProbedRows = 1000;
  const auto has_separator = [&](std::string_view cell) { return cell.contains(separator); };
  const auto is_list = [&](std::string_view cell) { return has_separator(cell) && !looks_numeric(cell); };
  if (std::ranges::none_of(std::views::take(targets, kMaxProbedRows), is_list) ||
      std::ranges::any_of(sources, has_separator))
    return false;
  const Interner source_ids(sources);
  std::set<std::size_t> lengths;
  Index id_count = 0, source_count = 0, numbered_count = 0;
  for (const std::string_view cell : std::views::filter(targets, has_separator)) {
    if (listed_ids.contains(cell)) return false;
    const std::vector<std::string_view> ids = split_id_list(cell, separator);
    lengths.insert(ids.size());
    for (const std::string_view id : ids) {
      ++id_count;
      source_count += source_ids.find(id) != kNone ? 1 : 0;
      numbered_count += id.find_first_of("0123456789") != std::string_view::npos ? 1 : 0;
    }
  }
  return 3 * source_count > 2 * id_count ||
         (numbered_count == id_count && source_ids.size() == sources.size() && lengths.size() >= 3);
}

}  // namespace

void expand_neighbor_lists(Table& table, const EdgeColumns& columns, const ListedIds& listed_ids,
                           Reporter& reporter) {
  constexpr std::string_view kSeparators = ",;| ";
  const Cells& targets = columns.target->cells;
  if (targets.holds_numbers()) return;
  const auto* separator = std::ranges::find_if(kSeparators, [&](char candidate) {
    return holds_id_lists(columns.source->cells, targets, candidate, listed_ids);
  });
  if (separator == kSeparators.end()) return;
  std::vector<NodeId> rows;
  Cells neighbors;
  for (NodeId row = 0; row < table.rows(); ++row) {
    std::vector<std::string_view> ids = split_id_list(targets[row], *separator);
    if (ids.empty()) ids.emplace_back();  // the source remains a node
    for (const std::string_view id : ids) neighbors.push_back(id);
    rows.resize(neighbors.size(), row);
  }
  // `columns` points into the table, so its columns are replaced one by one.
  Table expanded = table.select_rows(rows);
  std::ranges::move(expanded.columns, table.columns.begin());
  table.line_jumps = std::move(expanded.line_jumps);
  table.get_cells(*columns.target) = std::move(neighbors);
  reporter.notice(
      "{}: the column {} is read as lists of neighbors; if such a cell is one id, list it in the node table",
      table.name, quote(columns.target->name));
}

}  // namespace hiergraph
