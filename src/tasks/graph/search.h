#pragma once

#include <deque>

#include "tasks/graph/members.h"
#include "tasks/node/selection.h"

namespace hiergraph {

// What all searches of one seed share. None of it depends on a label.
struct GraphSearchInput {
  const Dataset& rows;     // a node for each graph
  const ModelState& base;  // the trained UHGR, with all encodings
  GraphMemberRunner& members;
  std::function<void()> embed_with_flat_uhgr;  // sets the flat embeddings of `members`
};

// Trains the members of an ensemble for whole graphs, and weighs them on validation. docs/graphs.md describes
// the procedure.
class GraphSearch : public LabelSearch {
 public:
  GraphSearch(RunContext context, GraphSearchInput input, const TrialLabels& labels);

  void train(Run& run) override;
  void add_baselines(Run& run) override;
  ModelState finish() override;

 private:
  Candidate* add_candidate(const std::string& name, MemberKind kind, bool is_flat);
  Candidate* find_candidate(MemberKind kind) const;
  void train_pool(const CandidatePool& pool, const std::string& stage);
  void train_candidate(Candidate& candidate, const std::string& stage, const CheckpointSlot& slot);
  void refit_with_validation_labels(const CandidatePool& pool);
  Selection select(const CandidatePool& pool, Candidate* lead);

  RunContext context_;
  const Config& config_;
  GraphSearchInput input_;
  TargetCoding coding_;
  Split split_;
  bool use_logarithm_;
  SparseMatrix targets_;
  std::vector<NodeId> scored_graphs_;  // validation, then test
  CandidateSelector selector_{coding_, config_, context_.reporter};
  std::deque<Candidate> candidates_;
  CandidatePool pool_, refitted_;
  double network_seconds_ = 0;  // of the latest one
};

}  // namespace hiergraph
