#include "tasks/node/objective.h"

#include <algorithm>
#include <cmath>

#include "autograd/ops.h"
#include "evaluation/calibration.h"
#include "evaluation/metrics.h"

namespace hiergraph {
namespace {

// Rows of a level graph, and the targets of each.
struct LabelledRows {
  std::vector<NodeId> rows;
  SparseMatrix targets;
  float weight = 1;  // of their mean loss
};

// HC-GNN's loss on labelled nodes.
class NodeObjective : public Objective {
 public:
  // The consistency term sees `consistency_rows` only. What is passed by reference must outlive the
  // objective.
  NodeObjective(const Config& config, HcgnnInput input, const TargetCoding& coding, LabelledRows training,
                LabelledRows validation, std::vector<NodeId> consistency_rows);

  void record_evaluation(nn::Tape& tape, nn::Parameters& parameters) override;
  void record_loss(nn::Tape& tape, nn::Parameters& parameters, nn::Var loss) override;
  std::optional<Validation> validation() override;

 private:
  // The outputs for some of the graph's rows.
  struct Outputs {
    nn::Var values;
    std::vector<NodeId> position_of_row;

    nn::Var of(nn::Tape& tape, std::span<const NodeId> rows) const;
    nn::Operator aligned(const LabelledRows& labelled) const;
  };

  Outputs record_outputs(nn::Tape& tape, nn::Parameters& parameters, bool training,
                         std::initializer_list<std::span<const NodeId>> needed) const;

  const Config& config_;
  HcgnnInput input_;
  const TargetCoding& coding_;
  LabelledRows training_, validation_;
  std::vector<NodeId> consistency_rows_;  // none without that term
  Outputs evaluated_;
  Matrix validation_outputs_, validation_loss_{1, 1}, hits_{1, 1};
  std::vector<Ranked> ranked_;
};

NodeObjective::NodeObjective(const Config& config, HcgnnInput input, const TargetCoding& coding,
                             LabelledRows training, LabelledRows validation,
                             std::vector<NodeId> consistency_rows)
    : config_(config),
      input_(std::move(input)),
      coding_(coding),
      training_(std::move(training)),
      validation_(std::move(validation)) {
  if (*config.consistency > 0 && coding.kind == TargetKind::kClass)
    consistency_rows_ = std::move(consistency_rows);
}

nn::Var NodeObjective::Outputs::of(nn::Tape& tape, std::span<const NodeId> rows) const {
  return nn::gather_rows(tape, values, select(position_of_row, rows));
}

nn::Operator NodeObjective::Outputs::aligned(const LabelledRows& labelled) const {
  return nn::make_operator(
      select_rows(labelled.targets, positions_in(select(position_of_row, labelled.rows), values.rows)));
}

NodeObjective::Outputs NodeObjective::record_outputs(
    nn::Tape& tape, nn::Parameters& parameters, bool training,
    std::initializer_list<std::span<const NodeId>> needed) const {
  const NodeId all = input_.graph->node_count();
  std::vector<NodeId> rows;
  for (const std::span<const NodeId> part : needed) rows.append_range(part);
  std::ranges::sort(rows);
  rows.erase(std::unique(rows.begin(), rows.end()), rows.end());
  if (rows.empty()) rows = {0};  // a batch without labels still takes its step
  HcgnnPass pass{
      .outputs = coding_.columns(), .unit_outputs = coding_.kind == TargetKind::kClass, .training = training};
  if (10 * std::ssize(rows) < 9 * Index{all}) {
    pass.wanted_rows = rows;
  } else {
    rows = sequence(all);
  }
  return {record_hcgnn(tape, parameters, config_, input_, pass).outputs, positions_in(rows, all)};
}

void NodeObjective::record_evaluation(nn::Tape& tape, nn::Parameters& parameters) {
  const std::span<const NodeId> shared = passes_agree(config_) ? training_.rows : std::span<const NodeId>();
  if (shared.empty() && validation_.rows.empty() && consistency_rows_.empty()) return;
  evaluated_ = record_outputs(tape, parameters, false, {shared, validation_.rows, consistency_rows_});
  if (validation_.rows.empty()) return;
  const nn::Operator targets = evaluated_.aligned(validation_);
  nn::measure_loss(tape, loss_kind(coding_), evaluated_.values, targets, tape.external(validation_loss_));
  if (coding_.kind == TargetKind::kClass)
    nn::count_hits(tape, evaluated_.values, targets, tape.external(hits_));
  if (!coding_.is_binary()) return;
  const nn::Var outputs = evaluated_.of(tape, validation_.rows);
  validation_outputs_ = Matrix(outputs.rows, outputs.columns);
  nn::copy(tape, outputs, tape.external(validation_outputs_));
}

void NodeObjective::record_loss(nn::Tape& tape, nn::Parameters& parameters, nn::Var loss) {
  const Outputs all = passes_agree(config_) && evaluated_.values
                          ? evaluated_
                          : record_outputs(tape, parameters, true, {training_.rows, consistency_rows_});
  if (!consistency_rows_.empty()) {
    nn::minimize_disagreement(tape, all.of(tape, consistency_rows_), evaluated_.of(tape, consistency_rows_),
                              {.weight = static_cast<float>(*config_.consistency),
                               .temperature = static_cast<float>(*config_.temperature)});
  }
  nn::minimize_loss(tape, loss_kind(coding_), all.values, all.aligned(training_), loss, {training_.weight});
  input_ = {};  // the tape keeps what it needs
}

std::optional<Validation> NodeObjective::validation() {
  if (validation_.rows.empty()) return std::nullopt;
  const double loss = validation_loss_[0][0];
  if (!std::isfinite(loss)) return Validation{0, loss};
  return Validation{
      selection_score(coding_, hits_[0][0], validation_outputs_.view(), validation_.targets, loss, ranked_),
      loss};
}

BatchTask make_batch_task(const StreamedModel& streamed, const NodeLabels& labels) {
  const ModelState& model = streamed.model();
  const LargeGraph& graph = streamed.graph();
  const auto make_mask = [&](std::span<const NodeId> nodes) {
    std::vector<bool> mask(graph.row_count());
    for (const NodeId row : graph.rows_of(nodes)) mask[row] = true;
    return mask;
  };
  BatchTask task;
  task.objective = [&, labels, is_labelled = make_mask(labels.split.train),
                    is_training = make_mask(labels.training_nodes)](const BatchLevels& levels,
                                                                    HcgnnInput input, Index batch_count) {
    const std::vector<NodeId>& rows = levels.batch().rows();
    std::vector<NodeId> labelled, training;
    for (NodeId i = 0; i < std::ssize(rows); ++i) {
      if (is_labelled[rows[i]]) labelled.push_back(i);
      if (is_training[rows[i]]) training.push_back(i);
    }
    // Every label has the same weight, however many its batch holds.
    const float weight = static_cast<float>(std::ssize(labelled) * batch_count) /
                         static_cast<float>(labels.split.train.size());
    return std::make_unique<NodeObjective>(
        model.config, std::move(input), model.coding,
        LabelledRows{labelled, select_rows(labels.targets, graph.nodes_of(select(rows, labelled))), weight},
        LabelledRows(), std::move(training));
  };
  if (!labels.split.can_validate()) return task;
  task.validate = [&, labels,
                   truth = select_rows(labels.targets, labels.split.validation)](const nn::Weights& weights) {
    const Matrix outputs = streamed.run(weights, OutputKind::kOutputs, labels.split.validation);
    if (!all_finite(outputs.view())) return Validation{0, NAN};
    return validate(model.coding, to_predictions(model.coding, outputs.view(), {}).view(), truth);
  };
  return task;
}

std::unique_ptr<Objective> make_full_objective(const ModelState& model, const NodeLabels& labels,
                                               HcgnnInput input, std::span<const NodeId> node_of_row) {
  const std::vector<NodeId> row_of_node = positions_in(node_of_row, labels.targets.rows());
  const auto find_rows = [&](std::span<const NodeId> nodes) {
    std::vector<NodeId> rows = select(row_of_node, nodes);
    std::ranges::sort(rows);
    return rows;
  };
  const auto select_labels = [&](std::span<const NodeId> nodes) {
    std::vector<NodeId> rows = find_rows(nodes), ordered_nodes = rows;
    renumber(ordered_nodes, node_of_row);
    return LabelledRows{std::move(rows), select_rows(labels.targets, ordered_nodes)};
  };
  const Split& split = labels.split;
  return std::make_unique<NodeObjective>(
      model.config, std::move(input), model.coding, select_labels(split.train),
      select_labels(split.can_validate() ? split.validation : std::span<const NodeId>()),
      find_rows(labels.training_nodes));
}

}  // namespace

TrainingTask make_node_task(const ModelState& model, const NodeLabels& labels,
                            std::span<const NodeId> output_nodes) {
  return {std::bind_front(make_full_objective, std::cref(model), labels),
          [labels](const StreamedModel& streamed) { return make_batch_task(streamed, labels); },
          OutputKind::kOutputs, output_nodes};
}

}  // namespace hiergraph
