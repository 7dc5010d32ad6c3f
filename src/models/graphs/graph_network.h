#pragma once

#include "autograd/ops.h"
#include "models/graphs/graph_levels.h"

// HC-GNN for whole graphs: messages pass across the nodes with their edge features, up and across each coarse
// level, and back down. The outputs read all levels. Only training mixes the graphs of a batch.
namespace hiergraph {

// Some graphs, side by side, as the operators that the network applies. Threads may share one.
struct MultilevelBatch {
  struct Level {
    nn::Operator neighbors;   // rows x rows or, for nodes with edge features, rows x messages
    nn::Operator up, down;    // between this level and the one below; null for the nodes
    nn::Operator graph_mean;  // graphs x rows
    nn::Blocks blocks;
  };

  MultilevelBatch(const AttributedGraphs& input, std::span<const CoarseLevel> coarse_levels,
                  std::span<const NodeId> graphs);

  std::vector<Level> levels;  // the nodes first
  // A kind is a distinct row of features, and a message is a distinct pair of a source node and an edge kind.
  nn::Operator node_features, node_kinds;                      // kinds x columns, and nodes x kinds
  nn::Operator edge_features, message_kinds, message_sources;  // null without edge features
  nn::Operator graph_features;                                 // the graph table's, and the size
  nn::Operator size_scale;                                     // diagonal

 private:
  SparseMatrix route_through_messages(const AttributedGraphs& input, std::span<const NodeId> nodes,
                                      SparseMatrix neighbors);
};

// Returns a row of logits or a standardized number for each graph. `batch` must have `config.levels` coarse
// levels, unless `config` is flat.
nn::Var record_graph_network(nn::Tape& tape, nn::Parameters& parameters, const ModelConfig& config,
                             const MultilevelBatch& batch, Index output_count, bool is_training);

inline bool has_batch_norm(Index output_count) { return output_count > 1; }

// Adds to `weights` the moments that the readout has on `batch`, which the network needs outside training.
void measure_readout_moments(nn::Tape& tape, const ModelConfig& config, const MultilevelBatch& batch,
                             nn::Weights& weights);

}  // namespace hiergraph
