#include "autograd/pooling_ops.h"

#include <algorithm>
#include <cmath>

#include "autograd/streamer.h"

namespace hiergraph::nn {
namespace {

Var activate(Tape& tape, Var x, Var slope) {
  if (Streamer* streamer = streamer_of(tape, {x}))
    return streamer->map(x, [=](Block& b) { return activate(b.tape, b(x), b(slope)); });
  const Var out = tape.temporary_like(x);
  tape.record([=](Operands& o) { return kernels::Activation{o.read(x), o.read(slope), o.write(out)}; });
  tape.on_backward(out, {x, slope}, [=, &tape](Var gradient) {
    const Var scratch = tape.temporary(1, std::max<Index>(x.rows, 1));
    tape.record([=, to = tape.sink(slope)](Operands& o) {
      return kernels::ActivationBackward{o.read(x), o.read(slope), o.write(gradient), o.write(to),
                                         o.write(scratch)};
    });
    tape.pass_gradient(x, gradient);
  });
  return out;
}

// A row for each rank.
Var maxima_of_ranks(Streamer& streamer, Var x) {
  Matrix own(1, x.columns), all(streamer.ranks().count(), x.columns);
  std::ranges::fill(own.row(0), -INFINITY);
  streamer.run({&x, 1}, sequence(x.rows),
               [&](std::span<const NodeId> /*rows*/, std::span<const Matrix> values) {
                 for (Index row = 0; row < values[0].rows(); ++row)
                   std::ranges::transform(values[0].row(row), own.row(0), own[0], std::ranges::max);
               });
  const NodeId rank = streamer.ranks().own();
  publish(streamer.ranks(), {&rank, 1}, own.view(), all.view());
  return streamer.tape().constant(std::move(all));
}

}  // namespace

Var prelu(Tape& tape, Var x, Var slope) { return activate(tape, x, slope); }

Var sigmoid(Tape& tape, Var x) { return activate(tape, x, {}); }

// The result is the same Var, whose gradient the backward step turns into that of the logits.
Var softmax_in_place(Tape& tape, Var logits) {
  if (Streamer* streamer = streamer_of(tape, {logits})) {
    return streamer->map(logits, [=](Block& b) {
      const Var own = b.tape.temporary_like(b(logits));
      copy(b.tape, b(logits), own);
      return softmax_in_place(b.tape, own);
    });
  }
  tape.record([=](Operands& o) { return kernels::Softmax{o.read(logits), o.write(logits)}; });
  tape.on_backward(logits, {logits}, [=, &tape](Var gradient) {
    tape.record([=](Operands& o) { return kernels::SoftmaxBackward{o.read(logits), o.write(gradient)}; });
  });
  return logits;
}

Var column_moments(Tape& tape, Var x) {
  const Var out = tape.temporary(2, x.columns);
  tape.record([=](Operands& o) { return kernels::ColumnMoments{o.read(x), o.write(out)}; });
  return out;
}

Var batch_norm(Tape& tape, Var x, Var moments, Var affine) {
  if (Streamer* streamer = streamer_of(tape, {x}))
    return streamer->map(x, [=](Block& b) { return batch_norm(b.tape, b(x), b(moments), b(affine)); });
  const Var out = tape.temporary_like(x);
  tape.record([=](Operands& o) {
    return kernels::BatchNorm{o.read(x), o.read(moments), o.read(affine), o.write(out)};
  });
  tape.on_backward(out, {affine}, [=, &tape](Var gradient) {
    tape.record([=, to = tape.sink(affine), scratch = tape.temporary_like(affine)](Operands& o) {
      return kernels::BatchNormBackward{o.read(x),         o.read(moments), o.read(affine),
                                        o.write(gradient), o.write(to),     o.write(scratch)};
    });
    tape.pass_gradient(x, gradient);
  });
  return out;
}

Var column_max(Tape& tape, Var x, const Blocks& blocks) {
  if (Streamer* streamer = streamer_of(tape, {x})) return column_max(tape, maxima_of_ranks(*streamer, x), {});
  const Var out = tape.temporary(view_of(blocks).count, x.columns);
  tape.record([=](Operands& o) { return kernels::ColumnMax{o.read(x), o.read(blocks), o.write(out)}; });
  tape.on_backward(out, {x}, [=, &tape](Var gradient) {
    tape.record([=, to = tape.sink(x), scratch = tape.temporary_like(out)](Operands& o) {
      return kernels::ColumnMaxBackward{o.read(x),        o.read(blocks), o.read(out),
                                        o.read(gradient), o.write(to),    o.write(scratch)};
    });
  });
  return out;
}

Var normalize_adjacency(Tape& tape, Var adjacency) {
  const Var out = tape.temporary_like(adjacency),
            scales = tape.temporary(out.rows / out.columns, out.columns);
  tape.record([=](Operands& o) {
    return kernels::NormalizeAdjacency{o.read(adjacency), o.write(out), o.write(scales)};
  });
  tape.on_backward(out, {adjacency}, [=, &tape](Var gradient) {
    tape.record([=, scratch = tape.temporary_like(scales)](Operands& o) {
      return kernels::NormalizeAdjacencyBackward{o.read(out), o.read(scales), o.write(gradient),
                                                 o.write(scratch)};
    });
    tape.pass_gradient(adjacency, gradient);
  });
  return out;
}

Var maximize_modularity(Tape& tape, Var adjacency, float weight, float resolution) {
  const Var total = tape.temporary(1, 1), gradient = tape.temporary_like(adjacency);
  const float mean = weight * static_cast<float>(adjacency.columns) / static_cast<float>(adjacency.rows);
  tape.record([=, scratch = tape.temporary(2, adjacency.rows)](Operands& o) {
    return kernels::ModularityLoss{o.read(adjacency), mean, resolution, o.write(total), o.write(gradient),
                                   o.write(scratch)};
  });
  tape.pass_gradient(adjacency, gradient);
  return total;
}

}  // namespace hiergraph::nn
