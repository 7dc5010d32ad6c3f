#include "tasks/task.h"

#include <algorithm>
#include <optional>
#include <ranges>

#include "clustering/clusterers.h"
#include "clustering/growth.h"
#include "core/error.h"
#include "dataset/collection.h"
#include "dataset/snapshot.h"
#include "evaluation/diagnosis.h"
#include "execution/data_changes.h"
#include "execution/executor.h"
#include "execution/multigraph_sizing.h"
#include "execution/sizing.h"
#include "models/make_hierarchy.h"
#include "models/smoothed_components.h"
#include "models/uhgr.h"
#include "models/uhgr_contrast.h"
#include "tasks/embedding/clusters.h"
#include "tasks/embedding/graph_inputs.h"
#include "tasks/embedding/predictor.h"
#include "tasks/embedding/readout.h"
#include "tasks/embedding/recipe.h"
#include "tasks/embedding/scoring.h"
#include "tasks/tables.h"

namespace hiergraph {
namespace {

// What stands in for missing features in one graph: each node's place in it, from the communities around it.
Matrix place_in_graph(const Dataset& data, std::uint64_t seed) {
  const SparseMatrix x = membership_features(data.node_count(), complete_levels(louvain(data.graph, {seed})));
  return smoothed_components(data.graph, x, {.count = 128, .steps = 4}, seed);
}

// `graphs` is ascending.
std::vector<NodeId> find_records_in_graphs(const Dataset& data, std::span<const NodeId> graphs) {
  std::vector<NodeId> records = sequence(data.records.size());
  std::erase_if(records, [&](NodeId record) {
    return data.is_collection() &&
           !std::ranges::binary_search(graphs, data.graphs.group_of[data.records.sources[record]]);
  });
  return records;
}

class UhgrExperiment : public Experiment {
 public:
  explicit UhgrExperiment(const RunContext& context)
      : context_(context),
        data_(context.data),
        config_(context.config),
        reporter_(context.reporter),
        base_{.task = context.task} {
    const std::shared_ptr<const Dataset> graphs =
        labelled_graphs(data_, base_.task.predicts_labels || config_.folds.given());
    of_graphs_ = base_.task.predicts_labels || (data_.is_collection() && !graphs->labels.of_node.empty());
    if (!data_.is_collection() && (of_graphs_ || config_.folds.given())) {
      refuse("{} needs a collection, and {} is one graph; add a column 'graph' to its node or edge table",
             of_graphs_ ? "'train graphs'" : "--folds", data_.name);
    }
    find_labels(of_graphs_ || config_.folds.given() ? graphs
                                                    : std::shared_ptr<const Dataset>(graphs, &data_));

    if (scoring_ && !get_period_ends().empty())
      past_ = take_snapshot(data_, get_period_ends()[0], of_graphs_);
    prepare_training(past_ ? *past_->data : data_);
    if (past_) all_batches_.emplace(base_, data_, mix_learned_rows(data_, sequence(data_.node_count())));
  }

  void train(Run& run) override {
    run.target = "vectors";
    run.recipe = *config_.preset == Preset::kPaper ? "paper" : "default";
    run.config = base_.config;
    run.model = trained(base_, context_.stage);
    run.trials = {{run.recipe, pooled_levels(run.config) > 0, std::nullopt, std::ssize(run.model.history)}};
  }

  void score(Run& run) override {
    const Embedding embedding = embed(run.model, {scoring_ && !of_graphs_, scoring_ && of_graphs_, true});
    describe_clusters(data_, embedding.levels, config_, run);
    run.model.diagnosis = diagnose_unscored(data_);
    if (scoring_) fit_probe(run.model, of_graphs_ ? embedding.graphs : embedding.nodes, run);
  }

  void add_baselines(Run& run) override {
    const auto scores_of = [&](const ProbeInput& input) {
      return scoring_->score({&input, 1}, "baselines").compared();
    };
    const auto scores_of_model = [&](const ModelState& model) {
      const Embedding embedding = embed(model, {!of_graphs_, of_graphs_});
      return scores_of(input_of(of_graphs_ ? embedding.graphs : embedding.nodes));
    };
    ModelState untrained = base_, flat = base_;
    fit_readout(untrained, *batches_, seen_, PrototypeWeights::kInitial);
    run.baselines["untrained"] = scores_of_model(untrained);
    flat.config.hierarchy = {HierarchyKind::kNone};
    if (pooled_levels(base_.config) > 0)
      run.baselines["flat"] = scores_of_model(trained(flat, "flat baseline"));
    if (of_graphs_ && subtree_counts().columns > 0)
      run.baselines["weisfeiler_lehman"] = scores_of({nullptr, &*counts_});
    if (base_.encoding.width() == 0) return;
    const FeatureMatrix sums =
        of_graphs_ ? feature_sums(get_all_batches(), scoring_->coding()) : FeatureMatrix();
    const FeatureMatrix& features = of_graphs_ ? sums : get_all_batches().features();
    run.baselines["features_only"] =
        scores_of({std::get_if<Matrix>(&features), std::get_if<SparseMatrix>(&features), of_graphs_});
  }

  void finish(Run& run) override {
    run.split_table = [rows = scored_rows_, splits = scoring_ ? scoring_->splits() : std::vector<Split>(1)] {
      return split_table(*rows, splits);
    };
  }

 private:
  // `data` is all that UHGR trains on, except for the test graphs of a given split.
  void prepare_training(const Dataset& data) {
    const std::shared_ptr<const Dataset> graphs = labelled_graphs(data);
    seen_ = sequence(graphs->node_count());
    if (base_.task.predicts_labels && uses_given_split(*graphs, config_))
      std::erase_if(seen_, [&](NodeId g) { return graphs->split[g] == Part::kTest; });

    const std::vector<NodeId> seen_nodes = select_rows(nodes_of_graphs(data), seen_).indices;
    base_.encoding = FeatureEncoding::fit(data, seen_nodes, reporter_);
    // In one graph, what stands in for missing features says more than the flows alone.
    if (base_.encoding.width() > 0 || data.is_collection()) base_.encoding.add_flows(data, seen_nodes);
    if (*config_.preset != Preset::kPaper)
      base_.edge_encoding = EdgeEncoding::fit(data, find_records_in_graphs(data, seen_), reporter_);
    base_.config = storable(embedding_recipe(data, base_.encoding, config_));
    check_multigraph_training(base_, data_,
                              {scoring_ && !of_graphs_, scoring_ && of_graphs_, scoring_ && of_graphs_});
    const int batch_nodes =
        data.is_collection() ? 0
                             : choose_batch_nodes(base_, {&base_.config, 1}, data, context_.slot, reporter_);
    base_.config = scheduled_for_batches(base_.config, config_, base_, data, batch_nodes);
    record_training_data(base_, data);
    base_.weight_unit = base_.mean_edge_weight;
    // GIN sums over neighbours, which in a dense graph would drown the node itself.
    constexpr double kSummedNeighbours = 3;
    if (*base_.config.encoder == EncoderKind::kGin)
      base_.weight_unit *=
          std::max(1.0, static_cast<double>(data.graph.entries()) / data.node_count() / kSummedNeighbours);
    if (base_.has_learned_rows()) {
      base_.weights["rows"] = place_in_graph(data, *config_.seed);
      base_.stored = StoredGraph::of(data, {});
    }
    batches_.emplace(base_, data, selection(sequence(data.node_count()), data.node_count()));
    batches_->fit_edge_inputs(base_, seen_nodes);
    if (batch_nodes > 0) batches_->cut_into_pieces(base_.config);
  }

  const std::vector<double>& get_period_ends() const { return scoring_->splits()[0].period_ends; }
  const Batches& get_all_batches() const { return past_ ? *all_batches_ : *batches_; }

  // Node i of `data` is `nodes[i]` of the whole dataset.
  SparseMatrix mix_learned_rows(const Dataset& data, std::span<const NodeId> nodes) const {
    if (!base_.has_learned_rows()) return {};
    return stored_mixture(data.graph, select(positions_in(past_->nodes, data_.node_count()), nodes),
                          std::ssize(past_->nodes));
  }

  // With `--time`, each node's vector comes from the data up to the end of its period.
  Embedding embed(const ModelState& model, EmbeddingParts parts) const {
    Embedding embedding = apply_uhgr(model, get_all_batches(), parts, reporter_);
    if (!past_ || !parts.nodes) return embedding;
    for (const double end_time : std::views::reverse(get_period_ends())) {
      const auto [data, nodes] = take_snapshot(data_, end_time);
      const Matrix vectors =
          apply_uhgr(model, {model, *data, mix_learned_rows(*data, nodes)}, {.nodes = true}, reporter_).nodes;
      for (Index i = 0; i < vectors.rows(); ++i) std::ranges::copy(vectors.row(i), embedding.nodes[nodes[i]]);
    }
    return embedding;
  }

  // Labels only score an embedding, so those that cannot do that are no reason to stop.
  void find_labels(const std::shared_ptr<const Dataset>& rows) {
    scored_rows_ = rows;
    const bool needed =
        base_.task.predicts_labels || config_.folds.given() || config_.labels_per_class.given();
    if (rows->labels.of_node.empty() && !needed) return;
    try {
      scoring_.emplace(rows, config_, reporter_);
    } catch (const InputError& error) {
      if (needed) throw;
      reporter_.notice("the vectors are not scored: {}", error.what());
    }
  }

  ModelState trained(ModelState model, const std::string& stage) const {
    if (*config_.preset != Preset::kPaper && uses_community_contrast(batches_->data(), model.encoding))
      initialize_by_contrast(model.weights, model.config, *batches_->make_sample(seen_, *config_.seed));
    if (*model.config.cohesion > 0 && pooled_levels(model.config) > 0) seed_clusters(model, *batches_, seen_);
    train_uhgr(
        model, *batches_, seen_, [&](double fraction) { reporter_.progress(stage, fraction); },
        context_.slot / stage);
    fit_readout(model, *batches_, seen_, PrototypeWeights::kTrained);
    return model;
  }

  const SparseMatrix& subtree_counts() {
    if (!counts_) {
      subtrees_ = fit_subtrees(base_, *batches_, seen_);
      counts_ = count_subtrees(base_, subtrees_, get_all_batches(), scoring_->coding());
    }
    return *counts_;
  }

  // The levels of the paper's summary differ in scale; other vectors come well scaled.
  ProbeInput input_of(const Matrix& vectors) const {
    return {&vectors, nullptr, of_graphs_ && *base_.config.readout == Readout::kSummary};
  }

  void fit_probe(ModelState& model, const Matrix& vectors, Run& run) {
    const ProbeInput input = input_of(vectors);
    ProbeScores scores = scoring_->score({&input, 1}, "scoring");
    const Split& split = scoring_->splits()[0];
    run.split = {split.name, std::ssize(split.train), std::ssize(split.validation), std::ssize(split.test)};
    run.target = fmt::format("vectors, scored on {} of {}s", scoring_->coding().description(),
                             scoring_->rows().row_name);
    run.validation = scores.validation;
    run.test = scores.test;
    run.folds = std::move(scores.folds);
    model.diagnosis =
        diagnose_labels(data_, scoring_->coding(), scoring_->targets(), scoring_->splits(), scores.held_out);
    if (past_ && base_.stored) model.diagnosis = describe_snapshot(model.diagnosis, past_->nodes, false);
  }

  const RunContext& context_;
  const Dataset& data_;
  const Config& config_;
  Reporter& reporter_;
  ModelState base_;
  bool of_graphs_ = false;  // what is scored
  std::shared_ptr<const Dataset> scored_rows_;
  std::optional<Scoring> scoring_;
  std::vector<NodeId> seen_;      // the graphs that UHGR trains on
  std::optional<Snapshot> past_;  // with `--time`, the data up to the end of the validation period
  std::optional<Batches> batches_, all_batches_;  // of the training data; and of all data, if that differs
  Subtrees subtrees_;
  std::optional<SparseMatrix> counts_;
};

}  // namespace

const Task kEmbeddingTask{{"embedding", NetworkKind::kUhgr, RowKind::kNodes, false},
                          make_experiment<UhgrExperiment>,
                          make_predictor<UhgrPredictor>};

}  // namespace hiergraph
