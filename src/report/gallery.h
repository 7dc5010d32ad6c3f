#pragma once

#include <span>
#include <vector>

#include "report/report_data.h"

namespace hiergraph {

// A graph that is small enough to draw, or the nodes nearest to one node of a larger graph.
struct Exhibit {
  NodeId graph;
  std::vector<NodeId> nodes;
  Index graph_size;
};

// Of a collection, graphs that take turns by label; of one graph, neighbourhoods. `order` lists the rows.
std::vector<Exhibit> choose_exhibits(const ReportData& found, std::span<const NodeId> order);

}  // namespace hiergraph
