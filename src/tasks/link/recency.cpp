#include "tasks/link/recency.h"

#include <ranges>
#include <utility>

#include "dataset/snapshot.h"

namespace hiergraph {
namespace {

// Returns the mean of exp(-age / scale) over the ages from `min_age` to `max_age`, which tied edges share.
float compute_mean_decay(double min_age, double max_age, double scale) {
  const double width = (max_age - min_age) / scale;
  return static_cast<float>(std::exp(-min_age / scale) * -std::expm1(-width) / width);
}

Graph decay_edges(const Dataset& data, Graph graph, std::vector<Recency::Activity>& activities) {
  constexpr double kWalkScale = 0.08;
  const std::vector<double> times = find_edge_times(data);
  std::vector<std::pair<double, Index>> entries;
  entries.reserve(graph.entries());
  for (NodeId v = 0; v < graph.rows(); ++v) {
    for (const NodeId u : graph.indices_of(v)) {
      const Index entry = find_edge(data.graph, v, u);
      entries.emplace_back(entry < 0 ? INFINITY : times[entry], std::ssize(entries));
    }
  }
  std::ranges::sort(entries, std::greater());
  const auto entry_count = static_cast<double>(entries.size());
  double later_count = 0;
  for (const auto tied : std::views::chunk_by(entries, [](auto a, auto b) { return a.first == b.first; })) {
    const double min_age = later_count / entry_count;
    later_count += static_cast<double>(tied.size());
    const double max_age = later_count / entry_count;
    const auto age = static_cast<float>((min_age + max_age) / 2);
    std::array<float, Recency::kScales.size()> decays{};
    std::ranges::transform(Recency::kScales, decays.begin(),
                           [&](double scale) { return compute_mean_decay(min_age, max_age, scale); });
    const float weight = compute_mean_decay(min_age, max_age, kWalkScale);
    for (const Index entry : std::views::values(tied)) {
      graph.values[entry] = weight;
      Recency::Activity& activity = activities[graph.indices[entry]];
      std::ranges::transform(activity.degrees, decays, activity.degrees.begin(), std::plus());
      activity.min_age = std::min(activity.min_age, age);
      activity.max_age = age;
    }
  }
  return graph;
}

}  // namespace

Recency::Recency(const Dataset& data, const Graph& graph)
    : activities(graph.rows()), decayed(decay_edges(data, graph, activities)) {}

}  // namespace hiergraph
