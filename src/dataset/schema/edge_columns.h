#pragma once

#include <span>
#include <string>

#include "core/config.h"
#include "core/interner.h"
#include "core/reporter.h"
#include "dataset/dataset.h"
#include "dataset/schema/ids.h"

namespace hiergraph {

// The columns of an edge table that have a role.
struct EdgeColumns {
  const Column *source = nullptr, *target = nullptr, *weight = nullptr, *time = nullptr, *graph = nullptr,
               *label = nullptr, *relation = nullptr;
  const Column *source_type = nullptr, *target_type = nullptr;  // both or neither
  std::vector<const Column*> unused;                            // the others, without the ignored ones
  bool is_inferred = false;  // the endpoints are neither given, conventionally named nor the first columns

  // Throws InputError if the evidence for the endpoints is weak.
  EdgeColumns(const Table& table, const ReadConfig& config, const ListedIds& listed_ids = {});

  // Returns kUnused for a column of `unused`.
  ColumnRole role_of(const Column* column) const;

 private:
  const Column* take_column(const Column* column);
  void choose_endpoints(const Table& table, const ListedIds& listed_ids);
};

// Whether these could be the column names of an edge table.
bool names_an_edge_table(std::span<const std::string> names);

// The columns that hold ids, as far as their names and places tell.
std::vector<const Column*> likely_endpoints(const Table& edges);

// "user1" and "user2", or "from_account" and "to_account", name one kind of thing.
bool name_one_kind(std::string_view source, std::string_view target);

// A first row of text that names nothing we know is a header if its cells are no node's id.
void settle_edge_header(Table& table, const ListedIds& listed_ids, Reporter& reporter);

// Returns the columns of a table of pairs of `ids`. Settles its header, and rewrites ids such as
// "7.0".
EdgeColumns endpoint_columns(Table& table, const ReadConfig& config, const Interner& ids, Reporter& reporter);

}  // namespace hiergraph
