#pragma once

#include "tasks/edge/edge_table.h"
#include "tasks/tabular/table_search.h"

namespace hiergraph {

// Trains the members of an edge model on one split of the records, and weighs them on its validation rows.
// Validation labels are input for the test rows, as they are for the saved model.
class EdgeSearch {
 public:
  // `coding` has its scale fitted.
  EdgeSearch(RunContext context, const TargetCoding& coding, Split split);

  // Also sets the scores of `run`.
  void train(Run& run);
  void add_baselines(Run& run);
  ModelState finish();

  // Returns a row for each of `Split::held_out()`.
  const Matrix& get_held_out_predictions() const { return search_->get_held_out_predictions(); }

 private:
  TableSplit build_tables() const;

  RunContext context_;
  const Dataset& data_;
  const Config& config_;
  Split split_;
  ModelState model_;
  SparseMatrix labels_;  // of all records
  Hierarchy hierarchy_;
  std::optional<TableSearch> search_;
};

}  // namespace hiergraph
