#pragma once

#include <string>
#include <vector>

#include "evaluation/metrics.h"
#include "tasks/link/edge_split.h"
#include "tasks/link/pair_ranker.h"

namespace hiergraph {

// Returns the ascending values of `--cutoffs`. Throws InputError if one is invalid.
std::vector<Index> parse_cutoffs(const std::string& text);

// The part's edges, then its non-edges.
std::vector<Ranked> rank_sampled(const PairRanker& ranker, const EdgePart& part);

// AUC and average precision of those edges against those non-edges.
Scores score_sampled(std::vector<Ranked> ranked);

// Hits@10 and MRR: each edge, from each end that is a source, against all that the source has no `known` edge
// to. On a large graph, a sample of the edges is ranked, against the retrieved candidates and a sample of the
// other targets. Tied ranks are taken at random, in expectation.
Scores score_against_all(const PairRanker& ranker, const Graph& known, std::span<const Pair> edges,
                         std::uint64_t seed);

struct TopListTask {
  const Graph& history;   // the edges that the ranker knows
  const Graph& expected;  // the held-out edges
  const Graph* excluded;  // further edges, which count neither for nor against a list; may be null
  std::span<const Index> cutoffs;
  Index max_sources;
  std::uint64_t seed;
};

// Returns the recall and the NDCG of the ranker's top lists at each cutoff, as means over the sources with
// expected edges. If some of those have no history, it also returns the means for each of the two groups.
Scores score_top_lists(const PairRanker& ranker, const TopListTask& task);

}  // namespace hiergraph
