#pragma once

#include <cmath>
#include <numeric>

#include "kernels/kernels.h"

namespace hiergraph::kernels {

// Runs `kernel` in plain serial loops. It is the oracle for the other back ends.
void run_reference(const Kernel& kernel);

}  // namespace hiergraph::kernels

namespace hiergraph::kernels::reference {

// out[r][c] = finish(value(r, c))
template <class Value>
void store(View out, const Finish& finish, Value value) {
  for (Index r = 0; r < out.rows; ++r) {
    for (Index c = 0; c < out.columns; ++c) {
      double result = value(r, c);
      if (finish.add) result += finish.add_scale * finish.add[r][c];
      if (finish.bias) result += finish.bias[0][c];
      out[r][c] = finish.relu && result < 0 ? 0 : static_cast<float>(result);
    }
    std::fill(out[r] + out.columns, out[r + 1], 0.0F);
  }
}

template <class Value>
void store(const Sink& out, Value value) {
  if (out) store(out.view, out.finish(), value);
}

template <class Term>
double sum(Index begin, Index end, Term term) {
  double total = 0;
  for (Index i = begin; i < end; ++i) total += term(i);
  return total;
}

inline double dot(std::span<const float> a, std::span<const float> b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

inline double softplus(double z) { return std::max(z, 0.0) + std::log1p(std::exp(-std::abs(z))); }
inline double sigmoid(double z) { return 1 / (1 + std::exp(-z)); }

inline double log_softmax(std::span<const float> x, Index column, double temperature = 1) {
  const double top = *std::ranges::max_element(x);
  const double total = sum(0, std::ssize(x), [&](Index c) { return std::exp((x[c] - top) / temperature); });
  return (x[column] - top) / temperature - std::log(total);
}

// In pooling.cpp.
void run(const Activation& k);
void run(const ActivationBackward& k);
void run(const Softmax& k);
void run(const SoftmaxBackward& k);
void run(const ColumnMoments& k);
void run(const BatchNorm& k);
void run(const BatchNormBackward& k);
void run(const ColumnMax& k);
void run(const ColumnMaxBackward& k);
void run(const NormalizeAdjacency& k);
void run(const NormalizeAdjacencyBackward& k);
void run(const ModularityLoss& k);

}  // namespace hiergraph::kernels::reference
