#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "dataset/pair_space.h"
#include "tasks/link/near_vectors.h"

namespace hiergraph {

// The leading right singular vectors of the normalized adjacency matrix. Projecting a source's edges onto
// them is the ideal low-pass filter of Shen et al. (2021).
class SpectralBasis {
 public:
  // The filter is read at this many ranks: half and all of the vectors.
  static constexpr int kBandCount = 2;
  static constexpr Index kMaxRank = 128;
  using Bands = std::array<float, kBandCount>;

  static Index choose_rank(const Graph& graph);

  // `graph` has the nodes of `data`, whose keys seed the iteration.
  SpectralBasis(const Dataset& data, const PairSpace& space, const Graph& graph, Index rank,
                std::uint64_t seed);

  // The targets that have edges, and a unit vector for each.
  const std::vector<NodeId>& get_nodes() const { return nodes_; }
  const Matrix& get_directions() const { return directions_; }

  // Adds `weight` times the vector of `node` to `sum`. A node that is newer than the basis has none.
  void add_vector(NodeId node, float weight, std::span<float> sum) const;

  void prefetch_vector(NodeId node) const {
    if (const NodeId row = find_row(node); row != kNone) prefetch_row(directions_, row);
  }

  // Returns the Euclidean length of each band of `vector`.
  Bands measure_bands(std::span<const float> vector) const;

  struct Response {
    Bands scores{}, cosines{};
  };
  // `signal` is a sum of vectors, and `lengths` are those of its bands.
  Response compute_response(std::span<const float> signal, const Bands& lengths, NodeId target) const;

 private:
  NodeId find_row(NodeId node) const { return node < std::ssize(row_of_) ? row_of_[node] : kNone; }
  Bands multiply_bands(std::span<const float> a, std::span<const float> b) const;

  std::vector<NodeId> nodes_, row_of_;
  Matrix directions_;
  std::vector<float> lengths_, root_degrees_;  // of each row
  std::vector<Bands> band_lengths_;            // of each row of `directions_`
};

}  // namespace hiergraph
