#include "tasks/embedding/clusters.h"

#include <algorithm>
#include <numeric>

#include "autograd/devices.h"
#include "autograd/eager.h"
#include "clustering/kmeans.h"
#include "dataset/collection.h"
#include "models/randomized.h"
#include "models/uhgr.h"
#include "tasks/community/communities.h"

namespace hiergraph {
namespace {

// The mean over the graphs that have edges.
double mean_modularity(const Dataset& data, const Clusters& clusters) {
  const SparseMatrix members = nodes_of_graphs(data);
  const std::vector<NodeId> positions = positions_in_rows(members);
  const Index bound = std::ranges::max(clusters.cluster_of) + 1;
  double total = 0, count = 0;
  for (NodeId g = 0; g < members.rows(); ++g) {
    const Graph graph = subgraph(data.graph, members.indices_of(g), positions);
    total += modularity(graph, compact(select(clusters.cluster_of, members.indices_of(g)), bound).group_of);
    count += graph.entries() > 0 ? 1 : 0;
  }
  return total / std::max(count, 1.0);
}

// The share of nodes that lie in the largest connected piece that their cluster has in their component of the
// graph.
double connected_share(const Graph& graph, const Partition& groups) {
  const Partition components = connected_components(graph),
                  pieces = connected_components(graph, groups.group_of);
  std::vector<Index> sizes(pieces.count);
  std::map<std::pair<NodeId, NodeId>, Index> largest;
  for (NodeId v = 0; v < graph.rows(); ++v) {
    Index& own = largest[{groups.group_of[v], components.group_of[v]}];
    own = std::max(own, ++sizes[pieces.group_of[v]]);
  }
  double total = 0;
  for (const auto& entry : largest) total += static_cast<double>(entry.second);
  return total / graph.rows();
}

}  // namespace

void seed_clusters(ModelState& model, const Batches& batches, std::span<const NodeId> graphs) {
  constexpr double kLead = 2;  // of a node's likeliest cluster over its next, in logits, on average
  const auto seed = static_cast<std::uint64_t>(*model.config.seed);
  const std::unique_ptr<GraphBatch> batch = batches.make_sample(graphs, seed);
  const std::vector<NodeId> rows =
      draw_sample(sequence(batch->levels->node_count()), kMaxSampledNodes, seed, "cluster seeds");
  const auto count = static_cast<NodeId>(std::min<Index>(*model.config.clusters, std::ssize(rows)));
  if (count < 2) return;

  nn::Tape tape(nn::open_device(*model.config.device));
  nn::Parameters parameters(tape, model.weights, seed);
  const nn::Var input =
      Uhgr(tape, parameters, model.config, *batch, Uhgr::Mode::kMeasuring).record_cluster_input();
  const Matrix points = nn::evaluate(tape, nn::gather_rows(tape, input, rows)),
               directions = nn::unit_rows(points);
  const Matrix centres = nn::unit_rows(
      nn::multiply(group_means(kmeans(directions, count, seed, 3).group_of, count), directions));

  Matrix logits = nn::multiply(points, nn::transposed(centres));
  double lead = 0;
  for (Index row = 0; row < logits.rows(); ++row) {
    std::ranges::partial_sort(logits.row(row), logits.row(row).begin() + 2, std::greater());
    lead += (logits[row][0] - logits[row][1]) / static_cast<double>(logits.rows());
  }
  Matrix& weights = model.weights[Uhgr::kFirstAssignments] = Matrix(input.columns, *model.config.clusters);
  for (Index r = 0; r < weights.rows(); ++r) {
    for (Index c = 0; c < count; ++c)
      weights[r][c] = static_cast<float>(centres[c][r] * kLead / std::max(lead, 0.01));
  }
}

void describe_clusters(const Dataset& data, std::span<const Clusters> levels, const Config& config,
                       Run& run) {
  run.level_sizes = {data.node_count()};
  const LabelAgreement agreement(data, config);
  for (const Clusters& level : levels) {
    const Partition groups = compact(level.cluster_of, std::ranges::max(level.cluster_of) + 1);
    run.level_sizes.push_back(groups.count);
    run.modularity = mean_modularity(data, level);
    Scores& scores = run.clusters.emplace_back(
        Scores{{"modularity", run.modularity}, {"connected", connected_share(data.graph, groups)}});
    if (const auto nmi = agreement.nmi(level.cluster_of)) scores["nmi"] = *nmi;
  }
}

}  // namespace hiergraph
