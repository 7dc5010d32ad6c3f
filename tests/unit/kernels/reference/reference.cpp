#include "kernels/reference/reference.h"

namespace hiergraph::kernels {
namespace reference {
namespace {

void run(const Matmul& k) {
  store(k.out, k.finish, [&](Index r, Index c) {
    const Index first = k.blocks.holding(r) * k.a.columns;
    return sum(0, k.a.columns, [&](Index i) { return k.a[r][i] * k.b[first + i][c]; });
  });
}

void run(const MatmulTransposed& k) {
  store(k.out, [&](Index r, Index c) {
    const Index block = r / k.a.columns;
    return sum(k.blocks.begin(block), k.blocks.end(block, k.a.rows),
               [&](Index i) { return k.a[i][r % k.a.columns] * k.b[i][c]; });
  });
}

void run(const Transpose& k) {
  store(k.out, {},
        [&](Index r, Index c) { return k.x[r / k.x.columns * k.out.columns + c][r % k.x.columns]; });
}

void run(const SparseProduct& k) {
  const SparseView& m = k.matrix;
  store(k.out, k.finish, [&](Index r, Index c) {
    return k.scale *
           sum(m.offsets[r], m.offsets[r + 1], [&](Index e) { return m.values[e] * k.x[m.indices[e]][c]; });
  });
}

void run(const Scale& k) {
  store(k.out, k.finish, [&](Index r, Index c) { return k.scale * k.x[r][c]; });
}

void run(const FinishBackward& k) {
  if (k.relu_output) {
    store(k.gradient, {}, [&](Index r, Index c) { return k.relu_output[r][c] > 0 ? k.gradient[r][c] : 0; });
  }
  store(k.bias_gradient,
        [&](Index, Index c) { return sum(0, k.gradient.rows, [&](Index r) { return k.gradient[r][c]; }); });
}

void run(const Dropout& k) {
  store(k.out, [&](Index r, Index c) {
    const Index element = k.positions != nullptr ? k.positions[c] : r * k.x.stride() + c;
    const auto position = static_cast<std::uint32_t>(k.whole_rows ? r : element);
    return dropout_keeps(position, k.step_key(), k.threshold()) ? k.x[r][c] / (1 - k.rate) : 0;
  });
}

void run(const Normalize& k) {
  store(k.out, {}, [&](Index r, Index c) {
    return k.length * k.x[r][c] / std::sqrt(dot(k.x.row(r), k.x.row(r)) + kSquaredNormFloor);
  });
}

void run(const NormalizeBackward& k) {
  store(k.x_gradient, [&](Index r, Index c) {
    const double squared = dot(k.x.row(r), k.x.row(r)) + kSquaredNormFloor;
    const double along = dot(k.gradient.row(r), k.x.row(r)) / squared;
    return k.length * (k.gradient[r][c] - along * k.x[r][c]) / std::sqrt(squared);
  });
}

// The slots of one target of an attention kernel.
struct Slots {
  Slots(const AttentionOperands& operands, Index target)
      : in(operands),
        v(target),
        first_entry(in.pattern.offsets[v]),
        count(in.pattern.offsets[v + 1] - first_entry + 1),
        weights(in.weights[0] + first_entry + v),
        slopes(in.slopes[0] + first_entry + v) {}

  std::span<const float> input(Index slot) const {
    return slot == 0 ? in.targets.row(v) : in.sources.row(in.pattern.indices[first_entry + slot - 1]);
  }
  Index bias_column(Index slot) const { return std::min(slot, in.slot_bias.columns - 1); }

  const AttentionOperands& in;
  Index v, first_entry, count;
  float *weights, *slopes;
};

void run(const Attention& k) {
  const AttentionOperands& in = k.in;
  for (Index v = 0; v < k.out.rows; ++v) {
    const Slots slots(in, v);
    for (Index j = 0; j < slots.count; ++j) {
      const double raw =
          in.score ? dot(in.score.row(0), slots.input(j)) + dot(in.score.row(1), slots.input(0)) : 0;
      slots.slopes[j] = raw > 0 ? 1 : kAttentionSlope;
      slots.weights[j] = static_cast<float>(raw * slots.slopes[j]);
      if (j > 0) slots.weights[j] += in.pattern.values[slots.first_entry + j - 1];
      if (in.slot_bias) slots.weights[j] += in.slot_bias[0][slots.bias_column(j)];
    }
    const double shift = slots.weights[0] - log_softmax(std::span(slots.weights, slots.count), 0);
    for (Index j = 0; j < slots.count; ++j)
      slots.weights[j] = static_cast<float>(std::exp(slots.weights[j] - shift));
  }
  store(k.out, k.finish, [&](Index v, Index c) {
    const Slots slots(in, v);
    return sum(0, slots.count, [&](Index j) { return slots.weights[j] * slots.input(j)[c]; });
  });
}

void run(const AttentionBackward& k) {
  const AttentionOperands& in = k.in;
  for (const Sink& sink : {k.target_gradient, k.source_gradient, k.score_gradient, k.slot_gradient}) {
    store(sink, [](Index, Index) { return 0; });
  }
  const auto add = [](float* to, double scale, std::span<const float> x) {
    for (Index c = 0; c < std::ssize(x); ++c) to[c] += static_cast<float>(scale * x[c]);
  };
  for (Index v = 0; v < k.gradient.rows; ++v) {
    const Slots slots(in, v);
    const auto g = k.gradient.row(v);
    const double mean =
        sum(0, slots.count, [&](Index j) { return slots.weights[j] * dot(g, slots.input(j)); });
    for (Index j = 0; j < slots.count; ++j) {
      float* input_gradient = j == 0 ? k.target_gradient.view[v]
                                     : k.source_gradient.view[in.pattern.indices[slots.first_entry + j - 1]];
      add(input_gradient, slots.weights[j], g);
      const double logit_gradient = slots.weights[j] * (dot(g, slots.input(j)) - mean);
      if (in.slot_bias) k.slot_gradient.view[0][slots.bias_column(j)] += static_cast<float>(logit_gradient);
      if (!in.score) continue;
      const double raw_gradient = logit_gradient * slots.slopes[j];
      add(input_gradient, raw_gradient, in.score.row(0));
      add(k.target_gradient.view[v], raw_gradient, in.score.row(1));
      add(k.score_gradient.view[0], raw_gradient, slots.input(j));
      add(k.score_gradient.view[1], raw_gradient, slots.input(0));
    }
  }
}

void run(const Loss& k) {
  const SparseView& t = k.targets;
  const auto target = [&](Index r, Index c) {
    return sum(t.offsets[r], t.offsets[r + 1], [&](Index e) { return t.indices[e] == c ? t.values[e] : 0; });
  };
  const auto loss = [&](Index r, Index c) {
    const double z = k.outputs[r][c], y = target(r, c);
    if (k.kind == LossKind::kSoftmax) return -y * log_softmax(k.outputs.row(r), c);
    if (k.kind == LossKind::kLogistic) return softplus(z) - y * z;
    return (z - y) * (z - y);
  };
  const auto slope = [&](Index r, Index c) {
    const double z = k.outputs[r][c], y = target(r, c);
    if (k.kind == LossKind::kSoftmax) return std::exp(log_softmax(k.outputs.row(r), c)) - y;
    if (k.kind == LossKind::kLogistic) return sigmoid(z) - y;
    return 2 * (z - y);
  };
  const auto scale = [&](Index r) { return t.offsets[r] < t.offsets[r + 1] ? k.scale : 0; };
  const auto weight = [&](Index r, Index c) {
    return scale(r) *
           (std::count(t.indices + t.offsets[r], t.indices + t.offsets[r + 1], c) > 0 ? 1 : k.absent_weight);
  };
  const auto row_loss = [&](Index r) {
    return sum(0, k.outputs.columns, [&](Index c) { return weight(r, c) * loss(r, c); });
  };
  store(k.total, {}, [&](Index, Index) { return sum(0, k.outputs.rows, row_loss); });
  if (k.gradient) store(k.gradient, {}, [&](Index r, Index c) { return weight(r, c) * slope(r, c); });
}

void run(const Hits& k) {
  store(k.total, {},
        [&](Index, Index) { return sum(0, k.outputs.rows, [&](Index r) { return k.is_hit(r); }); });
}

void run(const PairLoss& k) {
  const SparseView& m = k.pairs;
  const auto over_row = [&](Index v, auto term) {
    return k.scale * sum(m.offsets[v], m.offsets[v + 1], [&](Index e) {
             return (m.values[e] == 0 ? k.zero_weight : 1) *
                    term(dot(k.x.row(v), k.x.row(m.indices[e])), m.values[e], m.indices[e]);
           });
  };
  const auto row_loss = [&](Index v) {
    return over_row(v, [](double z, double y, Index) { return softplus(z) - y * z; });
  };
  store(k.total, {}, [&](Index, Index) { return sum(0, k.x.rows, row_loss); });
  store(k.gradient, {}, [&](Index v, Index c) {
    return 2 * over_row(v, [&](double z, double y, Index u) { return (sigmoid(z) - y) * k.x[u][c]; });
  });
}

void run(const Consistency& k) {
  store(k.gradient, {}, [&](Index r, Index c) {
    const auto p = [&](Index j) { return std::exp(log_softmax(k.outputs.row(r), j)); };
    const auto gap = [&](Index j) {
      return p(j) - std::exp(log_softmax(k.teacher.row(r), j, k.temperature));
    };
    const double mean_gap = sum(0, k.outputs.columns, [&](Index j) { return p(j) * gap(j); });
    return 2 * k.ramped_scale() * p(c) * (gap(c) - mean_gap);
  });
}

void run(const Adam& k) {
  const auto g = [&](Index r, Index c) { return k.gradient[r][c] + k.weight_decay * k.weights[r][c]; };
  store(k.mean, {}, [&](Index r, Index c) { return std::lerp(g(r, c), k.mean[r][c], Adam::kBeta1); });
  store(k.variance, {},
        [&](Index r, Index c) { return std::lerp(g(r, c) * g(r, c), k.variance[r][c], Adam::kBeta2); });
  store(k.weights, {}, [&](Index r, Index c) {
    const float deviation = std::sqrt(k.variance[r][c] / k.bias_correction(Adam::kBeta2));
    const float mean = k.mean[r][c] / k.bias_correction(Adam::kBeta1);
    return k.weights[r][c] - k.learning_rate * mean / (deviation + Adam::kEpsilon);
  });
}

void run(const CountStep& k) { ++*k.step; }

}  // namespace
}  // namespace reference

void run_reference(const Kernel& kernel) {
  using namespace reference;  // of both files
  std::visit([](const auto& operands) { run(operands); }, kernel);
}

}  // namespace hiergraph::kernels
