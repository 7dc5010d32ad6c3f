#pragma once

#include <string>
#include <vector>

#include "core/config.h"
#include "core/reporter.h"
#include "tasks/link/link_targets.h"
#include "tasks/tables.h"

namespace hiergraph {

// Ordered pairs, sorted.
struct EdgePart {
  std::vector<Pair> edges, non_edges;
};

// No pair is in two parts, except that with `--time` a test edge may be a non-edge of an earlier part.
struct EdgeSplit {
  std::string name;
  EdgePart train, validation, test;
  // Whether the test edges are predicted from the validation edges too: with `--time` or a split column.
  bool tests_after_validation = false;
  // The following are set only with `--time`.
  std::vector<Pair> timeline;  // the training edges, oldest first
  std::vector<double> times;   // of each of those, and then of the first held-out edge
  Snapshot past;               // the nodes of the training and validation parts, and the rows up to their end

  // The edges of all parts.
  std::vector<Pair> known_edges() const;
};

EdgeSplit split_edges(const LinkTargets& targets, const Config& config, Reporter& reporter);

// Returns the training and validation parts of `split`, with the node indices of `split.past`.
EdgeSplit restrict_to_past(const EdgeSplit& split, Index node_count);

// Returns the graph of `edges`, merged from their rows before `end_time` and from the rows that created them.
MergedEdges merge_edges_before(const Dataset& data, std::span<const Pair> edges, double end_time);

// The pairs with their `split`, and `edge`: 1 or 0.
ResultTable split_table(const Dataset& data, const EdgeSplit& split);

}  // namespace hiergraph
