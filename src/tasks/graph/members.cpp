#include "tasks/graph/members.h"

#include <algorithm>
#include <cmath>
#include <ranges>

#include "execution/ensemble.h"
#include "execution/model_input.h"
#include "execution/multigraph_sizing.h"
#include "models/graphs/random_forest.h"
#include "models/trees/boosted_trees.h"
#include "models/trees/stored_matrices.h"
#include "models/trees/target_projection.h"
#include "tasks/graph/probe.h"

namespace hiergraph {
namespace {

constexpr const char* kBoostingColumns = "trees.descriptors";
constexpr Index kMaxBoostingColumns = 256, kTopBoostingColumns = 32;

Matrix to_logits(Matrix probabilities, TargetKind kind) {
  constexpr float kSmoothing = 0.002F;  // less than one tree's vote
  for (Index row = 0; row < probabilities.rows() && kind != TargetKind::kNumber; ++row) {
    for (float& value : probabilities.row(row))
      value = std::log((value + kSmoothing) / (kind == TargetKind::kMulti ? 1 - value + kSmoothing : 1));
  }
  return probabilities;
}

// The input of the boosted trees. It starts with a score block of zeros, so the trees start from the prior.
// The most important descriptors take the place of the landmarks, which are sampled apart from the other
// columns.
class BoostingColumns {
 public:
  BoostingColumns(const nn::Weights& weights, const TargetCoding& coding, const SparseMatrix& descriptors)
      : descriptors_(descriptors) {
    for (const float column : find_rows(weights, kBoostingColumns, 1).row(0))
      columns_.push_back(to_index(column, 0, descriptors.columns, kBoostingColumns));
    layout_ = {.output_count = TargetProjection::count_targets(coding.kind, coding.columns()),
               .score_block_count = 1};
    layout_.column_count = layout_.output_count + std::ssize(columns_);
    layout_.landmark_column_count = std::min(kTopBoostingColumns, std::ssize(columns_));
  }

  const TreeLayout& get_layout() const { return layout_; }

  Matrix gather(std::span<const NodeId> graphs) const {
    const Matrix values = gather_columns(descriptors_, graphs, columns_);
    Matrix result(values.rows(), layout_.column_count);
    for (Index row = 0; row < values.rows(); ++row)
      std::ranges::reverse_copy(values.row(row), result[row] + layout_.output_count);
    return result;
  }

 private:
  const SparseMatrix& descriptors_;
  std::vector<NodeId> columns_;  // the most important first
  TreeLayout layout_;
};

}  // namespace

void GraphMemberRunner::fit_patterns(std::span<const NodeId> graphs, GraphEncoding& encoding) {
  graphs_.fit_discrete_columns(graphs, encoding);
  encoding.pattern_keys = pattern_keys_ = select_patterns(graphs_, graphs);
}

void GraphMemberRunner::prepare(const EnsembleMember& member, const TargetCoding& coding) {
  if (member.kind == MemberKind::kLeadNetwork) return;
  if (member.kind == MemberKind::kNetwork) {
    if (!member.config.is_flat() && std::ssize(levels_) < *member.config.levels)
      levels_ = coarsen_graphs(graphs_, *member.config.levels);
    return;
  }
  if (!descriptors_) descriptors_ = std::make_unique<GraphDescriptors>(graphs_, pattern_keys_);
  const bool for_amounts = coding.kind == TargetKind::kNumber;
  if (member.kind == MemberKind::kLinearOnSums && sums_.rows() == 0)
    sums_ = descriptors_->compute_sums(for_amounts);
  if (member.kind == MemberKind::kLinearOnSubtrees && subtree_counts_.rows() == 0)
    subtree_counts_ = descriptors_->compute_subtree_counts(for_amounts);
}

GraphNetworkInput GraphMemberRunner::get_network_input(const EnsembleMember& member,
                                                       const TargetCoding& coding) const {
  return {graphs_, std::span(levels_).first(member.config.is_flat() ? 0 : *member.config.levels), coding};
}

ProbeInput GraphMemberRunner::get_probe_input(const EnsembleMember& member) const {
  if (member.kind == MemberKind::kLinearOnSums) return {&sums_, nullptr, true};
  if (member.kind == MemberKind::kLinearOnSubtrees) return {nullptr, &subtree_counts_};
  return {&embeddings_.at(member.config.is_flat() ? 1 : 0), nullptr,
          *member.config.readout == Readout::kSummary};
}

Probe GraphMemberRunner::fit_linear_model(const EnsembleMember& member,
                                          const GraphMemberLabels& labels) const {
  return fit_probe(get_probe_input(member), labels.coding, labels.impute_targets(), labels.training_graphs,
                   *member.config.seed);
}

nn::Weights GraphMemberRunner::fit_forest(const EnsembleMember& member,
                                          const GraphMemberLabels& labels) const {
  return train_random_forest(descriptors_->get_table(), labels.training_graphs,
                             to_dense(select_rows(labels.impute_targets(), labels.training_graphs)),
                             {labels.coding.kind != TargetKind::kNumber,
                              static_cast<std::uint64_t>(*member.config.seed), labels.should_stop});
}

nn::Weights GraphMemberRunner::fit_boosted_trees(const EnsembleMember& member, const nn::Weights& forest,
                                                 const GraphMemberLabels& labels) const {
  const SparseMatrix &descriptors = descriptors_->get_table(), targets = labels.impute_targets();
  const auto seed = static_cast<std::uint64_t>(*member.config.seed);
  const std::vector<NodeId> important =
      find_important_columns(forest, descriptors.columns, kMaxBoostingColumns);
  nn::Weights weights;
  std::ranges::copy(important, (weights[kBoostingColumns] = Matrix(1, std::ssize(important)))[0]);
  TargetProjection::fit(labels.coding.kind, select_rows(targets, labels.training_graphs), seed, weights);
  const TargetProjection projection(labels.coding.kind, labels.coding.columns(), weights);
  const BoostingColumns columns(weights, labels.coding, descriptors);
  const auto make_boosting_rows = [&](std::span<const NodeId> graphs) {
    return BoostingRows{columns.gather(graphs), projection.encode_labels(select_rows(targets, graphs))};
  };
  train_boosted_trees(make_boosting_rows(labels.training_graphs),
                      make_boosting_rows(labels.validation_graphs),
                      {columns.get_layout(), projection.get_loss(), seed, labels.should_stop}, weights);
  return weights;
}

Matrix GraphMemberRunner::apply(const EnsembleMember& member, const TargetCoding& coding,
                                std::span<const NodeId> graphs) const {
  if (member.kind == MemberKind::kNetwork)
    return apply_graph_network(get_network_input(member, coding), member.config, member.weights, graphs);
  if (member.kind == MemberKind::kForest)
    return to_logits(predict_random_forest(member.weights, select_rows(descriptors_->get_table(), graphs),
                                           coding.columns()),
                     coding.kind);
  if (member.kind == MemberKind::kTrees) {
    const BoostingColumns columns(member.weights, coding, descriptors_->get_table());
    return TargetProjection(coding.kind, coding.columns(), member.weights)
        .decode_margins(predict_boosted_trees(member.weights, columns.gather(graphs), columns.get_layout()));
  }
  return select_rows(apply_probe(member.weights, get_probe_input(member), coding.columns()).view(), graphs);
}

Matrix apply_graph_ensemble(const ModelState& model, const Dataset& data, Reporter& reporter) {
  const auto lead = std::ranges::find(model.members, MemberKind::kLeadNetwork, &EnsembleMember::kind);
  check_multigraph_inference(model, data, {.graph_embeddings = lead->weight > 0, .subtree_counts = true});
  GraphMemberRunner runner(model, data);
  const std::vector<NodeId> graphs = sequence(runner.get_graphs().members.rows());
  PredictionMean mean(model.coding);
  for (double done = 0; EnsembleMember member : model.members) {
    if (member.weight == 0) continue;
    reporter.progress("applying the model", std::exchange(done, done + member.weight));
    member.config.device = *model.config.device;
    runner.prepare(member, model.coding);
    mean.add(member.kind == MemberKind::kLeadNetwork
                 ? compute_probe_outputs(model, {model, data, {}}, reporter)
                 : runner.apply(member, model.coding, graphs),
             member.calibration, member.weight);
  }
  Matrix outputs = mean.to_outputs();
  if (!all_finite(outputs.view())) refuse_overflow(data);
  return outputs;
}

}  // namespace hiergraph
