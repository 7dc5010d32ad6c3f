#pragma once

#include <array>
#include <memory>

#include "models/graphs/descriptors.h"
#include "models/linear_probe.h"
#include "preprocessing/missing_labels.h"
#include "tasks/graph/network_training.h"

namespace hiergraph {

// The labels that a member which is no network is fitted to.
struct GraphMemberLabels {
  const TargetCoding& coding;
  const SparseMatrix& targets;  // a row for each graph
  std::span<const NodeId> training_graphs, validation_graphs{};
  std::function<bool()> should_stop = [] { return false; };

  SparseMatrix impute_targets() const { return impute_missing_labels(targets, training_graphs); }
};

// Fits and applies the members of an ensemble for whole graphs on one dataset, and keeps the inputs that they
// share. After `prepare` for a member, threads may share it. The dataset must outlive it.
class GraphMemberRunner {
 public:
  GraphMemberRunner(const ModelState& model, const Dataset& data)
      : graphs_(model, data), pattern_keys_(model.graph_encoding.pattern_keys) {}

  // Fits the discrete columns and the patterns of `encoding` to `graphs`, and uses them from now on.
  void fit_patterns(std::span<const NodeId> graphs, GraphEncoding& encoding);
  // Sets UHGR's embeddings, which the lead member reads.
  void set_embeddings(Matrix embeddings, bool is_flat) {
    embeddings_.at(is_flat ? 1 : 0) = std::move(embeddings);
  }
  // Computes the input of `member`, unless an earlier call did.
  void prepare(const EnsembleMember& member, const TargetCoding& coding);

  const AttributedGraphs& get_graphs() const { return graphs_; }
  GraphNetworkInput get_network_input(const EnsembleMember& member, const TargetCoding& coding) const;

  Probe fit_linear_model(const EnsembleMember& member, const GraphMemberLabels& labels) const;
  nn::Weights fit_forest(const EnsembleMember& member, const GraphMemberLabels& labels) const;
  // The trees read the descriptors that matter most to `forest`.
  nn::Weights fit_boosted_trees(const EnsembleMember& member, const nn::Weights& forest,
                                const GraphMemberLabels& labels) const;

  // Returns the logits or standardized numbers of `graphs`.
  Matrix apply(const EnsembleMember& member, const TargetCoding& coding,
               std::span<const NodeId> graphs) const;

 private:
  ProbeInput get_probe_input(const EnsembleMember& member) const;

  AttributedGraphs graphs_;
  std::vector<std::uint64_t> pattern_keys_;
  std::vector<CoarseLevel> levels_;
  std::unique_ptr<GraphDescriptors> descriptors_;
  std::array<Matrix, 2> embeddings_;  // hierarchical and flat
  Matrix sums_;
  SparseMatrix subtree_counts_;
};

// Returns the logits or standardized numbers of an ensemble for all graphs of `data`.
Matrix apply_graph_ensemble(const ModelState& model, const Dataset& data, Reporter& reporter);

}  // namespace hiergraph
