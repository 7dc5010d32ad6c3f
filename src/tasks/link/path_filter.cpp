#include "tasks/link/path_filter.h"

namespace hiergraph {
namespace {

// Returns how many edges the last step may follow. It depends on the mean degree and not on the node count,
// so that the time for all sources is linear in the size of the graph.
Index choose_path_budget(const Graph& graph) {
  const double mean_degree = static_cast<double>(graph.entries()) / graph.rows();
  return static_cast<Index>(std::clamp(70 * mean_degree * mean_degree, 2'000.0, 60'000.0));
}

}  // namespace

std::vector<float> PathFilter::compute_damping(const Graph& graph) {
  std::vector<float> damping(graph.rows());
  for (NodeId v = 0; v < graph.rows(); ++v)
    damping[v] = std::pow(static_cast<float>(std::max<Index>(graph.row_size(v), 1)), -0.4F);
  return damping;
}

PathFilter::PathFilter(const Graph& graph, const std::vector<float>& damping)
    : graph_(graph),
      damping_(damping),
      budget_(choose_path_budget(graph)),
      neighbors_(graph.rows()),
      peers_(graph.rows()),
      sums_(graph.rows()),
      reached_(budget_ + 1) {}

void PathFilter::start_at(NodeId source) {
  const auto get_degree = [&](NodeId v) { return static_cast<float>(graph_.row_size(v)); };
  for (std::size_t i = 0; i < reached_responses_.size(); ++i) sums_[reached_[i]] = {};
  neighbors_.clear();
  peers_.clear();
  for (const NodeId v : graph_.indices_of(source)) neighbors_.add(v, 1 / std::sqrt(get_degree(v)));
  expand_within_budget(
      graph_, neighbors_, std::max<Index>(budget_ / 6, 1000), [](NodeId) { return 1.0F; },
      [&](NodeId v, float sent) {
        for (const NodeId u : graph_.indices_of(v)) peers_.add(u, sent);
      });
  Index reached_count = 0;
  expand_within_budget(
      graph_, peers_, budget_, [&](NodeId v) { return 1 / get_degree(v); },
      [&, sums = sums_.data(), reached = reached_.data()](NodeId v, float sent) {
        const float sent_squared = sent * peers_[v];
        for (const NodeId u : graph_.indices_of(v)) {
          const Response sum = sums[u];
          reached[reached_count] = u;
          reached_count += static_cast<Index>(std::bit_cast<std::uint32_t>(sum.linear) == 0);
          sums[u] = {sum.linear + sent, sum.quadratic + sent_squared};
        }
      });
  sums_[source] = {};
  for (const NodeId v : graph_.indices_of(source)) sums_[v] = {};
  reached_responses_.resize(reached_count);
  Response max;
  for (Index i = 0; i < reached_count; ++i) {
    const Response response = get_response(reached_[i]);
    reached_responses_[i] = response.linear;
    max = {std::max(max.linear, response.linear), std::max(max.quadratic, response.quadratic)};
  }
  max_response_ = max;
}

// A histogram of the floats' leading bits gives the threshold.
void PathFilter::select_largest(Index count, std::vector<std::pair<float, NodeId>>& ranked) const {
  constexpr int kDroppedBits = 21;
  const auto get_bucket = [](float value) { return std::bit_cast<std::uint32_t>(value) >> kDroppedBits; };
  std::array<NodeId, (1U << (32 - kDroppedBits))> histogram{};
  for (const float response : reached_responses_) ++histogram[get_bucket(response)];
  std::uint32_t threshold = get_bucket(max_response_.linear) + 1;
  while (threshold > 1 && count > 0) count -= histogram[--threshold];
  ranked.clear();
  for (std::size_t i = 0; i < reached_responses_.size(); ++i) {
    if (get_bucket(reached_responses_[i]) >= threshold)
      ranked.emplace_back(reached_responses_[i], reached_[i]);
  }
}

}  // namespace hiergraph
