#include "tasks/link/walks.h"

#include <utility>

namespace hiergraph {

WalkGraph::WalkGraph(Graph edges) : graph(std::move(edges)) {
  const double unit = mean_weight(graph);
  for (float& weight : graph.values) weight = static_cast<float>(weight / unit);
  for (const double strength : row_sums(graph))
    inverse_strengths.push_back(strength > 1e-20 ? static_cast<float>(1 / strength) : 0);
}

Walks::Walks(const WalkGraph& graph, int length, Index budget, const Graph* first_step)
    : graph_(graph),
      budget_(budget),
      first_step_(first_step),
      ends_(length, Accumulator(graph.graph.rows())) {}

void Walks::start_at(NodeId source) {
  if (std::exchange(source_, source) == source) return;
  source_share_ = graph_.inverse_strengths[source];
  ends_[0].clear();
  if (first_step_ == nullptr) {
    graph_.graph.for_each(source, [&](NodeId u, float weight) { ends_[0].add(u, source_share_ * weight); });
  } else {
    for (const NodeId u : first_step_->indices_of(source))
      ends_[0].add(u, 1 / static_cast<float>(first_step_->row_size(source)));
  }
  for (std::size_t step = 1; step < ends_.size(); ++step) {
    walk_step(graph_.graph, ends_[step - 1], ends_[step], budget_,
              [&](NodeId v) { return graph_.inverse_strengths[v]; });
  }
}

void SharedNeighbours::start_at(NodeId source) {
  marks_.clear();
  for (const NodeId u : graph_.indices_of(source))
    marks_.add(u, 1 / std::log(static_cast<float>(std::max<Index>(graph_.row_size(u), 2))));
}

SharedNeighbours::Counts SharedNeighbours::with(NodeId target) const {
  Counts counts;
  const auto add = [&](float mark) {
    counts.count += static_cast<float>(mark > 0);
    counts.adamic_adar += mark;
  };
  if (graph_.row_size(target) <= 16 * std::ssize(marks_.keys())) {
    for (const NodeId u : graph_.indices_of(target)) add(marks_[u]);
  } else {
    for (const NodeId u : marks_.keys())
      add(has_edge(graph_, target, u) ? marks_[u] : 0);  // a hub is searched
  }
  return counts;
}

}  // namespace hiergraph
