#pragma once

#include "core/reporter.h"
#include "dataset/database/database.h"
#include "dataset/schema/split_columns.h"

// Joins a table of ids and labels to the table of a database that its id column names.
namespace hiergraph {

class LabelJoin {
 public:
  // The keys of `database` must be resolved. `labels` must outlive the object. Throws InputError unless its
  // ids belong to one table.
  LabelJoin(Database& database, const Table& labels, const ReadConfig& config, Reporter& reporter);

  // Sets the labels of `data`, and its split if the label table has one. With `--time` they are dated
  // queries.
  void set_labels(Dataset& data, const ReadConfig& config, Reporter& reporter) const;

  DatabaseTable& get_table() const { return *table_; }
  const std::string& get_label_name() const { return values_->name; }

 private:
  void find_id_column(Database& database, const ReadConfig& config);

  const Table& labels_;
  const Column *ids_ = nullptr, *values_ = nullptr, *times_ = nullptr;
  SplitColumns split_;
  DatabaseTable* table_ = nullptr;
  std::vector<NodeId> rows_;  // in `table_`, for each row of `labels_`
};

}  // namespace hiergraph
