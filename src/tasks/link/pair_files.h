#pragma once

#include <string>
#include <vector>

#include "core/config.h"
#include "core/interner.h"
#include "core/reporter.h"
#include "dataset/pair_space.h"

namespace hiergraph {

// Reads tables of pairs of the nodes of one dataset, which must outlive it. Threads may share one.
class PairReader {
 public:
  explicit PairReader(const Dataset& data);

  // Returns the pairs of a table like an edge table, in its order. Throws InputError for an id that the
  // dataset lacks. With `skips_non_edges`, rows that a 0/1 column labels 0 are left out.
  std::vector<Pair> read_pairs(const std::string& path, const Config& config, Reporter& reporter,
                               bool skips_non_edges = false) const;

 private:
  class EndpointFinder;

  const Dataset& data_;
  Interner keys_;
  PairSpace space_;
};

// Reads one table.
inline std::vector<Pair> read_pairs(const std::string& path, const Dataset& data, const Config& config,
                                    Reporter& reporter, bool skips_non_edges = false) {
  return PairReader(data).read_pairs(path, config, reporter, skips_non_edges);
}

}  // namespace hiergraph
