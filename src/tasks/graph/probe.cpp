#include "tasks/graph/probe.h"

#include "dataset/collection.h"
#include "evaluation/diagnosis.h"
#include "execution/multigraph_sizing.h"
#include "preprocessing/leakage.h"
#include "tasks/embedding/clusters.h"
#include "tasks/embedding/graph_inputs.h"
#include "tasks/embedding/network.h"
#include "tasks/embedding/scoring.h"

namespace hiergraph {
namespace {

class ProbeExperiment : public Experiment {
 public:
  explicit ProbeExperiment(const RunContext& context)
      : context_(context),
        data_(context.data),
        config_(context.config),
        uhgr_(kEmbeddingTask.make_experiment(context)),
        scoring_(labelled_graphs(data_, true), config_, context.reporter) {}

  void train(Run& run) override {
    uhgr_->train(run);
    check_input_columns(data_, run.model, scoring_.coding(), scoring_.targets(), scoring_.splits()[0].train,
                        context_.reporter);
  }

  void score(Run& run) override {
    ModelState& model = run.model;
    vectors_ = embed_graphs(model, context_, run);
    input_ = {&vectors_, nullptr, *model.config.readout == Readout::kSummary};
    ProbeScores scores = scoring_.score({&input_, 1}, "scoring");
    const Split& split = scoring_.splits()[0];
    run.split = {split.name, std::ssize(split.train), std::ssize(split.validation), std::ssize(split.test)};
    run.target = scoring_.coding().description();
    run.validation = scores.validation;
    run.test = scores.test;
    run.folds = std::move(scores.folds);
    model.diagnosis =
        diagnose_labels(data_, scoring_.coding(), scoring_.targets(), scoring_.splits(), scores.held_out);

    // Unless the split was given, a model by time is refitted on all labels, as one of nodes is.
    if (split.period_ends.empty() || uses_given_split(scoring_.rows(), config_) || split.test.empty())
      return add_probe(model, scoring_);
    std::vector<NodeId> rows = split.train;
    rows.append_range(split.validation);
    const auto earlier_model = std::make_shared<ModelState>(model);
    add_probe(*earlier_model, scoring_.train_on(rows, config_));
    earlier_model->diagnosis.clear();
    rows.append_range(split.test);
    add_probe(model, scoring_.train_on(rows, config_));
    model.earlier_model = earlier_model;
    model.period_ends = {split.period_ends[0]};
    model.diagnosis = describe_snapshot(model.diagnosis, {}, true);
  }

  void add_baselines(Run& run) override { uhgr_->add_baselines(run); }
  void finish(Run& run) override { uhgr_->finish(run); }

 private:
  void add_probe(ModelState& model, const Scoring& scoring) const {
    Probe probe = scoring.fit_final({&input_, 1}).first;
    model.coding = scoring.coding();
    model.calibration = probe.calibration;
    model.weights.merge(probe.weights);
  }

  const RunContext& context_;
  const Dataset& data_;
  const Config& config_;
  std::unique_ptr<Experiment> uhgr_;
  Scoring scoring_;
  Matrix vectors_;
  ProbeInput input_;
};

}  // namespace

std::unique_ptr<Experiment> make_probe_experiment(const RunContext& context) {
  return std::make_unique<ProbeExperiment>(context);
}

Matrix embed_graphs(const ModelState& model, const RunContext& context, Run& run) {
  Embedding embedding =
      apply_uhgr(model, {model, context.data, {}}, {.graphs = true, .clusters = true}, context.reporter);
  describe_clusters(context.data, embedding.levels, context.config, run);
  return std::move(embedding.graphs);
}

Matrix compute_probe_outputs(const ModelState& model, const Batches& batches, Reporter& reporter) {
  check_multigraph_inference(
      model, batches.data(),
      {false, model.dense_input == DenseInput::kVectors, !model.subtrees.colours.empty()});
  Matrix dense;
  if (model.dense_input == DenseInput::kVectors)
    dense = apply_uhgr(model, batches, {.graphs = true}, reporter).graphs;
  if (model.dense_input == DenseInput::kFeatureSums) dense = feature_sums(batches, model.coding);
  const bool reads_counts = model.dense_input == DenseInput::kAbsent || !model.subtrees.colours.empty();
  const SparseMatrix counts =
      reads_counts ? count_subtrees(model, model.subtrees, batches, model.coding) : SparseMatrix();
  return apply_probe(model.weights,
                     {dense.columns() > 0 ? &dense : nullptr, reads_counts ? &counts : nullptr},
                     model.coding.columns());
}

void check_input_columns(const Dataset& data, const ModelState& model, const TargetCoding& coding,
                         const SparseMatrix& targets, std::span<const NodeId> training_graphs,
                         Reporter& reporter) {
  if (!data.labels.of_node.empty() && !data.per_graph->labels.of_node.empty())
    reporter.notice("{}: the nodes' labels are not used; if they are kinds of node, pass --categories label",
                    data.labels.source);
  const SparseMatrix members = nodes_of_graphs(data);
  std::vector<NodeId> first_nodes;
  for (const NodeId g : training_graphs) first_nodes.push_back(members.indices_of(g)[0]);
  notice_giveaways(data, model.encoding, coding, select_rows(targets, data.graphs.group_of), first_nodes,
                   reporter);
  if (model.edge_encoding.features.width() == 0) return;
  const std::vector<NodeId> graph_of_record = select(data.graphs.group_of, data.records.sources);
  const SparseMatrix records = members_of(graph_of_record, data.graphs.count);
  std::vector<NodeId> first_records;
  for (const NodeId g : training_graphs) {
    if (records.row_size(g) > 0) first_records.push_back(records.indices_of(g)[0]);
  }
  notice_giveaways(*data.records.rows, model.edge_encoding.features, coding,
                   select_rows(targets, graph_of_record), first_records, reporter);
}

}  // namespace hiergraph
