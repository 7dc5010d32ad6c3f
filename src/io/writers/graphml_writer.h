#pragma once

#include <memory>
#include <vector>

#include "dataset/dataset.h"
#include "hiergraph/result_table.h"
#include "io/writers/output_file.h"

namespace hiergraph {

// What the rows of a result table are about: nodes or, with targets, pairs of them.
struct ResultTable::Subject {
  std::shared_ptr<const Dataset> data;
  std::vector<NodeId> nodes, targets;
  bool of_pairs = false;
};

// The whole graph, with the table's values on its nodes, or on further edges marked `predicted`.
void write_graphml(const ResultTable& table, OutputFile& file);

}  // namespace hiergraph
