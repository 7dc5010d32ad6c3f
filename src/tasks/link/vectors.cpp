#include "tasks/link/vectors.h"

#include <cmath>

#include "autograd/ops.h"
#include "evaluation/metrics.h"
#include "execution/executor.h"
#include "tasks/inference/scorer.h"

namespace hiergraph {
namespace {

// A symmetric matrix over rows: 1 for an edge, and 0 for a non-edge.
Graph labelled_pairs(std::span<const NodeId> row_of_node, const EdgePart& part) {
  EdgeList list;
  for (const std::vector<Pair>* pairs : {&part.edges, &part.non_edges}) {
    for (const Pair pair : *pairs) list.add(row_of_node[pair.source], row_of_node[pair.target]);
    list.weights.resize(list.size(), pairs == &part.edges ? 1 : 0);
  }
  return build_graph(std::ssize(row_of_node), list);
}

Validation validate_pairs(const Matrix& vectors, const Graph& pairs) {
  std::vector<Ranked> ranked;
  for (NodeId v = 0; v < pairs.rows(); ++v) {
    pairs.for_each(v, [&](NodeId u, float label) {
      if (u < v) ranked.push_back({dot(vectors.row(v), vectors.row(u)), label > 0});
    });
  }
  if (!std::ranges::all_of(ranked, [](Ranked item) { return std::isfinite(item.score); })) return {0, NAN};
  const double auc = score_ranking(ranked)->auc;
  return {auc, 1 - auc};
}

// A pair that leaves the batch ends at a stand-in. It is not listed there, since a stand-in needs no
// gradient.
Graph pairs_in_batch(const Graph& pairs, const BatchLevels& levels) {
  std::vector<NodeId> rows = levels.batch().rows();
  rows.resize(levels.node_count(), kNone);
  Graph own = select_rows(pairs, rows);
  own.columns = levels.node_count();
  for (NodeId& other : own.indices) other = levels.batch().place_of(other);
  return own;
}

class LinkObjective : public Objective {
 public:
  LinkObjective(const Config& config, HcgnnInput input, Graph training, Graph validation)
      : config_(config),
        input_(std::move(input)),
        training_(nn::make_operator(std::move(training), true)),
        validation_(std::move(validation)) {}

  void record_evaluation(nn::Tape& tape, nn::Parameters& parameters) override {
    if (validation_.entries() == 0) return;
    evaluated_ = record_hcgnn(tape, parameters, config_, input_, {}).vectors;
    vectors_ = Matrix(evaluated_.rows, evaluated_.columns);
    nn::copy(tape, evaluated_, tape.external(vectors_));
  }

  void record_loss(nn::Tape& tape, nn::Parameters& parameters, nn::Var loss) override {
    nn::Var vectors = evaluated_ && passes_agree(config_)
                          ? evaluated_
                          : record_hcgnn(tape, parameters, config_, input_, {.training = true}).vectors;
    // The paper's logits stay within -1 and 1. The decoder only needs the order, and sharper ones train
    // better.
    if (*config_.decoder != DecoderKind::kDot) vectors = nn::normalize(tape, vectors, 2);
    nn::minimize_pair_loss(tape, vectors, training_, loss);
    input_ = {};  // the tape keeps what it needs
  }

  std::optional<Validation> validation() override {
    if (validation_.entries() == 0) return std::nullopt;
    return validate_pairs(vectors_, validation_);
  }

 private:
  const Config& config_;
  HcgnnInput input_;
  nn::Operator training_;
  Graph validation_;
  nn::Var evaluated_;
  Matrix vectors_;
};

BatchTask make_batch_task(const StreamedModel& streamed, const LinkPairs& pairs,
                          std::span<const NodeId> nodes) {
  BatchTask task{[&, training = labelled_pairs(streamed.graph().tree().row_of_node, pairs.training)](
                     const BatchLevels& levels, HcgnnInput input, Index /*batch_count*/) {
                   return std::make_unique<LinkObjective>(streamed.model().config, std::move(input),
                                                          pairs_in_batch(training, levels), Graph());
                 },
                 {}};
  if (Graph validation = labelled_pairs(nodes, pairs.validation); validation.entries() > 0) {
    task.validate = [&streamed, nodes, validation = std::move(validation)](const nn::Weights& weights) {
      return validate_pairs(streamed.run(weights, OutputKind::kEmbeddings, nodes), validation);
    };
  }
  return task;
}

}  // namespace

Matrix train_link_vectors(ModelState& model, const Dataset& data, const Graph& graph,
                          const Placement& placement, const LinkPairs& pairs,
                          const std::function<void(double)>& progress, const CheckpointSlot& slot) {
  const std::vector<NodeId> nodes = sequence(data.node_count());
  const TrainingTask task{
      [&](HcgnnInput input, std::span<const NodeId> node_of_row) {
        const std::vector<NodeId> rows = positions_in(node_of_row, data.node_count());
        return std::make_unique<LinkObjective>(model.config, std::move(input),
                                               labelled_pairs(rows, pairs.training),
                                               labelled_pairs(rows, pairs.validation));
      },
      [&](const StreamedModel& streamed) { return make_batch_task(streamed, pairs, nodes); },
      OutputKind::kEmbeddings, nodes};
  return Executor(model, {data, graph, placement}, *model.config.batch_nodes)
      .train(model, task, slot, progress)
      .outputs;
}

}  // namespace hiergraph
