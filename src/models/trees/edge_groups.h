#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "preprocessing/edge_encoding.h"

namespace hiergraph {

// Indexes the edge records by node and by group. A group is a relation, or all relations together, in one
// direction or in both. Group indices depend on the encoding alone, so a model can store them.
class EdgeGroups {
 public:
  // `data` must outlive the object. Throws InputError if it does not match `encoding`.
  EdgeGroups(const Dataset& data, const EdgeEncoding& encoding);

  static double estimate_bytes(Index record_count, Index feature_count);

  NodeId node_count() const { return static_cast<NodeId>(offsets_.size() - 1); }
  Index record_count() const { return std::ssize(incidences_) / 2; }
  NodeId group_count() const { return kDirectionCount * (relation_count_ + (relation_count_ > 1 ? 1 : 0)); }
  // The groups of all relations together come after these.
  NodeId count_single_relation_groups() const { return kDirectionCount * relation_count_; }
  // Returns the group that has the same edges in the opposite direction.
  static NodeId reverse_group(NodeId group) {
    const NodeId direction = group % kDirectionCount;
    return direction == kBoth ? group : group - direction + (direction == kOutgoing ? kIncoming : kOutgoing);
  }

  const FeatureMatrix& get_features() const { return features_; }  // a row for each record
  bool has_weights() const { return !weights_.empty(); }
  float get_weight(NodeId record) const { return has_weights() ? weights_[record] : 1; }

  // Calls `visit(group)`, in ascending order, for each group in which `v` has an edge.
  template <class Visit>
  void for_each_group(NodeId v, Visit visit) const {
    const auto visit_directions = [&](NodeId relation, std::span<const Incidence> edges) {
      for (const NodeId direction : {kOutgoing, kIncoming}) {
        if (std::ranges::contains(edges, direction, &Incidence::get_direction))
          visit(kDirectionCount * relation + direction);
      }
      visit(kDirectionCount * relation + kBoth);
    };
    const std::span<const Incidence> all = get_incidences(v);
    for (std::span<const Incidence> rest = all; !rest.empty();) {
      const std::span<const Incidence> edges = find_relation(rest, rest[0].get_relation());
      visit_directions(rest[0].get_relation(), edges);
      rest = rest.subspan(edges.size());
    }
    if (relation_count_ > 1 && !all.empty()) visit_directions(relation_count_, all);
  }

  // Calls `visit(neighbor, record)` for each edge of `v` in `group`.
  template <class Visit>
  void for_each_edge(NodeId v, NodeId group, Visit visit) const {
    const NodeId relation = group / kDirectionCount, direction = group % kDirectionCount;
    for (const Incidence& edge :
         relation == relation_count_ ? get_incidences(v) : find_relation(get_incidences(v), relation)) {
      if (direction == kBoth || edge.get_direction() == direction) visit(edge.neighbor, edge.record);
    }
  }

 private:
  static constexpr NodeId kOutgoing = 0, kIncoming = 1, kBoth = 2, kDirectionCount = 3;

  struct Incidence {
    NodeId directed_relation, neighbor, record;

    NodeId get_relation() const { return directed_relation / 2; }
    NodeId get_direction() const { return directed_relation % 2; }
  };

  std::span<const Incidence> get_incidences(NodeId v) const {
    return std::span(incidences_).subspan(offsets_[v], offsets_[v + 1] - offsets_[v]);
  }
  static std::span<const Incidence> find_relation(std::span<const Incidence> edges, NodeId relation) {
    return std::ranges::equal_range(edges, relation, {}, &Incidence::get_relation);
  }

  NodeId relation_count_;
  FeatureMatrix features_;
  std::span<const float> weights_;
  std::vector<Index> offsets_;
  std::vector<Incidence> incidences_;  // sorted by node, relation, direction and record
};

// Computes statistics of a node's edges in one group. It has scratch memory, so threads cannot share one.
class EdgeAggregator {
 public:
  // The statistics are the edge count, the total weight if there are weights, and the sum, mean, minimum and
  // maximum of each edge feature. More than 64 features are hashed into 64.
  static Index count_statistics(Index feature_count);

  explicit EdgeAggregator(const EdgeGroups& edges);

  // Returns zeros if `v` has no edge in `group`. Counts and sums are on a signed logarithmic scale. The
  // result is valid until the next call.
  std::span<const float> compute_statistics(NodeId v, NodeId group);

 private:
  const EdgeGroups& edges_;
  std::vector<float> statistics_, record_values_;
};

}  // namespace hiergraph
