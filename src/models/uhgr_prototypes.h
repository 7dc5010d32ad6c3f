#pragma once

#include <string>

#include "autograd/parameters.h"
#include "core/config.h"

// The two layers of `--readout prototypes`. Each decorrelates its input and compares it with prototypes,
// which are cluster centers that all graphs share. See docs/embeddings.md.
namespace hiergraph {

class PrototypeLayer {
 public:
  // The layer's weights have the prefix `name`.
  PrototypeLayer(std::string name, Index input_dim, Index prototype_count, double whitening_exponent);

  // Sets the initial weights: no decorrelation, and random prototypes.
  void draw_weights(nn::Weights& weights, std::uint64_t seed) const;
  // Fits the decorrelation to the rows of `points`, and the prototypes by spherical k-means. Prototypes that
  // receive no point keep their weights from `draw_weights`, which must be called first.
  void fit_weights(nn::Weights& weights, const Matrix& points, std::uint64_t seed) const;

  // Records `scale` times the cosine similarity of each decorrelated row of `x` to each prototype.
  nn::Var record_similarities(nn::Tape& tape, nn::Parameters& parameters, nn::Var x, float scale) const;

  // Sets the weights that `apply_kernel_map` needs besides the layer's own, which determine them.
  void fit_kernel_map(nn::Weights& weights) const;
  // Returns the Nystrom features (Williams and Seeger, 2001) of the rows of `x`. Their dot products
  // approximate an exponential kernel of the rows' cosine similarities.
  Matrix apply_kernel_map(const nn::Weights& weights, const Matrix& x) const;

 private:
  nn::Var record_directions(nn::Tape& tape, nn::Parameters& parameters, nn::Var x, float length) const;
  void fit_decorrelation(nn::Weights& weights, const Matrix& points, Random& random) const;

  std::string name_;
  Index input_dim_, prototype_count_, component_count_;
  double whitening_exponent_;
};

// The size of the sample of graphs on which their prototypes are fitted.
inline constexpr Index kMaxGraphPrototypePoints = 5000;

// The dimension of a graph's embedding with `--readout prototypes`.
Index count_graph_prototypes(const ModelConfig& config);
Index choose_node_prototype_count(const ModelConfig& config, Index graph_count);

}  // namespace hiergraph
