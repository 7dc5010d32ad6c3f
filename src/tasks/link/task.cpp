#include "tasks/task.h"

#include <atomic>
#include <cmath>
#include <memory>
#include <ranges>
#include <utility>

#include "clustering/growth.h"
#include "core/error.h"
#include "evaluation/diagnosis.h"
#include "execution/data_changes.h"
#include "execution/executor.h"
#include "execution/sizing.h"
#include "models/make_hierarchy.h"
#include "tasks/link/decoder.h"
#include "tasks/link/link_scorer.h"
#include "tasks/link/predictions.h"
#include "tasks/link/vectors.h"

namespace hiergraph {
namespace {

Config link_recipe(const Dataset& data, const Config& given) {
  Config o;
  o.decoder = *given.preset == Preset::kPaper ? DecoderKind::kDot : DecoderKind::kPairs;
  o.sides = data.sides.empty() ? 1 : 2;
  if (*given.preset != Preset::kPaper) {
    o.row_scaling = RowScaling::kUnit;
    o.learning_rate = 0.005;  // faster, the biases outrun the learned rows, and all vectors become one
    o.weight_decay = 0;
    o.epochs = 25;
  }
  for (const ColumnUse& use : data.columns) {
    if (use.role == ColumnRole::kGraph && data.is_collection())
      o.graph = use.column;  // so that prediction can miss it
  }
  return o.overridden_by(given);
}

// HC-GNN trained on one graph.
struct Embedded {
  ModelState model;
  Placement placement;
  Matrix vectors;
};

// A model that knows the training edges only.
struct LinkModel {
  Embedded embedded;
  std::unique_ptr<IndexedGraph> graph{};
  TrainingResult decoder{};  // empty with the dot product

  PairRanker make_ranker() const { return {graph->view.space, make_model_setup(*graph, decoder.weights)}; }
};

// With `--time`, models are fitted on `past_`, which knows nothing of the test period, and tested on `all_`.
// Otherwise the two are one.
class LinkExperiment : public Experiment {
 public:
  explicit LinkExperiment(const RunContext& context)
      : context_(context),
        data_(context.data),
        encoding_(FeatureEncoding::fit(data_, sequence(data_.node_count()), context.reporter)),
        recipe_(link_recipe(data_, context.config)),
        seed_(*recipe_.seed) {
    std::vector<Index> cutoffs = parse_cutoffs(*recipe_.cutoffs);
    LinkTargets targets(data_, recipe_, context.reporter);
    edge_encoding_ = fit_edge_encoding(data_, sequence(data_.records.size()), context.reporter);
    recipe_ = sized(recipe_);
    EdgeSplit split = split_edges(targets, recipe_, context.reporter);
    Reporter quiet;
    if (const std::shared_ptr<const Dataset> past = split.past.data) {
      past_ = std::make_shared<LinkData>(LinkTargets(*past, recipe_, quiet),
                                         restrict_to_past(split, data_.node_count()),
                                         FeatureEncoding::fit(*past, sequence(past->node_count()), quiet));
    }
    all_ =
        std::make_shared<LinkData>(std::move(targets), std::move(split), past_ ? past_->encoding : encoding_);
    if (!past_) past_ = all_;
    training_edge_encoding_ = fit_edge_encoding(past_->data, past_->training.records, quiet);
    relation_groups_ = {training_edge_encoding_, past_->targets, past_->training.records};
    if (uses_decoder())
      feature_groups_ = {SpectralBasis::choose_rank(past_->training.targets.graph), past_->is_by_time()};
    scorer_.emplace(*past_, *all_, std::move(cutoffs), seed_);
  }

  void train(Run& run) override {
    const EdgeSplit& split = all_->split;
    fitted_ = fit(recipe_, context_.stage);
    const Hierarchy& hierarchy = fitted_.embedded.placement.hierarchy;
    run = {.target = recipe_.relation.given()  ? "links of the relation " + quote(*recipe_.relation)
                     : all_->space.two_sided() ? "links between two sides"
                                               : "links",
           .recipe = uses_decoder()                      ? "pair features"
                     : *recipe_.preset == Preset::kPaper ? "paper"
                                                         : "dot product",
           .config = storable(recipe_),
           .split = {split.name, std::ssize(split.train.edges), std::ssize(split.validation.edges),
                     std::ssize(split.test.edges)},
           .level_sizes = hierarchy.sizes(past_->data.node_count()),
           .modularity = top_modularity(past_->training.get_view().graph, hierarchy),
           .seconds = {{"hierarchy", hierarchy_seconds_.load()}}};
    if (context_.first) run.model = final_model(fitted_);
  }

  void score(Run& run) override {
    context_.reporter.progress("scoring", 0);
    run.validation = scorer_->score_validation(fitted_.make_ranker());
    const LinkScorer::TestResult tested = test(std::move(fitted_), "scoring");
    run.test = tested.scores;
    if (context_.first) run.model.diagnosis = diagnosis(tested.pairs);
    if (Directions::apply_to(recipe_, all_->space)) add_directions(run);
    run.trials = {
        {run.recipe, !recipe_.is_flat(), run.validation.at(scorer_->get_main_score_name()), epochs_}};
  }

  void add_baselines(Run& run) override {
    Config flat = recipe_;
    flat.hierarchy = {HierarchyKind::kNone};
    run.baselines = scorer_->score_baselines(context_.reporter);
    run.baselines["flat"] =
        recipe_.is_flat() ? run.test : test(fit(flat, "flat baseline"), "flat baseline").scores;
  }

  void finish(Run& run) override {
    run.split_table = [&data = data_, split = std::move(all_->split)] { return split_table(data, split); };
  }

 private:
  bool uses_decoder() const { return *recipe_.decoder != DecoderKind::kDot; }

  EdgeEncoding fit_edge_encoding(const Dataset& data, std::span<const NodeId> records,
                                 Reporter& reporter) const {
    return *recipe_.preset == Preset::kPaper ? EdgeEncoding() : EdgeEncoding::fit(data, records, reporter);
  }

  Config sized(const Config& recipe) const {
    const ModelState model{.task = context_.task, .encoding = encoding_, .edge_encoding = edge_encoding_};
    return scheduled_for_batches(
        recipe, context_.config, model, data_,
        choose_batch_nodes(model, {&recipe, 1}, data_, context_.slot, context_.reporter));
  }

  // Learned rows would get one fixed set of non-edges by heart. Thirty sets do what a fresh draw each epoch
  // would.
  EdgePart with_more_non_edges() const {
    constexpr Index kMaxExtra = 2'000'000;
    const EdgeSplit& split = past_->split;
    std::vector<Pair> taken = split.known_edges();
    for (const EdgePart* part : {&split.train, &split.validation, &split.test})
      taken.append_range(part->non_edges);
    Random random(seed_, "more non-edges");
    EdgePart part{split.train.edges, past_->space.draw_non_edges(
                                         graph_of(taken, past_->data.graph),
                                         std::min(29 * std::ssize(split.train.edges), kMaxExtra), random)};
    part.non_edges.append_range(split.train.non_edges);
    return part;
  }

  EdgePart own_pairs(const PairSpace& space, const Graph& graph) const {
    Random random(seed_, "own non-edges");
    return {space.edges_of(graph), space.draw_non_edges(graph, 2 * edge_count(graph), random)};
  }

  // With the dot product, this is the whole model. For the pair decoder it sees nothing but `edges`.
  Embedded embed(const LinkData& source, const EdgeView& edges, const Config& config,
                 const CheckpointSlot& slot, const std::function<void(double)>& progress) {
    const Graph& graph = edges.graph;
    const bool has_all_edges = &graph == &data_.graph;
    Embedded result{{.task = context_.task,
                     .config = storable(config),
                     .encoding = has_all_edges ? encoding_ : source.encoding,
                     .edge_encoding = has_all_edges ? edge_encoding_ : training_edge_encoding_,
                     .weight_unit = mean_weight(graph)},
                    {},
                    {}};
    const bool is_training_graph = &edges.targets == &past_->training.targets.graph;
    const Stopwatch clustering;
    Reporter quiet;
    result.placement.hierarchy = make_hierarchy(
        source.data, graph, config, is_training_graph ? context_.reporter : quiet, {}, edges.records);
    if (is_training_graph) hierarchy_seconds_ = clustering.seconds();
    // By time, a node without edges is yet to come, and has no embedding of its own, like a new node at
    // prediction.
    std::vector<NodeId> rows = sequence(graph.rows());
    if (&source != all_.get())
      std::ranges::replace_if(rows, [&](NodeId v) { return graph.row_size(v) == 0; }, kNone);
    result.placement.learned_rows = selection(rows, graph.rows());
    result.placement.arcs = edges.arcs;
    result.placement.records = edges.records;

    const bool is_dot = !uses_decoder();
    const EdgePart none;
    result.vectors =
        train_link_vectors(result.model, source.data, graph, result.placement,
                           {is_dot ? with_more_non_edges() : own_pairs(source.space, edges.targets),
                            is_dot ? source.split.validation : none},
                           progress, slot);
    epochs_ += std::ssize(result.model.history);
    return result;
  }

  std::unique_ptr<IndexedGraph> index_graph(const LinkData& source, const EdgeView& edges,
                                            Embedded& embedded) const {
    return std::make_unique<IndexedGraph>(
        GraphInput{source.targets, source.space, edges, edge_encoding_, relation_groups_, feature_groups_},
        recipe_, embedded.placement.hierarchy, std::exchange(embedded.vectors, {}), source.features);
  }

  // No edge describes itself: each fold of the training edges is described by a graph, a hierarchy and
  // vectors that were made from the other folds or, by time, from the earlier rows.
  Examples draw_fold_examples(Index index, const Config& config, const CheckpointSlot& slot,
                              const std::function<void(double)>& progress) {
    constexpr Index kMaxEdges = 48'000, kMaxSources = 50'000;  // over all folds
    const auto [known, hidden] = past_->make_fold(index, seed_);
    if (hidden.entries() == 0) return {};
    Embedded embedded = embed(*past_, known.get_view(), config, slot, progress);
    const Index fold_count = past_->choose_fold_count();
    return draw_examples(*index_graph(*past_, known.get_view(), embedded), hidden,
                         {kMaxEdges / fold_count, kMaxSources / fold_count, kRankingListSize},
                         derive_key(seed_, index));
  }

  LinkModel fit(const Config& config, const std::string& stage) {
    constexpr ExampleSampling kValidationSampling{5'000, 10'000, 3 * kRankingListSize};
    const EdgeView training = past_->training.get_view();
    const Index folds = uses_decoder() ? past_->choose_fold_count() : 0;
    std::atomic<double> spent = 0;
    const auto progress = [&](double epochs) {
      context_.reporter.progress(stage,
                                 (spent += epochs) / static_cast<double>((folds + 1) * *config.epochs));
    };
    LinkModel fitted;
    std::vector<Examples> examples(folds);
    train_each(data_, config, folds + 1, [&](Index i) {
      const CheckpointSlot slot = context_.slot / stage / i;
      if (i == folds) fitted.embedded = embed(*past_, training, config, slot, progress);
      if (i < folds) examples[i] = draw_fold_examples(i, config, slot, progress);
    });
    fitted.graph = index_graph(*past_, training, fitted.embedded);
    if (folds == 0) return fitted;

    const Examples validation = draw_examples(
        *fitted.graph, graph_of(past_->split.validation.edges, training.targets), kValidationSampling, seed_);
    const Examples joined = Examples::join(std::move(examples));
    fitted.decoder =
        train_decoder(joined, validation, find_prior_feature(fitted.graph->view), seed_,
                      [&](double fraction) { context_.reporter.progress(stage + ": decoder", fraction); });
    if (past_->is_by_time()) shrink_decoder(joined, fitted.decoder.weights);
    epochs_ += std::ssize(fitted.decoder.history);
    return fitted;
  }

  // Applies the model as `predict` would to the graph before the test edges, which by time also has the nodes
  // that first appear in the test period.
  void extend_to_test_history(LinkModel& fitted) const {
    const EdgeView edges = scorer_->get_test_history().get_view();
    const Graph &graph = edges.graph, &trained = past_->training.get_view().graph;
    std::vector<NodeId> past_index = past_ == all_ ? sequence(data_.node_count())
                                                   : positions_in(all_->split.past.nodes, data_.node_count());
    for (const auto [v, index] : std::views::enumerate(past_index)) {
      if (index != kNone && trained.row_size(index) == 0 && graph.row_size(v) > 0) index = kNone;
    }
    Placement& placement = fitted.embedded.placement;
    placement = {extend_hierarchy(placement.hierarchy, graph, past_index),
                 stored_mixture(graph, past_index, trained.rows()),
                 {},
                 edges.arcs};
    for (NodeId v = 0; v < graph.rows() && past_ != all_; ++v) {
      if (graph.row_size(v) == 0) std::ranges::fill(placement.learned_rows.values_of(v), 0.0F);
    }
    placement.records = edges.records;
    fitted.graph.reset();
    fitted.embedded.vectors =
        apply_model(fitted.embedded.model, data_, graph, placement, OutputKind::kEmbeddings);
    fitted.graph = index_graph(*all_, edges, fitted.embedded);
  }

  // The decoder stays, and what it reads is made again from all the edges.
  ModelState final_model(const LinkModel& fitted) {
    double epoch = 0;
    const EdgeView edges = all_->targets.get_full_view();
    Embedded all = uses_decoder() ? embed(*all_, edges, recipe_, context_.slot / "all edges",
                                          [&](double epochs) {
                                            context_.reporter.progress("training on all edges",
                                                                       (epoch += epochs) / *recipe_.epochs);
                                          })
                                  : fitted.embedded;
    const Dataset& data = uses_decoder() ? data_ : past_->data;
    ModelState model = all.model;
    model.stored = StoredGraph::of(data, all.placement.hierarchy);
    record_training_data(model, data);
    if (!uses_decoder()) return model;
    model.history = fitted.decoder.history;
    model.weights.insert(fitted.decoder.weights.begin(), fitted.decoder.weights.end());
    relation_groups_.store(model.weights);
    feature_groups_.store(model.weights);
    // By time, many of the next edges have nodes that do not exist yet, so the total is unknown.
    if (!all_->is_by_time()) calibrate_decoder(*index_graph(*all_, edges, all), seed_, model.weights);
    return model;
  }

  void add_directions(Run& run) const {
    const auto& [graph, earlier_arcs] = scorer_->get_test_history().targets;
    const SparseMatrix& arcs = *all_->targets.get_data().edges().arcs;
    const Directions directions(earlier_arcs ? *earlier_arcs : arcs, graph);
    const nn::Weights weights = directions.fit(seed_);
    if (const double accuracy = directions.accuracy(weights, all_->split.test.edges, arcs);
        !std::isnan(accuracy))
      run.test["direction"] = accuracy;
    run.model.weights.insert(weights.begin(), weights.end());
  }

  std::string diagnosis(const std::vector<Ranked>& pairs) const {
    const Graph& graph = scorer_->get_test_history().targets.graph;
    std::vector<Index> degrees;
    for (const std::vector<Pair>* part : {&all_->split.test.edges, &all_->split.test.non_edges}) {
      for (const auto [source, target] : *part)
        degrees.push_back(std::min(graph.row_size(source), graph.row_size(target)));
    }
    return diagnose_links(data_, pairs, degrees);
  }

  LinkScorer::TestResult test(LinkModel fitted, std::string_view stage) const {
    context_.reporter.progress(stage, 0.1);
    if (all_->split.tests_after_validation) extend_to_test_history(fitted);
    return scorer_->score_test(fitted.make_ranker());
  }

  const RunContext& context_;
  const Dataset& data_;
  FeatureEncoding encoding_;                             // of the saved model
  EdgeEncoding edge_encoding_, training_edge_encoding_;  // fitted on all records, and on the training records
  RelationGroups relation_groups_;
  FeatureGroups feature_groups_;
  Config recipe_;
  std::uint64_t seed_;
  LinkModel fitted_;
  std::shared_ptr<LinkData> all_, past_;
  std::optional<LinkScorer> scorer_;
  std::atomic<Index> epochs_ = 0;
  std::atomic<double> hierarchy_seconds_ = 0;
};

// An edge of weight zero counts as no edge.
std::shared_ptr<const Dataset> prepare_link_dataset(const std::shared_ptr<const Dataset>& data,
                                                    Reporter& reporter) {
  std::shared_ptr<const Dataset> filtered = remove_zero_weight_edges(*data);
  if (!filtered) return data;
  reporter.notice("{}: {} of weight 0 count as non-edges", data->name,
                  counted(data->edge_count() - filtered->edge_count(), "pair"));
  return filtered;
}

}  // namespace

const Task kLinkTask{{"links", NetworkKind::kHcgnn, RowKind::kPairs, false},
                     make_experiment<LinkExperiment>,
                     make_predictor<LinkPredictor>,
                     prepare_link_dataset};

}  // namespace hiergraph
