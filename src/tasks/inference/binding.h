#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "core/lazy.h"
#include "tasks/inference/predictor.h"
#include "tasks/inference/row_selection.h"

namespace hiergraph {

// A model with one dataset, and the results of the graph-wide work on it. Threads may share one.
class Binding {
 public:
  using PredictorFactory = std::unique_ptr<Predictor> (*)(const Query&);

  // If `earlier` is set, `data` comes from append_edges() on its dataset.
  Binding(PredictorFactory make_predictor, std::shared_ptr<const ModelState> model,
          std::shared_ptr<const Dataset> data, const Config& config, Reporter& reporter,
          const Binding* earlier = nullptr);

  // These two return what a Predictor does. `request` may differ from the binding's config only in the
  // options for which `is_request_option` is true.
  ResultTable predict(const Config& request, Reporter& reporter) const;
  ResultTable embed(const Config& request, Reporter& reporter) const;

  static bool is_request_option(std::string_view name);

 private:
  const IndexedTable& get_table(bool of_embeddings, const Config& request, Reporter& reporter) const;

  PredictorFactory make_predictor_;
  std::shared_ptr<const ModelState> model_;
  std::shared_ptr<const Dataset> data_;
  bool selects_ids_ = false;
  std::shared_ptr<const ModelState> bound_model_;  // that `bound_` refers to
  std::unique_ptr<const BoundPredictor> bound_;    // null if the task has none
  mutable std::mutex mutex_;
  mutable std::map<std::string, Lazy<IndexedTable>> tables_;  // by the options that change a table
};

}  // namespace hiergraph
