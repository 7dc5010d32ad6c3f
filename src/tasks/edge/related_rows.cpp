#include "tasks/edge/related_rows.h"

#include <algorithm>
#include <cmath>
#include <ranges>
#include <set>

#include "dataset/database_schema.h"
#include "tasks/edge/edge_rows.h"

namespace hiergraph {
namespace {

bool are_tables_joined(const DatabaseSchema& schema, const std::string& a, const std::string& b) {
  const auto references = [&](const std::string& child, const std::string& parent) {
    return std::ranges::contains(schema.find_table(child)->foreign_keys, parent, &ForeignKey::table);
  };
  return references(a, b) || references(b, a);
}

}  // namespace

RelatedRows::RelatedRows(const ModelState& model, const Dataset& data) : data_(data) {
  if (!data.schema) return;
  tables_.tables.reserve(2 * data.node_sets.size());  // the histories point into it
  const std::set endpoint_types{data.relations[0].source_type, data.relations[0].target_type};
  for (const NodeType type : std::views::iota(NodeType{1}, static_cast<NodeType>(data.node_sets.size()))) {
    if (endpoint_types.contains(type)) continue;
    for (const NodeType endpoint_type : endpoint_types) {
      if (are_tables_joined(*data.schema, data.node_sets[type].name, data.node_sets[endpoint_type].name))
        add_history(endpoint_type, type, encode_table_features(model, data.node_sets[type]));
    }
  }
}

void RelatedRows::add_history(NodeType endpoint_type, NodeType row_type, const Matrix& features) {
  RowTable& table = tables_.tables.emplace_back();
  const std::vector<NodeId>& endpoints = data_.node_sets[endpoint_type].nodes;
  std::vector<NodeId> owners, rows;
  for (const NodeId v : endpoints) {
    for (const NodeId u : data_.graph.indices_of(v)) {
      if (data_.node_types[u] != row_type) continue;
      const double time =
          data_.node_times.empty() ? NAN : std::fmax(data_.node_times[v], data_.node_times[u]);
      table.times.push_back(std::fmax(time, -INFINITY));
      owners.push_back(data_.indices_in_set[v]);
      rows.push_back(data_.indices_in_set[u]);
    }
  }
  table.values = select_rows(features.view(), rows);
  std::vector<NodeId> order = sequence(table.size());
  std::ranges::stable_sort(order, {}, [&](NodeId row) { return table.times[row]; });
  histories_.emplace_back(tables_, table, order, select(owners, order), std::ssize(endpoints),
                          features.columns());
  endpoint_types_.push_back(endpoint_type);
}

void RelatedRows::write_row(Pair pair, double time, RowWriter& writer) const {
  constexpr double kMaxLogAge = 50;
  constexpr Index kRecentRowCount = 3;
  for (const NodeId v : {pair.source, pair.target}) {
    for (const auto& [history, type] : std::views::zip(histories_, endpoint_types_)) {
      if (type != data_.node_types[v]) continue;
      const History::Range range = history.find_range(data_.indices_in_set[v], time);
      writer.add(kStructureColumn, std::log1p(range.size()));
      for (const Index rank : {Index{1}, kRecentRowCount}) {
        const double age = range.size() < rank ? INFINITY : time - range.times[range.size() - rank];
        writer.add(kStructureColumn, std::fmin(std::log1p(age), kMaxLogAge));
      }
      for (const Index begin : {Index{0}, range.find_latest(kRecentRowCount)}) {
        std::vector<double> sums(history.get_column_count());
        history.add_rows(range, begin, range.size(), sums.data());
        for (const double sum : sums)
          writer.add(kStructureColumn, sum / static_cast<double>(std::max<Index>(range.size() - begin, 1)));
      }
    }
  }
}

}  // namespace hiergraph
