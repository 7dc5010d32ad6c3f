#include "models/trees/xgboost_trainer.h"

#include <xgboost/c_api.h>

#include <memory>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "core/error.h"

namespace hiergraph {
namespace {

using XgboostHandle = std::unique_ptr<void, int (*)(void*)>;

void check_xgboost(int status) {
  if (status != 0) throw std::runtime_error(fmt::format("XGBoost failed: {}", XGBGetLastError()));
}

XgboostHandle create_dmatrix(const BoosterData& data) {
  const bst_ulong row_count = data.targets.size();
  DMatrixHandle handle = nullptr;
  check_xgboost(
      XGDMatrixCreateFromMat_omp(data.features.data(), row_count, data.column_count, NAN, &handle, 1));
  XgboostHandle matrix(handle, XGDMatrixFree);
  check_xgboost(XGDMatrixSetFloatInfo(handle, "label", data.targets.data(), row_count));
  check_xgboost(XGDMatrixSetFloatInfo(handle, "base_margin", data.margins.data(), row_count));
  check_xgboost(XGDMatrixSetFloatInfo(handle, "weight", data.weights.data(), row_count));
  return matrix;
}

XgboostHandle create_booster(DMatrixHandle matrix, const BoosterConfig& config) {
  BoosterHandle handle = nullptr;
  check_xgboost(XGBoosterCreate(&matrix, 1, &handle));
  XgboostHandle booster(handle, XGBoosterFree);
  const auto set_parameter = [&](const char* name, const auto& value) {
    check_xgboost(XGBoosterSetParam(handle, name, fmt::format("{}", value).c_str()));
  };
  set_parameter("nthread", 1);
  set_parameter("verbosity", 0);
  set_parameter("tree_method", "hist");
  set_parameter("objective", config.is_logistic ? "binary:logistic" : "reg:squarederror");
  set_parameter("base_score", 0.5);  // unused beside margins, but later versions would estimate it
  set_parameter("max_depth", config.max_depth);
  set_parameter("max_bin", config.max_bin);
  set_parameter("eta", config.learning_rate);
  set_parameter("min_child_weight", config.min_child_weight);
  set_parameter("lambda", config.l2_penalty);
  set_parameter("colsample_bynode", config.node_column_fraction);
  set_parameter("seed", config.seed);
  return booster;
}

Forest export_trees(BoosterHandle booster) {
  bst_ulong size = 0;
  const char* bytes = nullptr;
  check_xgboost(XGBoosterSaveModelToBuffer(booster, R"({"format": "ubj"})", &size, &bytes));
  const auto model = nlohmann::json::from_ubjson(bytes, bytes + size);
  Forest forest;
  for (const auto& tree : model.at("learner").at("gradient_booster").at("model").at("trees")) {
    const auto &lefts = tree.at("left_children"), &rights = tree.at("right_children"),
               &columns = tree.at("split_indices"), &values = tree.at("split_conditions");
    std::vector<TreeNode>& nodes = forest.emplace_back().nodes;
    for (NodeId i = 0; i < std::ssize(lefts); ++i) {
      const NodeId left = lefts[i];
      expect(left < 0 || (left > i && rights[i] == left + 1), "XGBoost's sibling nodes are not adjacent");
      nodes.push_back(left < 0 ? TreeNode{.left = i, .value = values[i]}
                               : TreeNode{left, columns[i], values[i]});
    }
  }
  return forest;
}

}  // namespace

Forest train_booster(const BoosterData& data, const BoosterConfig& config,
                     const std::function<bool()>& should_stop) {
  if (data.targets.empty()) return {};
  const XgboostHandle matrix = create_dmatrix(data), booster = create_booster(matrix.get(), config);
  int round = 0;
  for (; round < config.round_count && !should_stop(); ++round)
    check_xgboost(XGBoosterUpdateOneIter(booster.get(), round, matrix.get()));
  return round == 0 ? Forest() : export_trees(booster.get());
}

}  // namespace hiergraph
