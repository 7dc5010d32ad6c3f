#include "execution/multigraph_sizing.h"

#include <algorithm>

#include "core/memory_budget.h"
#include "core/parallel.h"
#include "execution/data_footprint.h"
#include "models/uhgr.h"
#include "models/uhgr_prototypes.h"

namespace hiergraph {
namespace {

// For each node: to select the Weisfeiler-Lehman subtrees and fit linear models, and only to count them.
constexpr double kFittingSubtreeBytes = 400, kCountingSubtreeBytes = 150;

class MultigraphFootprint {
 public:
  MultigraphFootprint(const ModelState& model, const Dataset& data)
      : config_(model.config),
        node_count_(data.node_count()),
        graph_count_(data.graphs.count),
        edge_bytes_per_node_(kSparseEntryBytes * static_cast<double>(data.graph.entries()) / node_count_),
        hidden_bytes_(row_bytes(*config_.width)),
        cluster_count_(pooled_levels(config_) > 0 ? *config_.clusters : 0) {
    std::vector<Index> sizes(data.graphs.count);
    for (const NodeId graph : data.graphs.group_of) ++sizes[graph];
    max_graph_size_ = static_cast<double>(std::ranges::max(sizes));
    const FeatureFootprint features = estimate_features(model.encoding, data);
    feature_bytes_ = features.bytes_per_node;
    // The features of all nodes are encoded once. A sparse matrix is copied while its chunks are joined.
    resident_bytes_ =
        estimate_dataset_bytes(data) +
        node_count_ * (features.token_bytes_per_node + (features.is_sparse ? 2 : 1) * feature_bytes_);
    if (model.edge_encoding.empty() || !data.records.rows) return;
    // UHGR indexes the records and encodes their features, and keeps three statistics of those for each node.
    constexpr double kIndexBytesPerRecord = 40, kCopiesOfEdgeFeatures = 4;
    resident_bytes_ +=
        static_cast<double>(data.records.size()) *
        (kIndexBytesPerRecord +
         kCopiesOfEdgeFeatures *
             estimate_features(model.edge_encoding.features, *data.records.rows).bytes_per_node);
  }

  double estimate_training(MultigraphOutputs scored) const {
    constexpr double kPreparedBatchCount = 16;
    const double mean_graph_size = node_count_ / graph_count_;
    const double batch_node_count =
        std::min(node_count_, max_graph_size_ + *config_.batch_graphs * mean_graph_size);
    const double prepared_node_count = std::min(node_count_, kPreparedBatchCount * batch_node_count);
    const double step = 2 * estimate_forward_pass(batch_node_count) + prepared_node_count * get_input_bytes();
    // The batch-norm statistics come from one pass over a sample; see Batches::sample().
    const double sample_node_count =
        std::min(node_count_, std::clamp(50'000.0, 32 * mean_graph_size, 512 * mean_graph_size));
    constexpr double kWeightCopies = 3;  // of the trained model, a baseline, and the model file
    return resident_bytes_ + kWeightCopies * get_prototype_weight_bytes() +
           std::max({step, estimate_forward_pass(sample_node_count), estimate_prototype_fit(),
                     estimate_outputs(scored, kFittingSubtreeBytes)});
  }

  double estimate_inference(MultigraphOutputs outputs) const {
    return resident_bytes_ + get_prototype_weight_bytes() + estimate_outputs(outputs, kCountingSubtreeBytes);
  }

 private:
  // Of one node in a batch: its features, and its edges in the adjacency matrix, the operator and its
  // transpose.
  double get_input_bytes() const { return 2 * feature_bytes_ + 3 * edge_bytes_per_node_; }

  bool has_prototypes() const { return *config_.readout == Readout::kPrototypes; }
  double get_node_prototype_bytes() const {
    return has_prototypes()
               ? row_bytes(choose_node_prototype_count(config_, static_cast<Index>(graph_count_)))
               : 0;
  }
  double get_pooled_bytes() const {
    const int sum_count = *config_.readout == Readout::kSummary ? 0 : *config_.layers;
    return (1 + pooled_levels(config_) + sum_count) * hidden_bytes_ + get_node_prototype_bytes();
  }
  double get_graph_embedding_bytes() const {
    return has_prototypes() ? row_bytes(count_graph_prototypes(config_)) : get_pooled_bytes();
  }

  double get_prototype_weight_bytes() const {
    if (!has_prototypes()) return 0;
    return static_cast<double>(count_graph_prototypes(config_)) *
           (get_pooled_bytes() + get_graph_embedding_bytes());
  }

  // Copies of the sample and of the centers, and the factorization of their kernel matrix in double
  // precision.
  double estimate_prototype_fit() const {
    if (!has_prototypes()) return 0;
    const double point_count = std::min<double>(graph_count_, kMaxGraphPrototypePoints);
    return (4 * point_count + 6 * static_cast<double>(count_graph_prototypes(config_))) *
           std::max(get_pooled_bytes(), get_graph_embedding_bytes());
  }

  double estimate_forward_pass(double node_count) const {
    const double cluster_bytes = row_bytes(cluster_count_);
    const double pooled_row_count =
        static_cast<double>(cluster_count_) * node_count * graph_count_ / node_count_;
    return node_count * (get_input_bytes() + (2 + *config_.layers) * hidden_bytes_ + cluster_bytes) +
           pooled_row_count * (hidden_bytes_ + 2 * cluster_bytes);
  }

  double estimate_outputs(MultigraphOutputs outputs, double subtree_bytes_per_node) const {
    constexpr double kChunkNodeCount = 4096;  // each thread applies the model to a chunk
    constexpr double kOutputCopies = 3;       // the matrix, and the result table or a linear model's input
    const double chunk_node_count = std::min(node_count_, max_graph_size_ + thread_count() * kChunkNodeCount);
    const double embedding_bytes =
        (outputs.node_embeddings ? node_count_ * hidden_bytes_ : 0) +
        (outputs.graph_embeddings ? graph_count_ * get_graph_embedding_bytes() : 0);
    return std::max(estimate_forward_pass(chunk_node_count) + chunk_node_count * get_node_prototype_bytes(),
                    outputs.subtree_counts ? subtree_bytes_per_node * node_count_ : 0) +
           kOutputCopies * embedding_bytes;
  }

  const Config& config_;
  double node_count_, graph_count_, edge_bytes_per_node_, hidden_bytes_;
  Index cluster_count_;
  double max_graph_size_ = 0, feature_bytes_ = 0, resident_bytes_ = 0;
};

}  // namespace

void check_multigraph_training(const ModelState& model, const Dataset& data, MultigraphOutputs scored) {
  if (!data.is_collection()) return;
  check_memory("training on " + data.name, MultigraphFootprint(model, data).estimate_training(scored),
               model.config, "a smaller --width, --batch-graphs or --threads needs less");
}

void check_multigraph_inference(const ModelState& model, const Dataset& data, MultigraphOutputs outputs) {
  if (!data.is_collection()) return;
  check_memory("applying the model to " + data.name,
               MultigraphFootprint(model, data).estimate_inference(outputs), model.config,
               "fewer graphs at a time, or fewer --threads, need less");
}

}  // namespace hiergraph
