#include "tasks/inference/row_selection.h"

#include <utility>

#include "io/writers/graphml_writer.h"

namespace hiergraph {

IndexedTable::IndexedTable(ResultTable table)
    : table_(std::move(table)),
      ids_(*table_.subject->data),
      rows_of_node_(members_of(table_.subject->nodes, table_.subject->data->node_count())) {}

ResultTable IndexedTable::select_rows(const std::string& list) const {
  const std::vector<NodeId> rows = hiergraph::select_rows(rows_of_node_, ids_.find_nodes(list)).indices;
  const ResultTable::Subject& all = *table_.subject;
  ResultTable selected{{},
                       std::make_shared<ResultTable::Subject>(ResultTable::Subject{
                           all.data, select(all.nodes, rows),
                           all.of_pairs ? select(all.targets, rows) : std::vector<NodeId>(), all.of_pairs})};
  for (const ResultTable::Column& column : table_.columns)
    std::visit([&](const auto& values) { selected.columns.push_back({column.name, select(values, rows)}); },
               column.values);
  return selected;
}

}  // namespace hiergraph
