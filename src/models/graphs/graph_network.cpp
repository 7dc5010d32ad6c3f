#include "models/graphs/graph_network.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <ranges>
#include <unordered_map>

#include "autograd/pooling_ops.h"

namespace hiergraph {
namespace {

constexpr const char* kMomentsSuffix = ".moments";

// Returns the rows of `matrix` that the graphs in `rows` have. A column becomes the position of its item in
// its graph, plus that graph's entry of `column_offsets`.
SparseMatrix select_blocks(const SparseMatrix& matrix, const SparseMatrix& rows,
                           std::span<const Index> column_offsets, std::span<const NodeId> positions) {
  SparseMatrix result = select_rows(matrix, rows.indices);
  result.columns = column_offsets.back();
  for (NodeId g = 0; g < rows.rows(); ++g) {
    for (Index e = result.offsets[rows.offsets[g]]; e < result.offsets[rows.offsets[g + 1]]; ++e)
      result.indices[e] = static_cast<NodeId>(column_offsets[g] + positions[result.indices[e]]);
  }
  return result;
}

// Multiplies each row by `get_factor(the sum of the row)`.
SparseMatrix scale_by_row_sums(SparseMatrix matrix, const auto& get_factor) {
  for (const auto [row, sum] : std::views::enumerate(row_sums(matrix))) {
    for (float& value : matrix.values_of(row)) value *= static_cast<float>(get_factor(sum));
  }
  return matrix;
}

// A node gets the sum over a few neighbors, and a multiple of the mean over many.
SparseMatrix limit_strengths(SparseMatrix neighbors, double weight_unit) {
  constexpr double kMaxStrength = 4;
  return scale_by_row_sums(std::move(neighbors),
                           [&](double sum) { return 1 / std::max(weight_unit, sum / kMaxStrength); });
}

// Returns the distinct rows among `row_indices`, and the matrix that selects one of them for each.
std::pair<nn::Operator, nn::Operator> select_kinds(const SparseMatrix& rows,
                                                   std::vector<NodeId> row_indices) {
  std::unordered_map<NodeId, NodeId> kind_of;
  std::vector<NodeId> distinct;
  for (NodeId& index : row_indices) {
    const auto [found, is_new] = kind_of.try_emplace(index, distinct.size());
    if (is_new) distinct.push_back(index);
    index = found->second;
  }
  return {nn::make_operator(select_rows(rows, distinct)),
          nn::make_operator(selection(row_indices, std::ssize(distinct)))};
}

MultilevelBatch::Level make_batch_level(SparseMatrix neighbors, const SparseMatrix& members) {
  const SparseMatrix rows{members.entries(), members.offsets, sequence(members.entries()), members.values};
  return {.neighbors = nn::make_operator(std::move(neighbors)),
          .up = {},
          .down = {},
          .graph_mean = nn::make_operator(scale_by_row_sums(rows, [](double sum) { return 1 / sum; })),
          .blocks = std::make_shared<const std::vector<Index>>(members.offsets)};
}

// The rows of sparse features are few, so each starts at about unit scale.
void initialize_embeddings(View weights, Random& random) {
  constexpr double kStddev = 0.4;
  for (Index row = 0; row < weights.rows; ++row) {
    for (float& weight : weights.row(row)) weight = static_cast<float>(kStddev * random.normal());
  }
}

// A small start keeps the sums over the levels and layers near the scale of their inputs.
void initialize_small(View weights, Random& random) {
  constexpr float kScale = 0.3F;
  nn::glorot(weights, random);
  for (float& weight : std::span(weights.data, weights.size())) weight *= kScale;
}

class GraphNetwork {
 public:
  GraphNetwork(nn::Tape& tape, nn::Parameters& parameters, const ModelConfig& config,
               const MultilevelBatch& batch, bool is_training)
      : tape_(tape),
        parameters_(parameters),
        config_(config),
        batch_(batch),
        width_(*config.width),
        is_training_(is_training),
        states_(config.is_flat() ? 1 : 1 + *config.levels) {}

  nn::Var record_outputs(Index output_count) {
    // Graphs differ little against what they share, so a batch norm speeds up the learning of classes. For a
    // number, the noise of its moments costs more than that gains.
    const nn::Var hidden = read_out(record_pooled_states(), has_batch_norm(output_count));
    const nn::Noise noise{is_training_ ? static_cast<float>(*config_.dropout) : 0,
                          derive_key(*config_.seed, "dropout")};
    return map("head", nn::dropout(tape_, hidden, noise), output_count,
               {.bias = parameters_.bias("head.bias", output_count)}, initialize_small);
  }

  // Returns the mean and the maximum of each level, by the name of their weights.
  std::map<std::string, nn::Var> record_pooled_states() {
    states_[0] = nn::propagate(tape_, batch_.node_kinds, embed("input", batch_.node_features, width_));
    for (int layer = 1; layer <= *config_.layers; ++layer) {
      for (Index level = 0; level < std::ssize(states_); ++level) pass_up_and_across(layer, level);
      for (Index level = std::ssize(states_) - 1; level > 0 && layer < *config_.layers; --level) {
        const nn::Var message =
            map(fmt::format("layer{}.level{}.down", layer, level), states_[level], width_, {}, nn::zeros);
        states_[level - 1] =
            nn::propagate(tape_, batch_.levels[level].down, message, {.add = states_[level - 1]});
      }
    }
    std::map<std::string, nn::Var> pooled;
    for (const auto [level, h] : std::views::enumerate(states_)) {
      pooled[fmt::format("readout.level{}.mean", level)] =
          nn::propagate(tape_, batch_.levels[level].graph_mean, h);
      pooled[fmt::format("readout.level{}.maximum", level)] =
          nn::column_max(tape_, h, batch_.levels[level].blocks);
    }
    return pooled;
  }

 private:
  nn::Var embed(const std::string& name, const nn::Operator& features, Index column_count,
                const nn::Finish& finish = {}) {
    return nn::propagate(tape_, features,
                         parameters_.get(name, features->columns(), column_count, initialize_embeddings),
                         finish);
  }

  nn::Var map(const std::string& name, nn::Var x, Index column_count, const nn::Finish& finish,
              const nn::Initializer& initializer = nn::glorot) {
    return nn::linear(tape_, x, parameters_.get(name, x.columns, column_count, initializer), finish);
  }

  nn::Var normalize(nn::Var x) { return nn::normalize(tape_, x, std::sqrt(static_cast<float>(width_))); }

  // h += ReLU((x + the sum of the neighbors' messages) W + bias), where x is h at a root mean square of 1.
  // With edge features e, a message is ReLU(x + e E) as in GINE (Hu et al., 2020), and otherwise it is x.
  void pass_up_and_across(int layer, Index level) {
    const std::string name = fmt::format("layer{}.level{}.", layer, level);
    const MultilevelBatch::Level& operators = batch_.levels[level];
    nn::Var& h = states_[level];
    if (level > 0) h = nn::propagate(tape_, operators.up, states_[level - 1], {.add = h});
    const nn::Var x = normalize(h);
    nn::Var messages = x;
    if (level == 0 && batch_.edge_features) {
      const nn::Var edges =
          nn::propagate(tape_, batch_.message_kinds, embed(name + "edges", batch_.edge_features, width_));
      messages = nn::propagate(tape_, batch_.message_sources, x, {.add = edges, .relu = true});
    }
    const nn::Var sums =
        nn::propagate(tape_, operators.neighbors, messages, {.add = x, .add_scale = 1}, 0.5F);
    const nn::Var change =
        map(name + "weights", sums, width_, {.bias = parameters_.bias(name + "bias", width_), .relu = true});
    h = nn::scale(tape_, x, 1, {.add = change});
  }

  nn::Var standardize(const std::string& name, nn::Var x) {
    const nn::Var moments =
        is_training_ ? nn::column_moments(tape_, x) : parameters_.get(name + kMomentsSuffix, 2, width_);
    const auto initialize_gains = [](View affine, Random& /*random*/) {
      std::ranges::fill(affine.row(0), 1);
    };
    return nn::batch_norm(tape_, x, moments, parameters_.get(name + ".affine", 2, width_, initialize_gains));
  }

  // A hidden layer on the graph's own features, and on each level's mean, maximum and size-scaled mean.
  nn::Var read_out(const std::map<std::string, nn::Var>& pooled, bool standardizes) {
    const Index hidden_dim = 2 * width_;
    nn::Var hidden, scaled;
    for (const auto& [name, state] : pooled) {
      const nn::Var x = standardizes ? standardize(name, state) : state;
      hidden = map(name, x, hidden_dim, {.add = hidden}, initialize_small);
      if (name.ends_with("mean"))
        scaled = map(name + ".scaled", x, hidden_dim, {.add = scaled}, initialize_small);
    }
    hidden = nn::propagate(tape_, batch_.size_scale, scaled, {.add = hidden});
    return embed("readout.graph", batch_.graph_features, hidden_dim,
                 {.add = hidden, .bias = parameters_.bias("readout.bias", hidden_dim), .relu = true});
  }

  nn::Tape& tape_;
  nn::Parameters& parameters_;
  const ModelConfig& config_;
  const MultilevelBatch& batch_;
  Index width_;
  bool is_training_;
  std::vector<nn::Var> states_;  // of each level
};

}  // namespace

MultilevelBatch::MultilevelBatch(const AttributedGraphs& input, std::span<const CoarseLevel> coarse_levels,
                                 std::span<const NodeId> graphs) {
  const SparseMatrix nodes = select_rows(input.members, graphs);
  std::tie(node_features, node_kinds) =
      select_kinds(input.nodes.rows, select(input.nodes.index_of, nodes.indices));
  SparseMatrix neighbors =
      limit_strengths(select_blocks(input.graph, nodes, nodes.offsets, input.positions), input.weight_unit);
  if (input.edges.rows.columns > 0)
    neighbors = route_through_messages(input, nodes.indices, std::move(neighbors));
  levels.push_back(make_batch_level(std::move(neighbors), nodes));

  for (std::span<const NodeId> child_positions = input.positions; const CoarseLevel& coarse : coarse_levels) {
    const SparseMatrix groups = select_rows(coarse.members, graphs);
    const SparseMatrix children =
        select_blocks(coarse.children, groups, *levels.back().blocks, child_positions);
    Level& level = levels.emplace_back(make_batch_level(
        limit_strengths(select_blocks(coarse.graph, groups, groups.offsets, coarse.positions), 1), groups));
    level.up = nn::make_operator(scale_by_row_sums(children, [](double sum) { return 1 / sum; }));
    level.down = nn::make_operator(transpose(children));
    child_positions = coarse.positions;
  }

  SparseMatrix features{.columns = input.graph_features.columns + 1}, scales{.columns = nodes.rows()};
  for (NodeId g = 0; g < nodes.rows(); ++g) {
    const double relative_size = static_cast<double>(nodes.row_size(g)) / 32;
    input.graph_features.for_each(graphs[g],
                                  [&](NodeId column, float value) { features.add(column, value); });
    features.add(features.columns - 1, std::log(relative_size));
    features.end_row();
    scales.add(g, std::sqrt(relative_size));
    scales.end_row();
  }
  graph_features = nn::make_operator(std::move(features));
  size_scale = nn::make_operator(std::move(scales), true);
}

// Returns `neighbors` with a message in place of each source node.
SparseMatrix MultilevelBatch::route_through_messages(const AttributedGraphs& input,
                                                     std::span<const NodeId> nodes, SparseMatrix neighbors) {
  constexpr int kMaxComparedMessages = 8;  // with continuous edge features, no two are equal
  std::vector<NodeId> sources, edge_rows, previous, latest(nodes.size(), kNone);  // linked lists by source
  auto source = neighbors.indices.begin();
  for (const NodeId v : nodes) {
    for (Index e = input.graph.offsets[v]; e < input.graph.offsets[v + 1]; ++e, ++source) {
      NodeId message = latest[*source];
      for (int count = 1; message != kNone && edge_rows[message] != input.edges.index_of[e]; ++count)
        message = count < kMaxComparedMessages ? previous[message] : kNone;
      if (message == kNone) {
        message = static_cast<NodeId>(sources.size());
        previous.push_back(std::exchange(latest[*source], message));
        sources.push_back(*source);
        edge_rows.push_back(input.edges.index_of[e]);
      }
      *source = message;
    }
  }
  neighbors.columns = std::ssize(sources);
  message_sources = nn::make_operator(selection(sources, std::ssize(nodes)));
  std::tie(edge_features, message_kinds) = select_kinds(input.edges.rows, std::move(edge_rows));
  return neighbors;
}

nn::Var record_graph_network(nn::Tape& tape, nn::Parameters& parameters, const ModelConfig& config,
                             const MultilevelBatch& batch, Index output_count, bool is_training) {
  return GraphNetwork(tape, parameters, config, batch, is_training).record_outputs(output_count);
}

void measure_readout_moments(nn::Tape& tape, const ModelConfig& config, const MultilevelBatch& batch,
                             nn::Weights& weights) {
  nn::Parameters parameters(tape, weights);
  for (const auto& [name, x] : GraphNetwork(tape, parameters, config, batch, false).record_pooled_states())
    nn::copy(tape, nn::column_moments(tape, x),
             tape.external(weights[name + kMomentsSuffix] = Matrix(2, x.columns)));
  tape.plan_and_run();
}

}  // namespace hiergraph
