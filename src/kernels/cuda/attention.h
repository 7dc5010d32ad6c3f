#pragma once

#include "kernels/cuda/launch.h"

// Attention over a sparse pattern: the pass down the hierarchy, and GAT. A team takes a target, and its lanes
// take the slots.
namespace hiergraph::kernels::cuda {

HIERGRAPH_GPU inline Range slots_of(const AttentionOperands& in, Index v) {
  return {in.pattern.offsets[v] + v, in.pattern.offsets[v + 1] + v + 1};
}

// The row that v attends to in one of its slots.
HIERGRAPH_GPU inline const float* slot_input(const AttentionOperands& in, Index v, Index slot) {
  return slot == slots_of(in, v).begin ? in.targets[v] : in.sources[in.pattern.indices[slot - v - 1]];
}

inline int slot_lanes(const AttentionOperands& in) {
  return lanes_for(divide_up(in.weights.columns, std::max<Index>(in.targets.rows, 1)));
}

template <class Launcher>
void run(Launcher& gpu, const Attention& k) {
  const AttentionOperands in = k.in;
  gpu.teams(k.out.rows, slot_lanes(in), [=] HIERGRAPH_GPU(Team team, Index v) {
    const Index first = slots_of(in, v).begin, count = slots_of(in, v).end - first,
                stride = in.targets.stride();
    float* weights = in.weights.data + first;
    const float query =
        in.score ? team.fold(stride, [&](Index c) { return in.score[1][c] * in.targets[v][c]; }) : 0;
    team.share(count, [&](Index j) {
      float logit = j > 0 ? in.pattern.values[first + j - v - 1] : 0;
      if (in.slot_bias) logit += in.slot_bias[0][j < in.slot_bias.columns ? j : in.slot_bias.columns - 1];
      if (in.score) {
        const float raw = query + dot(in.score[0], slot_input(in, v, first + j), stride);
        logit += raw * (in.slopes.data[first + j] = raw > 0 ? 1 : +kAttentionSlope);
      }
      weights[j] = logit;
    });
    const float shift = team.log_sum_exp(count, [&](Index j) { return weights[j]; });
    team.share(count, [&](Index j) { weights[j] = std::exp(weights[j] - shift); });
  });
  sum_rows(
      gpu, k.out, k.finish, 1, in.weights.columns, [=] HIERGRAPH_GPU(Index v) { return slots_of(in, v); },
      [=] HIERGRAPH_GPU(Index v, Index slot, Index c) {
        return in.weights.data[slot] * load(slot_input(in, v, slot) + c);
      });
}

// Leaves the gradient of each slot's logit in `alignments`, followed by that of each target's q . x_v, and
// the gradient of each slot's p . x_u in `slopes`.
template <class Launcher>
void backward_to_targets(Launcher& gpu, const AttentionBackward& k) {
  const AttentionOperands in = k.in;
  gpu.teams(k.gradient.rows, slot_lanes(in), [=] HIERGRAPH_GPU(Team team, Index v) {
    const Index first = slots_of(in, v).begin, count = slots_of(in, v).end - first;
    const float *weights = in.weights.data + first, *g = k.gradient[v];
    float *slopes = in.slopes.data + first, *alignments = k.alignments.data + first;
    const float mean = team.fold(count, [&](Index j) {
      return weights[j] * (alignments[j] = dot(g, slot_input(in, v, first + j), k.gradient.stride()));
    });
    const float query = team.fold(count, [&](Index j) {
      alignments[j] = weights[j] * (alignments[j] - mean);
      return in.score ? slopes[j] *= alignments[j] : 0.0F;
    });
    const float own = in.score ? team.fold(1, [&](Index) { return slopes[0]; }) : 0;  // lane 0 wrote it
    if (team.lane == 0) k.alignments.data[in.weights.columns + v] = query;
    team.fill(k.target_gradient.view, k.target_gradient.finish(), v, [&](Index c) {
      const Quad direct = weights[0] * load(g + c);
      return in.score ? direct + own * load(in.score[0] + c) + query * load(in.score[1] + c) : direct;
    });
  });
}

template <class Launcher>
void run(Launcher& gpu, const AttentionBackward& k) {
  const AttentionOperands in = k.in;
  const SparseView t = k.transposed;
  const Index targets = in.targets.rows;
  backward_to_targets(gpu, k);
  sum_rows(
      gpu, k.source_gradient.view, k.source_gradient.finish(), 1, t.entries,
      [=] HIERGRAPH_GPU(Index u) { return Range{t.offsets[u], t.offsets[u + 1]}; },
      [=] HIERGRAPH_GPU(Index, Index e, Index c) {
        const Index v = t.indices[e], slot = k.origins[e] + v + 1;
        const Quad direct = in.weights.data[slot] * load(k.gradient[v] + c);
        return in.score ? direct + in.slopes.data[slot] * load(in.score[0] + c) : direct;
      });
  if (k.score_gradient) {
    // What reaches each source's p . x_u, so that the sum below reads every row once.
    float* of_sources = k.alignments.data + in.weights.columns + targets;
    gpu.template fold<Sum>(
        {t.rows, kQuad, t.entries},
        [=] HIERGRAPH_GPU(Index u) { return Range{t.offsets[u], t.offsets[u + 1]}; },
        [=] HIERGRAPH_GPU(Index, Index e, Index) {
          return Quad{{in.slopes.data[k.origins[e] + t.indices[e] + 1]}};
        },
        [=] HIERGRAPH_GPU(Index u, Index, Quad total) { of_sources[u] = total.at[0]; });
    sum_long_rows(gpu, k.score_gradient, k.score_scratch, 1, targets + t.rows,
                  [=] HIERGRAPH_GPU(Index row, Index i, Index c) {
                    if (i >= targets)
                      return (row == 0 ? of_sources[i - targets] : 0) * load(in.sources[i - targets] + c);
                    return (row == 0 ? in.slopes.data[slots_of(in, i).begin]
                                     : k.alignments.data[in.weights.columns + i]) *
                           load(in.targets[i] + c);
                  });
  }
  if (!k.slot_gradient) return;
  sum_long_rows(gpu, k.slot_gradient, k.slot_scratch, 1, targets, [=] HIERGRAPH_GPU(Index, Index v, Index c) {
    const Range slots = slots_of(in, v);
    return quad([&](int i) {
      const Index first = slots.begin + c + i,
                  end = c + i + 1 == in.slot_bias.columns ? slots.end : first + 1;
      float total = 0;
      for (Index slot = first; slot < end && slot < slots.end; ++slot) total += k.alignments.data[slot];
      return total;
    });
  });
}

}  // namespace hiergraph::kernels::cuda
