#pragma once

#include <vector>

#include "models/hcgnn.h"
#include "models/levels/level_graph.h"
#include "models/model_state.h"

namespace hiergraph {

// The nodes of a data set that a model runs on, and what it knows of them. Node i of `graph` is `nodes[i]`.
struct Scope {
  const Dataset& data;
  const std::vector<NodeId>& nodes;
  const LevelGraph& graph;
  const SparseMatrix& learned_rows;  // each node's share of each learned row; read only if the model has them
  const SparseMatrix& labels;        // read only if the model takes labels as input
};

// None unless the options keep directions.
Arcs arcs_for(const Config& config, const Dataset& data, std::span<const NodeId> nodes = {});

// The features, if any, and beside them each node's share of each learned row.
SparseMatrix with_learned_rows(const ModelState& model, const FeatureMatrix& features, SparseMatrix rows);

// Without the label evidence.
HcgnnInput input_of(const ModelState& model, const LevelOperators& graph, FeatureMatrix features);

HcgnnPass pass_of(const ModelState& model);

HcgnnInput make_input(const ModelState& model, const Scope& scope);

// A saved model's view of a data set: the stored graph, grown, or else a new one.
struct Placement {
  Hierarchy hierarchy;
  SparseMatrix learned_rows, labels;
  const SparseMatrix* arcs = nullptr;  // if set, the directions at an earlier time, in place of the dataset's
  // If not empty, the error for a model that takes labels, or that has only learned rows.
  std::string labels_error{}, learned_rows_error{};
  const std::vector<NodeId>* records = nullptr;  // if set, only these edge records pass messages
};

// Returns the directions or the edge channels with which `model` runs on `graph`, whose node i is `nodes[i]`
// if those are given. `trained_weights` is null for a network that is yet to be trained.
Arcs make_arcs(const ModelState& model, const Dataset& data, const Graph& graph, const Placement& placement,
               const nn::Weights* trained_weights, std::span<const NodeId> nodes = {});

// Returns why the network or other model that has `config` cannot run under `placement`, or an empty string.
const std::string& find_placement_error(const ModelState& model, const Config& config,
                                        const Placement& placement);

// Throws InputError if `model` is no ensemble and cannot run on `data`.
Placement make_placement(const ModelState& model, const Dataset& data, const Config& config,
                         Reporter& reporter);

[[noreturn]] void refuse_overflow(const Dataset& data);

enum class OutputKind { kEmbeddings, kOutputs };

// A row for each of `nodes`, or else for each node of `data`, with the edges of `graph`.
Matrix apply_model(const ModelState& model, const Dataset& data, const Graph& graph,
                   const Placement& placement, OutputKind output_kind,
                   std::optional<std::span<const NodeId>> nodes = {});

// All that one pass gives, with a row for each node.
struct Explanation {
  Matrix vectors;
  // The top-down weights of a node itself, then of its ancestor at each level. No columns if flat.
  Matrix node_weights;   // the mean over the layers
  Matrix layer_weights;  // a row for each layer: the mean over the nodes
};

Explanation explain_model(const ModelState& model, const Dataset& data, const Placement& placement);

}  // namespace hiergraph
