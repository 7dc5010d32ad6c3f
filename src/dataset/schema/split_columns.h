#pragma once

#include <span>
#include <unordered_set>
#include <vector>

#include "core/config.h"
#include "dataset/dataset.h"

namespace hiergraph {

// Returns whether at least one cell names a split.
bool has_split_name(const Column& column);

// Returns whether every cell names a split or is missing, and at least one names a split.
bool holds_split_names(const Column& column);

// The columns that give a table's split: one of names, or a boolean mask for each split.
struct SplitColumns {
  struct Mask {
    const Column* column;
    Part part;
  };

  const Column* names = nullptr;
  std::vector<Mask> masks;
  std::unordered_set<const Column*> unused_masks;  // further folds, or masks beside `names`

  SplitColumns() = default;
  SplitColumns(const Table& table, const ReadConfig& config,
               const std::unordered_set<const Column*>& ignored);

  bool empty() const { return names == nullptr && masks.empty(); }
  bool contains(const Column* column) const;

  // Returns the split of each of `node_count` nodes, or an empty vector if no node has one. `node_of_row` may
  // repeat a node or hold kNone. Throws InputError if a node is in two splits.
  std::vector<Part> read_split(const Table& table, std::span<const NodeId> node_of_row,
                               Index node_count) const;
};

}  // namespace hiergraph
