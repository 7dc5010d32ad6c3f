// Maxima over graphs, and the dense adjacency matrices of their clusters.

#include <array>
#include <cmath>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/pooling.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hiergraph::kernels::cpu::HWY_NAMESPACE {

constexpr Index kMaxStrips = 64;  // of kRowPadding columns, that one pass over the rows takes

// Calls `visit(block, first row, end row, first column, end column)`. A part counts the strips of all blocks.
template <class Visit>
HWY_INLINE void for_each_run_of_strips(ConstView x, const Blocks& blocks, Part part, const Visit& visit) {
  const Index strips = x.stride() / kRowPadding;
  for (Index i = part.begin; i < part.end;) {
    const Index block = i / strips, count = std::min({part.end - i, strips - i % strips, kMaxStrips});
    visit(block, blocks.begin(block), blocks.end(block, x.rows), i % strips * kRowPadding,
          (i % strips + count) * kRowPadding);
    i += count;
  }
}

void column_max(const ColumnMax& operands, Part part) {
  const ColumnMax k = operands;
  for_each_run_of_strips(k.x, k.blocks, part,
                         [&](Index block, Index begin, Index end, Index left, Index right)
                             HIERGRAPH_SIMD_LAMBDA {
                               float* top = k.out[block];
                               for (Index c = left; c < right; c += kLanes)
                                 store(begin < end ? load(k.x[begin] + c) : zero(), top + c);
                               for (Index row = begin + 1; row < end; ++row) {
                                 for (Index c = left; c < right; c += kLanes)
                                   store(hn::Max(load(top + c), load(k.x[row] + c)), top + c);
                               }
                             });
}

void column_max_backward(const ColumnMaxBackward& operands, Part part) {
  const ColumnMaxBackward k = operands;
  for_each_run_of_strips(
      k.x, k.blocks, part,
      [&](Index block, Index begin, Index end, Index left, Index right) HIERGRAPH_SIMD_LAMBDA {
        const float* top = k.maxima[block];
        std::array<float, kMaxStrips * kRowPadding> shares{};
        const auto where_top = [&](Index row, Index c, Vec value) HIERGRAPH_SIMD_LAMBDA {
          return hn::IfThenElseZero(load(k.x[row] + c) == load(top + c), value);
        };
        for (Index row = begin; row < end; ++row) {
          for (Index c = left; c < right; c += kLanes)
            store(load(&shares[c - left]) + where_top(row, c, splat(1)), &shares[c - left]);
        }
        for (Index c = left; c < right; ++c)
          shares[c - left] = k.gradient[block][c] / std::max(shares[c - left], 1.0F);
        for (Index row = begin; row < end; ++row) {
          float* out = k.x_gradient.view[row];
          for (Index c = left; c < right; c += kLanes) {
            const Vec share = where_top(row, c, load(&shares[c - left]));
            store(k.x_gradient.accumulate ? share + load(out + c) : share, out + c);
          }
        }
      });
}

HWY_INLINE float row_sum(ConstView x, Index row) {
  Vec sum = zero();
  for (Index c = 0; c < x.stride(); c += kLanes) sum = sum + load(x[row] + c);
  return sum_lanes(sum);
}

// Here and below, a part counts matrices.
void normalize_adjacency(const NormalizeAdjacency& operands, Part part) {
  const NormalizeAdjacency k = operands;
  const Index size = k.x.columns, stride = k.x.stride();
  for (Index m = part.begin; m < part.end; ++m) {
    float* scales = k.scales[m];
    for (Index i = 0; i < stride; ++i)
      scales[i] = i < size ? 1 / std::sqrt(row_sum(k.x, m * size + i) + 1) : 0;
    for (Index i = 0, row = m * size; i < size; ++i, ++row) {
      const Vec own = splat(scales[i]);
      for (Index c = 0; c < stride; c += kLanes)
        store(own * load(k.x[row] + c) * load(scales + c), k.out[row] + c);
      k.out[row][i] += scales[i] * scales[i];
    }
  }
}

// dx_ij = r_i (g_ij r_j - r_i t_i / 2), where r are the scales, and t sums g * normalized over row and column
// i.
void normalize_adjacency_backward(const NormalizeAdjacencyBackward& operands, Part part) {
  const NormalizeAdjacencyBackward k = operands;
  const Index size = k.gradient.columns, stride = k.gradient.stride();
  for (Index m = part.begin; m < part.end; ++m) {
    const float* scales = k.scales[m];
    float* columns = k.scratch[m];
    std::fill_n(columns, stride, 0.0F);
    for (Index row = m * size; row < (m + 1) * size; ++row) {
      for (Index c = 0; c < stride; c += kLanes)
        store(hn::MulAdd(load(k.gradient[row] + c), load(k.normalized[row] + c), load(columns + c)),
              columns + c);
    }
    for (Index i = 0, row = m * size; i < size; ++i, ++row) {
      float* gradient = k.gradient[row];
      const Vec own = splat(scales[i]),
                shift = splat(scales[i] * (columns[i] + dot(gradient, k.normalized[row], stride)) / 2);
      for (Index c = 0; c < stride; c += kLanes)
        store(hn::IfThenElseZero(within(c, size), own * (load(gradient + c) * load(scales + c) - shift)),
              gradient + c);
    }
  }
}

// Small beside the products that made the matrices, so on one thread.
void modularity_loss(const ModularityLoss& k) {
  const Index size = k.x.columns;
  double loss = 0;
  std::fill_n(k.gradient.data, k.gradient.size(), 0.0F);
  for (Index first = 0; first < k.x.rows; first += size) {
    float weight = 0;
    for (Index i = 0; i < size; ++i) weight += row_sum(k.x, first + i);
    for (Index i = 0; i < size && weight > 0; ++i) {
      const float share = row_sum(k.x, first + i) / weight;
      loss += k.resolution * share * share - k.x[first + i][i] / weight;
      std::fill_n(k.gradient[first + i], size, 2 * k.scale * k.resolution * share / weight);
      k.gradient[first + i][i] -= k.scale / weight;
    }
  }
  std::fill_n(k.total.data, k.total.stride(), 0.0F);
  k.total.data[0] = static_cast<float>(k.scale * loss);
}

}  // namespace hiergraph::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hiergraph::kernels::cpu {

HWY_EXPORT(column_max);
HWY_EXPORT(column_max_backward);
HWY_EXPORT(normalize_adjacency);
HWY_EXPORT(normalize_adjacency_backward);
HWY_EXPORT(modularity_loss);

void run(const ColumnMax& k) {
  for_rows(HWY_DYNAMIC_DISPATCH(column_max), k, k.out.size() / kRowPadding, 2 * k.x.size());
}

void run(const ColumnMaxBackward& k) {
  for_rows(HWY_DYNAMIC_DISPATCH(column_max_backward), k, k.maxima.size() / kRowPadding, 5 * k.x.size());
}

void run(const NormalizeAdjacency& k) {
  for_rows(HWY_DYNAMIC_DISPATCH(normalize_adjacency), k, k.scales.rows, 4 * k.x.size());
}

void run(const NormalizeAdjacencyBackward& k) {
  for_rows(HWY_DYNAMIC_DISPATCH(normalize_adjacency_backward), k, k.scales.rows, 6 * k.gradient.size());
}

void run(const ModularityLoss& k) { HWY_DYNAMIC_DISPATCH(modularity_loss)(k); }

}  // namespace hiergraph::kernels::cpu
#endif
