#include "tasks/link/spectral_filter.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "autograd/eager.h"
#include "models/eigensystem.h"
#include "tasks/inference/scorer.h"

namespace hiergraph {
namespace {

// Without it, every connected component would have a singular value of 1, and small ones would use up the
// rank.
constexpr float kDegreeOffset = 1;

float compute_root_degree(const Graph& graph, NodeId v) {
  return std::sqrt(static_cast<float>(graph.row_size(v)) + kDegreeOffset);
}

// A node's row depends on its key alone, so a slightly different graph gives nearly the same basis.
Matrix draw_signs(const Dataset& data, std::span<const NodeId> nodes, Index column_count,
                  std::uint64_t seed) {
  Matrix signs(std::ssize(nodes), column_count);
  for (Index row = 0; row < signs.rows(); ++row) {
    Random random(seed, data.make_key(nodes[row]));
    std::uint64_t bits = 0;
    for (Index c = 0; c < column_count; ++c, bits >>= 1) {
      if (c % 64 == 0) bits = random.next();
      signs[row][c] = static_cast<float>(2 * static_cast<int>(bits & 1) - 1);
    }
  }
  return signs;
}

// Subspace iteration (Halko et al., 2011) on `matrix` times its transpose.
Matrix find_left_singular_vectors(const SparseMatrix& matrix, Matrix basis, Index rank) {
  constexpr int kRounds = 3, kProductsPerRound = 2;
  const SparseMatrix transposed = transpose(matrix);
  Matrix image(transposed.rows(), basis.columns());
  for (int round = 0; round < kRounds; ++round) {
    for (int product = 0; product < kProductsPerRound; ++product) {
      nn::multiply(transposed, basis.view(), image.view());
      nn::multiply(matrix, image.view(), basis.view());
    }
    basis = nn::multiply(basis, compute_whitening(nn::multiply_transposed(basis, basis)));
  }
  nn::multiply(transposed, basis.view(), image.view());
  const Matrix eigenvectors = compute_eigensystem(nn::multiply_transposed(image, image)).vectors;
  Matrix rotation(basis.columns(), rank);
  for (Index r = 0; r < rotation.rows(); ++r) std::ranges::copy(eigenvectors.row(r).first(rank), rotation[r]);
  return nn::multiply(basis, rotation);
}

}  // namespace

Index SpectralBasis::choose_rank(const Graph& graph) {
  constexpr Index kMinRank = 16, kMaxElements = 16'000'000;
  const Index rank =
      std::min(static_cast<Index>(std::sqrt(graph.entries()) / 6), kMaxElements / graph.rows());
  return static_cast<Index>(std::bit_floor<std::uint64_t>(std::clamp(rank, kMinRank, kMaxRank)));
}

SpectralBasis::SpectralBasis(const Dataset& data, const PairSpace& space, const Graph& graph, Index rank,
                             std::uint64_t seed)
    : nodes_(sequence(graph.rows())) {
  constexpr Index kSpareColumns = 16;
  std::erase_if(
      nodes_, [&](NodeId v) { return graph.row_size(v) == 0 || (space.two_sided() && space.is_source(v)); });
  row_of_ = positions_in(nodes_, graph.rows());
  directions_ = Matrix(0, rank);
  if (nodes_.empty()) return;
  SparseMatrix normalized = select_rows(graph, nodes_);
  for (NodeId row = 0; row < normalized.rows(); ++row) {
    root_degrees_.push_back(compute_root_degree(graph, nodes_[row]));
    for (Index e = normalized.offsets[row]; e < normalized.offsets[row + 1]; ++e)
      normalized.values[e] = 1 / (root_degrees_[row] * compute_root_degree(graph, normalized.indices[e]));
  }
  Matrix vectors =
      find_left_singular_vectors(normalized, draw_signs(data, nodes_, rank + kSpareColumns, seed), rank);
  for (Index row = 0; row < vectors.rows(); ++row) lengths_.push_back(measure_bands(vectors.row(row)).back());
  directions_ = nn::unit_rows(std::move(vectors));
  for (Index row = 0; row < directions_.rows(); ++row)
    band_lengths_.push_back(measure_bands(directions_.row(row)));
}

void SpectralBasis::add_vector(NodeId node, float weight, std::span<float> sum) const {
  const NodeId row = find_row(node);
  if (row == kNone) return;
  const float factor = weight * lengths_[row] / root_degrees_[row];
  std::ranges::transform(sum, directions_.row(row), sum.begin(),
                         [&](float total, float value) { return total + factor * value; });
}

SpectralBasis::Bands SpectralBasis::multiply_bands(std::span<const float> a, std::span<const float> b) const {
  const std::array<std::size_t, kBandCount> ends{a.size() / 2, a.size()};
  Bands products{};
  float sum = 0;
  for (std::size_t band = 0, begin = 0; band < kBandCount; begin = ends[band++])
    products[band] = sum += dot(a.subspan(begin, ends[band] - begin), b.subspan(begin));
  return products;
}

SpectralBasis::Bands SpectralBasis::measure_bands(std::span<const float> vector) const {
  Bands lengths = multiply_bands(vector, vector);
  for (float& length : lengths) length = std::sqrt(length);
  return lengths;
}

SpectralBasis::Response SpectralBasis::compute_response(std::span<const float> signal, const Bands& lengths,
                                                        NodeId target) const {
  Response response;
  const NodeId row = find_row(target);
  if (row == kNone) return response;
  const Bands products = multiply_bands(signal, directions_.row(row));
  for (int band = 0; band < kBandCount; ++band) {
    response.scores[band] = products[band] * lengths_[row] * root_degrees_[row];
    response.cosines[band] = products[band] / (lengths[band] * band_lengths_[row][band] + 1e-12F);
  }
  return response;
}

}  // namespace hiergraph
