#pragma once

#include <string>
#include <vector>

#include "preprocessing/targets.h"

namespace hiergraph {

// Fewer validation nodes than this cannot choose between recipes or epochs.
inline constexpr Index kMinValidation = 10;

// Labelled nodes, ascending.
struct Split {
  std::string name;
  std::vector<NodeId> train{}, validation{}, test{};
  // With `--time`: the latest time in training and validation, and the latest in any of the three.
  std::vector<double> period_ends{};

  bool can_validate() const { return std::ssize(validation) >= kMinValidation; }
  // The part that results are given on.
  const std::vector<NodeId>& held_out() const { return test.empty() ? validation : test; }
};

bool uses_given_split(const Dataset& data, const Config& config);

// The nodes whose labels may shape the model: with a given split or `--time`, not the test nodes.
std::vector<NodeId> visible_nodes(const Dataset& data, const Config& config);

// Deals these rows of `targets` into `count` folds, evenly within each class. Gives each one's fold.
std::vector<NodeId> deal_folds(const SparseMatrix& targets, std::span<const NodeId> rows, Index count,
                               std::uint64_t seed);

// Returns one split or, with `--folds`, one that tests on each fold. Outliers among number labels are in
// none.
std::vector<Split> make_splits(const Dataset& data, const TargetCoding& coding, const Config& config,
                               Reporter& reporter);

// Returns a split that trains on `nodes`, except for a random validation fraction if there are enough of
// them.
Split hold_out_validation(const Dataset& data, const TargetCoding& coding, std::vector<NodeId> nodes,
                          const Config& config);

// Removes from `nodes` those whose entry in `values` is an outlier among the entries of `reference_nodes`,
// and returns them.
std::vector<NodeId> remove_outliers(std::vector<NodeId>& nodes, const std::vector<double>& values,
                                    std::span<const NodeId> reference_nodes);

}  // namespace hiergraph
