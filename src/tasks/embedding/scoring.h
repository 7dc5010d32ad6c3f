#pragma once

#include <memory>
#include <vector>

#include "evaluation/metrics.h"
#include "models/linear_probe.h"
#include "preprocessing/split.h"

namespace hiergraph {

struct ProbeScores {
  std::vector<Scores> folds;     // on each test part
  Scores validation, test;       // means over the folds
  std::vector<Matrix> held_out;  // the predictions for those rows of each split

  const Scores& compared() const { return test.empty() ? validation : test; }
};

// The labels of nodes or graphs, and the splits on which frozen inputs are scored.
class Scoring {
 public:
  // `rows` has a node for each row of the inputs. Refuses labels that cannot be learned.
  Scoring(std::shared_ptr<const Dataset> rows, const Config& config, Reporter& reporter);

  const Dataset& rows() const { return *rows_; }
  const TargetCoding& coding() const { return coding_; }
  const SparseMatrix& targets() const { return targets_; }
  const std::vector<Split>& splits() const { return splits_; }

  // Each training part picks the candidate that validates best: on a given validation part, or else within
  // itself.
  ProbeScores score(std::span<const ProbeInput> candidates, const std::string& stage) const;

  // The same choice on the one training part or, with folds, on all labels.
  std::pair<Probe, std::size_t> fit_final(std::span<const ProbeInput> candidates) const;

  // Returns the same labels with one split, which trains on all of `rows`.
  Scoring train_on(std::vector<NodeId> rows, const Config& config) const;

 private:
  std::pair<Probe, std::size_t> fit_best(std::span<const ProbeInput> candidates, const Split& split) const;

  std::shared_ptr<const Dataset> rows_;
  std::uint64_t seed_;
  bool has_given_split_, is_paper_preset_;
  Reporter& reporter_;
  TargetCoding coding_;
  SparseMatrix targets_;
  std::vector<Split> splits_;
};

}  // namespace hiergraph
