#pragma once

#include <optional>
#include <span>
#include <vector>

#include "tasks/link/link_view.h"
#include "tasks/link/path_filter.h"

namespace hiergraph {

Index count_pair_features(const LinkView& view);

// Returns the index of the feature that is a first estimate of the logit. Requires a view with filters.
Index find_prior_feature(const LinkView& view);

// Describes the pairs of one source at a time. Each thread needs its own.
class PairDescriber {
 public:
  // The edges of the source, as the spectral and multilevel filters see them.
  struct Signal {
    std::vector<float> spectrum;
    SpectralBasis::Bands band_lengths{};
    std::vector<Accumulator> group_fractions;  // at the finest and at the top level; none if flat
  };

  explicit PairDescriber(const LinkView& view);

  void start_at(NodeId source);

  // Starts to load the vectors that `describe` will read.
  void prefetch_target(NodeId target) const;

  // Writes `count_pair_features()` values.
  void describe(NodeId target, float* out) const;

  // Each of these returns up to `count` possible new targets of the source, the most reached first. The first
  // follows random walks, the second those along recent edges, and the third the path filter.
  std::vector<NodeId> find_by_walks(Index count);
  std::vector<NodeId> find_by_recent_walks(Index count);
  std::vector<NodeId> find_by_paths(Index count);

  // Removes the repeats from `nodes`.
  void deduplicate(std::vector<NodeId>& nodes);

  // Requires a view with filters.
  const Signal& get_signal() const { return signal_; }

 private:
  Signal make_signal() const;
  void compute_signal(bool is_decayed, Signal& signal) const;
  float compute_embedding_cosine(NodeId target) const;
  float compute_prior(NodeId target) const;
  float* describe_graph(NodeId target, float* out) const;
  float* describe_levels(NodeId target, float* out) const;
  float* describe_relations(NodeId target, float* out) const;
  float* describe_filters(NodeId target, float* out) const;
  void describe_recency(NodeId target, float* out) const;
  float get_group_fraction(const Signal& signal, std::size_t slot, NodeId target) const;
  std::vector<NodeId> rank_walk_ends(const Walks& walks, int min_steps, int max_steps, Index count);
  std::vector<NodeId> take_ranked(Index count);

  const LinkView& view_;
  NodeId source_ = kNone;
  Walks walks_;
  std::vector<Walks> level_walks_, relation_walks_;
  std::optional<Walks> recent_walks_;
  std::optional<PathFilter> paths_;
  Signal signal_, recent_signal_;
  SharedNeighbours shared_;
  std::vector<float> source_features_;
  Accumulator reach_;
  std::vector<std::pair<float, NodeId>> ranked_;
};

}  // namespace hiergraph
