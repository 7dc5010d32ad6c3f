#include <atomic>
#include <optional>
#include <utility>

#include "core/error.h"
#include "core/parallel.h"
#include "models/uhgr.h"
#include "tasks/embedding/network.h"

namespace hiergraph {
namespace {

// Steps of one batch each. With one graph in a batch, its own shuffled features are the contrast.
class InfomaxObjective : public Objective {
 public:
  InfomaxObjective(const Config& config, Index steps, const std::function<void(double)>& progress)
      : config_(config), steps_(steps), progress_(progress) {}

  Index fresh_steps() const override { return steps_; }
  bool stops_by_loss() const override { return true; }
  Ranks* ranks() const override { return &ranks_of(config_); }

  void select_step(int epoch, Index step) override {
    progress_((epoch - 1 + static_cast<double>(step) / static_cast<double>(steps_)) / *config_.epochs);
    batch_ = &batch_of(epoch, step);
    shuffle_.clear();
    if (batch_->graph_count() > 1) return;
    shuffle_ = sequence(batch_->levels->node_count());
    random_.shuffle(shuffle_);
  }

  void record_evaluation(nn::Tape& /*tape*/, nn::Parameters& /*parameters*/) override {}

  void record_loss(nn::Tape& tape, nn::Parameters& parameters, nn::Var loss) override {
    nn::copy(tape, Uhgr(tape, parameters, config_, *batch_, Uhgr::Mode::kTraining).record_loss(shuffle_),
             loss);
  }

  std::optional<Validation> validation() override { return std::nullopt; }

 protected:
  // Valid until the next call.
  virtual const GraphBatch& batch_of(int epoch, Index step) = 0;

  const Config& config_;
  Index steps_;
  Random random_{static_cast<std::uint64_t>(*config_.seed), "batches"};

 private:
  const std::function<void(double)>& progress_;
  const GraphBatch* batch_ = nullptr;
  std::vector<NodeId> shuffle_;
};

// Whole graphs. Ranks share out each step's.
class GraphSteps : public InfomaxObjective {
 public:
  // Even batches, so that none is left with one graph.
  GraphSteps(const Config& config, const Batches& batches, std::span<const NodeId> graphs,
             const std::function<void(double)>& progress)
      : InfomaxObjective(config,
                         std::max<Index>(1, std::min(divide_up(std::ssize(graphs), *config.batch_graphs),
                                                     std::ssize(graphs) / 2 / ranks_of(config).count())),
                         progress),
        batches_(batches),
        graphs_(graphs.begin(), graphs.end()) {
    if (const int count = ranks_of(config).count(); count > 1 && std::ssize(graphs) / 2 < count)
      refuse("{} ranks need two graphs each, and there are {}; start fewer", count, graphs.size());
  }

  // Only a lone graph draws more than the order of the graphs.
  void skip_epochs(int epochs) override {
    for (int epoch = 1; epoch <= epochs; ++epoch) {
      if (steps_ == 1) select_step(epoch, 0);
      if (steps_ > 1) random_.shuffle(graphs_);
    }
  }

 private:
  static constexpr Index kPreparedTogether = 16;  // side by side, since making one is serial

  const GraphBatch& batch_of(int /*epoch*/, Index step) override {
    const Ranks& ranks = ranks_of(config_);
    if (step == 0) random_.shuffle(graphs_);
    if (step % kPreparedTogether == 0 && (steps_ * ranks.count() > 1 || ready_.empty())) {
      ready_.resize(std::min(kPreparedTogether, steps_ - step));
      parallel_for(std::ssize(ready_), [&](Index i) {
        const Index count = std::ssize(graphs_), parts = steps_ * ranks.count(),
                    part = (step + i) * ranks.count() + ranks.own();
        const Index begin = count * part / parts, end = count * (part + 1) / parts;
        ready_[i] = batches_.make(std::span(graphs_).subspan(begin, end - begin));
      });
    }
    return *ready_[step % kPreparedTogether];
  }

  const Batches& batches_;
  std::vector<NodeId> graphs_;
  std::vector<std::unique_ptr<GraphBatch>> ready_;
};

// A few communities of one large graph, which are pooled as if they were all of it.
class CommunitySteps : public InfomaxObjective {
 public:
  CommunitySteps(const Config& config, const Batches& batches, const std::function<void(double)>& progress)
      : InfomaxObjective(config, batches.pieces()->steps(), progress), batches_(batches) {}

 private:
  const GraphBatch& batch_of(int epoch, Index step) override {
    random_ = Random(derive_key(derive_key(*config_.seed, epoch), step), "batches");
    latest_.reset();
    latest_ = batches_.make_from_pieces(batches_.pieces()->draw(*config_.seed, epoch, step));
    return *latest_;
  }

  const Batches& batches_;
  std::unique_ptr<GraphBatch> latest_;
};

}  // namespace

void train_uhgr(ModelState& model, const Batches& batches, std::span<const NodeId> graphs,
                const std::function<void(double)>& progress, const CheckpointSlot& slot) {
  std::unique_ptr<Objective> objective;
  if (batches.pieces() != nullptr) {
    objective = std::make_unique<CommunitySteps>(model.config, batches, progress);
  } else {
    objective = std::make_unique<GraphSteps>(model.config, batches, graphs, progress);
  }
  // The running mean of `--averaging` lacks the weights that describe the inputs, which have no gradient.
  nn::Weights initial_weights = *model.config.averaging > 0 ? model.weights : nn::Weights();
  TrainingResult trained = train(*objective, model.config, [] {}, std::move(model.weights), slot);
  model.weights = std::move(trained.weights);
  model.weights.merge(initial_weights);
  model.history = std::move(trained.history);
}

}  // namespace hiergraph
