#include "tasks/embedding/predictor.h"

#include "core/error.h"
#include "dataset/collection.h"

namespace hiergraph {

ResultTable UhgrPredictor::predict() const {
  refuse("the model is from 'train embedding', and has no labels to predict; use 'hiergraph embed'");
}

ModelAnalysis UhgrPredictor::analyze() const {
  ModelAnalysis analysis{find_graph_rows()};
  const bool of_graphs = analysis.graphs != nullptr;
  Embedding embedding = apply(make_placement(model, data, config, reporter), {!of_graphs, of_graphs, true});
  analysis.vectors = std::move(of_graphs ? embedding.graphs : embedding.nodes);
  for (Clusters& level : embedding.levels) {
    analysis.levels.push_back(std::move(level.cluster_of));
    analysis.cluster_probabilities.push_back(std::move(level.probabilities));
  }
  return analysis;
}

Matrix UhgrPredictor::compute_embeddings(const Placement& placement, bool of_graphs) const {
  Embedding embedding = apply(placement, {!of_graphs, of_graphs});
  return std::move(of_graphs ? embedding.graphs : embedding.nodes);
}

void UhgrPredictor::add_cluster_columns(const Placement& placement, ResultTable& table) const {
  for (int number = 0; const Clusters& level : apply(placement, {.clusters = true}).levels) {
    table.columns.push_back({fmt::format("level{}", ++number), select(level.cluster_of, data.output_order)});
    table.columns.push_back(
        {fmt::format("probability{}", number), select(level.probabilities, data.output_order)});
  }
}

Embedding UhgrPredictor::apply(const Placement& placement, EmbeddingParts parts) const {
  return apply_uhgr(model, {model, data, placement.learned_rows}, parts, reporter);
}

// The embedding of a multi-graph dataset is about its graphs, unless only their nodes have labels.
std::shared_ptr<const Dataset> UhgrPredictor::find_graph_rows() const {
  if (model.task.rows == RowKind::kGraphs) return labelled_graphs(data);
  if (!data.is_collection()) return nullptr;
  std::shared_ptr<const Dataset> graphs = labelled_graphs(data);
  return graphs->labels.of_node.empty() && !data.labels.of_node.empty() ? nullptr : graphs;
}

}  // namespace hiergraph
