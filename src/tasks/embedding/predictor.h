#pragma once

#include "tasks/embedding/network.h"
#include "tasks/inference/predictor.h"

namespace hiergraph {

class UhgrPredictor : public Predictor {
 public:
  using Predictor::Predictor;

  ResultTable predict() const override;
  ModelAnalysis analyze() const override;

 protected:
  Matrix compute_embeddings(const Placement& placement, bool of_graphs) const override;
  void add_cluster_columns(const Placement& placement, ResultTable& table) const override;

 private:
  Embedding apply(const Placement& placement, EmbeddingParts parts) const;
  std::shared_ptr<const Dataset> find_graph_rows() const;
};

}  // namespace hiergraph
