#pragma once

#include <utility>
#include <vector>

#include "tasks/link/walks.h"

namespace hiergraph {

// The degree-normalized counts of the paths of length 2 and 3 from one source at a time, which is the linear
// filter of item-based collaborative filtering. It ignores edge weights. Each thread needs its own.
class PathFilter {
 public:
  struct Response {
    float linear = 0;     // the sum, over the nodes two steps away, of their similarity to the source
    float quadratic = 0;  // the same with squared similarities, which favors the most similar nodes
  };

  // Returns the factor of each node's responses, which falls with its degree.
  static std::vector<float> compute_damping(const Graph& graph);

  // Both arguments must outlive the object.
  PathFilter(const Graph& graph, const std::vector<float>& damping);

  void start_at(NodeId source);

  float get_similarity(NodeId target) const { return peers_[target]; }
  // It is zero for the source and its neighbors.
  Response get_response(NodeId target) const {
    return {sums_[target].linear * damping_[target], sums_[target].quadratic * damping_[target]};
  }
  const Response& get_max_response() const { return max_response_; }

  // Sets `ranked` to at least the `count` nodes with the largest linear responses, in no particular order.
  void select_largest(Index count, std::vector<std::pair<float, NodeId>>& ranked) const;

 private:
  const Graph& graph_;
  const std::vector<float>& damping_;
  Index budget_;
  Accumulator neighbors_, peers_;
  std::vector<Response> sums_;
  std::vector<NodeId> reached_;
  std::vector<float> reached_responses_;  // the linear response of each node of `reached_` that is in use
  Response max_response_;
};

}  // namespace hiergraph
