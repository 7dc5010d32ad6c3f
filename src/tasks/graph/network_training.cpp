#include "tasks/graph/network_training.h"

#include <algorithm>
#include <cmath>
#include <optional>

#include "autograd/devices.h"
#include "core/memory_budget.h"
#include "core/parallel.h"
#include "core/ranks.h"

namespace hiergraph {
namespace {

// A batch that is kept, with its tape, takes about this much memory.
constexpr double kBytesPerKeptNode = 400, kBytesPerKeptEntry = 30, kBytesPerTape = 750e3;
constexpr double kMaxKeptBytes = 700e6;

// Returns the size of `graphs` in nodes, where this many entries of the adjacency matrix count as one node.
double measure_graphs(const AttributedGraphs& input, std::span<const NodeId> graphs,
                      double entries_per_node) {
  double size = 0;
  for (const NodeId v : select_rows(input.members, graphs).indices)
    size += 1 + static_cast<double>(input.graph.row_size(v)) / entries_per_node;
  return size;
}

// The graphs are dealt into batches once, and each epoch takes the batches in a new order. Ranks share out
// each step's.
class GraphLabelObjective : public Objective {
 public:
  GraphLabelObjective(const GraphNetworkInput& input, const Config& config, const SparseMatrix& targets,
                      const Split& split, const std::function<void()>& after_step)
      : input_(input),
        config_(config),
        validation_graphs_(split.validation),
        validation_truth_(select_rows(targets, split.validation)),
        targets_(targets),
        after_step_(after_step),
        graphs_(split.train),
        batch_count_(divide_up(std::ssize(graphs_), *config.batch_graphs)) {
    Random(*config.seed, "batches").shuffle(graphs_);
    for (double spare_bytes = std::min(kMaxKeptBytes, available_bytes(config) / 4);
         std::ssize(kept_) < batch_count_; kept_.emplace_back()) {
      spare_bytes -=
          kBytesPerTape + kBytesPerKeptNode * measure_graphs(input.graphs, get_graphs(std::ssize(kept_)),
                                                             kBytesPerKeptNode / kBytesPerKeptEntry);
      if (spare_bytes < 0) break;
    }
    parallel_for(std::ssize(kept_), [&](Index i) { kept_[i].emplace(input, targets, get_graphs(i)); });
  }

  Index fresh_steps() const override { return divide_up(batch_count_, ranks()->count()); }
  Ranks* ranks() const override { return &ranks_of(config_); }

  void select_step(int epoch, Index step) override {
    if (step == 0) {
      order_ = sequence(batch_count_);
      Random(derive_key(*config_.seed, epoch), "batch order").shuffle(order_);
    }
    current_ = order_[(step * ranks()->count() + ranks()->own()) % order_.size()];
  }

  std::optional<Index> get_replay_key() const override {
    return current_ < std::ssize(kept_) ? std::optional(current_) : std::nullopt;
  }

  void record_evaluation(nn::Tape& /*tape*/, nn::Parameters& /*parameters*/) override {}

  void record_loss(nn::Tape& tape, nn::Parameters& parameters, nn::Var loss) override {
    std::optional<LabelledBatch> rebuilt;  // the tape shares its operators
    const LabelledBatch& batch = current_ < std::ssize(kept_)
                                     ? *kept_[current_]
                                     : rebuilt.emplace(input_, targets_, get_graphs(current_));
    nn::Var outputs =
        record_graph_network(tape, parameters, config_, batch.operators, input_.coding.columns(), true);
    if (batch.logit_mask) outputs = nn::scale(tape, outputs, 1, {.add = tape.constant(batch.logit_mask)});
    nn::minimize_loss(tape, loss_kind(input_.coding), outputs, batch.targets, loss);
  }

  void after_step(nn::Workspace& /*workspace*/) override { after_step_(); }

  void evaluate(const nn::Weights& weights) override {
    const Matrix outputs = apply_graph_network(input_, config_, add_moments(weights), validation_graphs_);
    validation_ =
        validate(input_.coding, to_predictions(input_.coding, outputs.view(), {}).view(), validation_truth_);
  }

  std::optional<Validation> validation() override { return validation_; }

  // Returns `weights` with the moments that the readout has on a sample of the training graphs.
  nn::Weights add_moments(nn::Weights weights) const {
    constexpr Index kMinGraphs = 32, kMaxGraphs = 512, kMaxNodes = 40'000;
    if (!has_batch_norm(input_.coding.columns())) return weights;
    Index count = 0;
    for (Index nodes = 0;
         count < std::min(kMaxGraphs, std::ssize(graphs_)) && (count < kMinGraphs || nodes < kMaxNodes);
         ++count)
      nodes += input_.graphs.members.row_size(graphs_[count]);
    nn::Tape tape(nn::open_device(*config_.device));
    measure_readout_moments(tape, config_, {input_.graphs, input_.levels, std::span(graphs_).first(count)},
                            weights);
    return weights;
  }

 private:
  // A missing label is a negative whose logit is masked, so that it has no loss and no gradient.
  struct LabelledBatch {
    LabelledBatch(const GraphNetworkInput& input, const SparseMatrix& all_targets,
                  std::span<const NodeId> graphs)
        : operators(input.graphs, input.levels, graphs) {
      constexpr float kMaskedLogit = -60;
      SparseMatrix labels = select_rows(all_targets, graphs);
      const auto is_missing = [](float value) { return std::isnan(value); };
      if (std::ranges::any_of(labels.values, is_missing)) {
        SparseMatrix mask = labels;
        for (float& value : mask.values) value = is_missing(value) ? kMaskedLogit : 0;
        logit_mask = std::make_shared<const Matrix>(to_dense(mask));
        std::ranges::replace_if(labels.values, is_missing, 0);
      }
      targets = nn::make_operator(std::move(labels));
    }

    MultilevelBatch operators;
    nn::Operator targets;
    std::shared_ptr<const Matrix> logit_mask;
  };

  std::span<const NodeId> get_graphs(Index batch) const {
    const Index begin = std::ssize(graphs_) * batch / batch_count_,
                end = std::ssize(graphs_) * (batch + 1) / batch_count_;
    return std::span(graphs_).subspan(begin, end - begin);
  }

  const GraphNetworkInput& input_;
  const Config& config_;
  std::span<const NodeId> validation_graphs_;
  SparseMatrix validation_truth_;
  const SparseMatrix& targets_;
  const std::function<void()>& after_step_;
  std::vector<NodeId> graphs_;  // shuffled
  Index batch_count_;
  std::vector<std::optional<LabelledBatch>>
      kept_;  // the first batches; the others are built again in each epoch
  std::vector<NodeId> order_;
  Index current_ = 0;
  Validation validation_;
};

}  // namespace

Config make_graph_network_config(const Config& given, const AttributedGraphs& input,
                                 std::span<const NodeId> training_graphs) {
  constexpr double kMaxWork = 30e6;  // in nodes, over all epochs
  constexpr double kEntriesPerNodeWork = 30;
  constexpr Index kMaxDefaultBatches = 512;
  const double work = measure_graphs(input, training_graphs, kEntriesPerNodeWork);
  Config config;
  config.levels = 3;
  config.layers = 3;
  config.width = 64;
  config.dropout = 0.1;
  config.learning_rate = 0.002;
  config.weight_decay = 1e-6;
  config.epochs = static_cast<int>(
      std::clamp(kMaxWork / work / (given.folds.given() ? 2 * *given.folds : 1), 3.0, 100.0));
  config.patience = 25;
  config.batch_graphs =
      static_cast<int>(std::max<Index>(32, divide_up(std::ssize(training_graphs), kMaxDefaultBatches)));
  config = config.overridden_by(given);
  config.levels = std::min(*config.levels, 3);
  config.hierarchy = {given.is_flat() ? HierarchyKind::kNone : HierarchyKind::kLearned};
  config.featureless = Featureless::kStructure;
  // The running mean of the weights spans about a twentieth of the steps.
  const auto step_count =
      static_cast<double>(*config.epochs * divide_up(std::ssize(training_graphs), *config.batch_graphs));
  if (!given.averaging.given()) config.averaging = std::clamp(1 - 20 / step_count, 0.0, 0.999);
  return config;
}

TrainingResult train_graph_network(const GraphNetworkInput& input, const Config& config,
                                   const SparseMatrix& targets, const Split& split,
                                   const std::function<void()>& after_step, const CheckpointSlot& slot) {
  GraphLabelObjective objective(input, config, targets, split, after_step);
  TrainingResult result = train(objective, config, [] {}, {}, slot);
  result.weights = objective.add_moments(std::move(result.weights));
  return result;
}

Matrix apply_graph_network(const GraphNetworkInput& input, const Config& config, const nn::Weights& weights,
                           std::span<const NodeId> graphs) {
  constexpr Index kBatchNodes = 2048;  // which stay in a core's cache
  std::vector<Index> offsets{0};
  for (Index i = 0, node_count = 0; i < std::ssize(graphs); ++i) {
    node_count += input.graphs.members.row_size(graphs[i]);
    if (node_count < kBatchNodes && i + 1 < std::ssize(graphs)) continue;
    offsets.push_back(i + 1);
    node_count = 0;
  }
  Matrix outputs(std::ssize(graphs), input.coding.columns());
  parallel_for(std::ssize(offsets) - 1, [&](Index i) {
    const MultilevelBatch batch(input.graphs, input.levels,
                                graphs.subspan(offsets[i], offsets[i + 1] - offsets[i]));
    nn::Tape tape(nn::open_device(*config.device));
    nn::Parameters parameters(tape, weights);
    const Matrix rows =
        nn::evaluate(tape, record_graph_network(tape, parameters, config, batch, outputs.columns(), false));
    std::copy_n(rows[0], rows.view().size(), outputs[offsets[i]]);
  });
  return outputs;
}

}  // namespace hiergraph
