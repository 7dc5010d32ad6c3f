#include <algorithm>
#include <atomic>
#include <deque>
#include <ranges>
#include <tuple>
#include <utility>

#include "autograd/devices.h"
#include "core/parallel.h"
#include "evaluation/metrics.h"
#include "execution/model_input.h"
#include "execution/multigraph_sizing.h"
#include "execution/sizing.h"
#include "models/uhgr.h"
#include "tasks/embedding/network.h"
#include "tasks/embedding/readout.h"

namespace hiergraph {
namespace {

// Runs of graphs that are applied together: small enough for the caches, unless one graph is not.
std::vector<std::span<const NodeId>> chunks_of(std::span<const NodeId> graphs, const SparseMatrix& members,
                                               const Config& config) {
  constexpr Index kChunkRows = 4096;
  std::vector<std::span<const NodeId>> chunks;
  for (std::size_t begin = 0, end = 0; begin < graphs.size(); begin = end) {
    for (Index rows = 0; end < graphs.size() && rows < kChunkRows; ++end)
      rows += members.row_size(graphs[end]) + *config.clusters;
    chunks.push_back(graphs.subspan(begin, end - begin));
  }
  return chunks;
}

// Copies results off a tape. A streamer's come in the order of the nodes.
class Results {
 public:
  explicit Results(nn::Tape& tape, std::span<const NodeId> row_of_node)
      : tape_(tape), row_of_node_(row_of_node) {}

  Matrix* keep(nn::Var x) {
    if (nn::Streamer* streamer = nn::streamer_of(tape_, {x})) {
      return &matrices_.emplace_back(x.rows == std::ssize(row_of_node_)
                                         ? streamer->evaluate(x, row_of_node_)
                                         : streamer->evaluate(x, sequence(x.rows)));
    }
    nn::copy(tape_, x, tape_.external(matrices_.emplace_back(x.rows, x.columns)));
    return &matrices_.back();
  }

 private:
  nn::Tape& tape_;
  std::span<const NodeId> row_of_node_;
  std::deque<Matrix> matrices_;
};

// A node's second cluster is that of its first, and has the probability of all paths to it.
void write_clusters(std::span<const Matrix* const> assignments, const GraphBatch& batch,
                    std::span<const NodeId> nodes, std::vector<Clusters>& levels) {
  for (Index row = 0; row < std::ssize(nodes) && !levels.empty(); ++row) {
    const std::span<const float> first = assignments[0]->row(row);
    const NodeId v = nodes[row], cluster = levels[0].cluster_of[v] = largest_column(first);
    levels[0].probabilities[v] = first[cluster];
    if (levels.size() == 1) continue;
    const Index own = nn::view_of(batch.blocks).holding(row) * std::ssize(first);
    const NodeId top = levels[1].cluster_of[v] = largest_column(assignments[1]->row(own + cluster));
    double probability = 0;
    for (Index c = 0; c < std::ssize(first); ++c) probability += first[c] * (*assignments[1])[own + c][top];
    levels[1].probabilities[v] = static_cast<float>(std::min(probability, 1.0));
  }
}

// `row_of_node` is for a streamer's tape.
void apply_to_batch(const ModelState& model, const Batches& batches, std::span<const NodeId> graphs,
                    nn::Tape& tape, const GraphBatch& batch, std::span<const NodeId> row_of_node,
                    Embedding& out) {
  nn::Parameters parameters(tape, model.weights);
  Uhgr network(tape, parameters, model.config, batch, Uhgr::Mode::kApplying);
  Results results(tape, row_of_node);
  std::vector<const Matrix*> pooled_blocks;
  if (out.graphs.columns() > 0) {
    for (const nn::Var block : record_pooled_blocks(tape, parameters, network, batch, model))
      pooled_blocks.push_back(results.keep(block));
  }
  std::vector<const Matrix*> assignments(out.levels.size());
  for (auto [level, kept] : std::views::enumerate(assignments))
    kept = results.keep(network.record_assignments()[level]);
  Matrix* vectors = out.nodes.columns() > 0 ? results.keep(network.record_vectors()) : nullptr;
  if (tape.streamer() == nullptr) tape.plan_and_run();

  const std::vector<NodeId> nodes = batches.nodes_of(graphs);
  if (vectors != nullptr && tape.streamer() != nullptr)
    out.nodes = std::move(*std::exchange(vectors, nullptr));
  for (Index i = 0; vectors != nullptr && i < std::ssize(nodes); ++i)
    std::ranges::copy(vectors->row(i), out.nodes[nodes[i]]);
  const Matrix graph_rows = pooled_blocks.empty() ? Matrix() : finish_readout(model, pooled_blocks);
  for (Index i = 0; i < graph_rows.rows(); ++i) std::ranges::copy(graph_rows.row(i), out.graphs[graphs[i]]);
  write_clusters(assignments, batch, nodes, out.levels);
}

void apply_by_layers(const ModelState& model, const Batches& batches, Embedding& out) {
  const Dataset& data = batches.data();
  const Hierarchy none;
  std::optional<LargeGraph> own;
  const LargeGraph& graph =
      batches.large_graph() != nullptr
          ? *batches.large_graph()
          : own.emplace(data, data.graph, none, model.weight_unit, arcs_for(model.config, data));
  release_pages(data.features.matrix, 0, row_count(data.features.matrix));
  nn::Streamer streamer = graph.streamer(model.config);
  GraphBatch batch(graph.flat_levels());
  std::tie(batch.sparse_features, batch.dense_features) =
      stream_features(streamer, graph.row_count(), [&](std::span<const NodeId> rows) {
        const std::vector<NodeId> nodes = graph.nodes_of(rows);
        FeatureMatrix features = batches.get_inputs(nodes);
        release_pages(data, nodes);
        return features;
      });
  apply_to_batch(model, batches, sequence(1), streamer.tape(), batch, graph.tree().row_of_node, out);
}

void apply_to(const ModelState& model, const Batches& batches, std::span<const NodeId> graphs, Embedding& out,
              Reporter& reporter) {
  if (!batches.data().is_collection() && use_layerwise_inference(model, batches.data())) {
    reporter.progress("embedding", 0);
    apply_by_layers(model, batches, out);
  } else {
    const auto chunks = chunks_of(graphs, batches.members(), model.config);
    std::atomic<int> done = 0;
    parallel_for(std::ssize(chunks), [&](Index i) {
      reporter.progress("embedding", done++ / static_cast<double>(chunks.size()));
      const std::unique_ptr<GraphBatch> batch = batches.make(chunks[i]);
      nn::Tape tape(nn::open_device(*model.config.device));
      apply_to_batch(model, batches, chunks[i], tape, *batch, {}, out);
    });
  }
  if (!all_finite(out.nodes.view()) || !all_finite(out.graphs.view())) refuse_overflow(batches.data());
}

}  // namespace

Matrix pool_graphs(const ModelState& model, const Batches& batches, std::span<const NodeId> graphs) {
  Reporter quiet;
  Embedding pooled{{}, Matrix(batches.members().rows(), get_pooled_dim(model)), {}};
  apply_to(model, batches, graphs, pooled, quiet);
  return select_rows(pooled.graphs.view(), graphs);
}

Embedding apply_uhgr(const ModelState& model, const Batches& batches, EmbeddingParts wanted,
                     Reporter& reporter) {
  const NodeId nodes = batches.data().node_count(), graphs = batches.members().rows();
  check_multigraph_inference(model, batches.data(), {wanted.nodes, wanted.graphs});
  Embedding out;
  if (wanted.nodes) out.nodes = Matrix(nodes, *model.config.width);
  if (wanted.graphs) out.graphs = Matrix(graphs, get_graph_embedding_dim(model));
  if (wanted.clusters)
    out.levels.assign(pooled_levels(model.config), {std::vector<NodeId>(nodes), std::vector<float>(nodes)});
  apply_to(model, batches, sequence(graphs), out, reporter);
  return out;
}

}  // namespace hiergraph
