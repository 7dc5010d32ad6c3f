#include "autograd/ops.h"

#include <algorithm>
#include <array>
#include <utility>

#include "autograd/eager.h"
#include "autograd/streamer.h"
#include "core/error.h"

namespace hiergraph::nn {
namespace {

kernels::Finish bind(Operands& o, const Finish& finish) {
  return {o.read(finish.add), finish.add_scale, o.read(finish.bias), finish.relu};
}

Finish in_block(Block& b, const Finish& finish) {
  return {b(finish.add), finish.add_scale, b(finish.bias), finish.relu};
}

Var finished_output(Tape& tape, Index rows, Index columns, const Finish& finish) {
  expect(!finish.add || (finish.add.rows == rows && finish.add.columns == columns), "an addend's shape");
  expect(!finish.bias || (finish.bias.rows == 1 && finish.bias.columns == columns), "a bias's shape");
  return tape.temporary(rows, columns);
}

// Records the backward pass of `finish`, around `rule`, which gets the gradient of the unfinished result.
template <class Rule>
void on_finished_backward(Tape& tape, Var out, const Finish& finish, std::initializer_list<Var> inputs,
                          const Rule& rule) {
  const auto* wanted = std::ranges::find_if(inputs, [&](Var x) { return tape.needs_gradient(x); });
  const Var input = wanted == inputs.end() ? Var{} : *wanted;
  tape.on_backward(out, {input, finish.add, finish.bias}, [=, &tape](Var gradient) {
    const Sink bias = tape.sink(finish.bias);
    if (finish.relu || bias) {
      const Var scratch =
          bias ? tape.temporary(kernels::partial_sums(out.rows, out.columns), out.columns) : Var{};
      tape.record([=](Operands& o) {
        return kernels::FinishBackward{o.write(gradient), o.read(finish.relu ? out : Var{}), o.write(bias),
                                       o.write(scratch)};
      });
    }
    if (input) rule(gradient);
    tape.pass_gradient(finish.add, gradient, finish.add_scale);
  });
}

using Positions = std::shared_ptr<const std::vector<std::uint32_t>>;

void record_dropout(Tape& tape, Var x, const Sink& out, const Noise& noise, const Positions& positions = {}) {
  tape.record([=](Operands& o) {
    return kernels::Dropout{o.read(x),
                            o.write(out),
                            noise.rate,
                            noise.key,
                            o.step_counter(),
                            noise.whole_rows,
                            positions ? o.read(*positions, positions) : nullptr};
  });
}

// The matrix's values with noise, drawn by `positions` or else by their own order.
Var noisy_values(Tape& tape, const SparseMatrix& matrix, const Noise& noise,
                 const Positions& positions = {}) {
  Matrix values(1, matrix.entries());
  std::ranges::copy(matrix.values, values[0]);
  const Var out = tape.temporary(1, matrix.entries());
  record_dropout(tape, tape.constant(std::move(values)), {out}, noise, positions);
  return out;
}

// `values` may replace the matrix's own.
kernels::SparseView bind(Operands& o, const Operator& matrix, Var values) {
  kernels::SparseView view = o.read(matrix);
  if (values) view.values = o.read(values).data;
  return view;
}

void record_gather(Tape& tape, const Operator& matrix, Var values, Var x, const Sink& to, float scale) {
  tape.record([=](Operands& o) {
    const kernels::Sink sink = o.write(to);
    return kernels::SparseProduct{bind(o, matrix, values), o.read(x), sink.view, scale, sink.finish()};
  });
}

// One row, with an element for each of `count` rows.
Var row_scratch(Tape& tape, Index count) { return tape.temporary(1, std::max<Index>(count, 1)); }

void record_loss(Tape& tape, kernels::LossKind kind, Var outputs, const Operator& targets, Var total,
                 Var gradient, LossWeights weights = {}) {
  const SparseMatrix& matrix = targets->matrix();
  expect(outputs.rows == matrix.rows() && outputs.columns >= matrix.columns, "the targets' shape");
  Index counted = 0;
  for (NodeId row = 0; row < matrix.rows(); ++row) counted += matrix.row_size(row) > 0 ? 1 : 0;
  const float mean = weights.all / static_cast<float>(std::max<Index>(counted, 1));
  const Var scratch = row_scratch(tape, outputs.rows);
  tape.record([=](Operands& o) {
    return kernels::Loss{kind,           o.read(outputs),   o.read(targets),  mean,
                         o.write(total), o.write(gradient), o.write(scratch), weights.absent};
  });
}

Var record_transpose(Tape& tape, Var x, Index stacked) {
  const Var out = tape.temporary(stacked * x.columns, x.rows / stacked);
  tape.record([=](Operands& o) { return kernels::Transpose{o.read(x), o.write(out), stacked}; });
  return out;
}

void record_product(Tape& tape, Var a, Var b, const Sink& to, const Blocks& blocks) {
  tape.record([=](Operands& o) {
    const kernels::Sink sink = o.write(to);
    return kernels::Matmul{o.read(a), o.read(b), sink.view, sink.finish(), o.read(blocks)};
  });
}

void record_transposed_product(Tape& tape, Var a, Var b, const Sink& to, const Blocks& blocks) {
  const Index parts =
      view_of(blocks).count > 1 ? 1 : kernels::partial_sums(a.rows, a.columns * padded(b.columns));
  const Var scratch = parts > 1 ? tape.temporary(parts * a.columns, b.columns) : Var{};
  tape.record([=](Operands& o) {
    return kernels::MatmulTransposed{o.read(a), o.read(b), o.write(to), o.write(scratch), o.read(blocks)};
  });
}

}  // namespace

Var linear(Tape& tape, Var x, Var weights, const Finish& finish, const Blocks& blocks) {
  const Index count = view_of(blocks).count;
  expect(count * x.columns == weights.rows, "the shapes of a dense product");
  if (Streamer* streamer = streamer_of(tape, {x})) {
    return streamer->add({x.rows, weights.columns, {x, finish.add}, {}, {}, [=](Block& b) {
                            return linear(b.tape, b(x), b(weights), in_block(b, finish));
                          }});
  }
  const Var out = finished_output(tape, x.rows, weights.columns, finish);
  tape.record([=](Operands& o) {
    return kernels::Matmul{o.read(x), o.read(weights), o.write(out), bind(o, finish), o.read(blocks)};
  });
  on_finished_backward(tape, out, finish, {x, weights}, [=, &tape](Var gradient) {
    if (const Sink to = tape.sink(weights)) record_transposed_product(tape, x, gradient, to, blocks);
    if (const Sink to = tape.sink(x))
      record_product(tape, gradient, record_transpose(tape, weights, count), to, blocks);
  });
  return out;
}

Var pool(Tape& tape, Var a, Var b, const Blocks& blocks) {
  const Index count = view_of(blocks).count;
  expect(a.rows == b.rows, "the shapes of a pooling");
  if (Streamer* streamer = streamer_of(tape, {a})) {
    Matrix total(a.columns, b.columns);
    streamer->run(
        std::array{a, b}, sequence(a.rows), [&](std::span<const NodeId> rows, std::span<const Matrix> of) {
          if (!rows.empty())
            kernels::run_cpu(
                kernels::Scale{multiply_transposed(of[0], of[1]).view(), total.view(), 1, {total.view()}});
        });
    streamer->ranks().sum({total[0], static_cast<std::size_t>(total.view().size())});
    return tape.constant(std::move(total));
  }
  const Var out = tape.temporary(count * a.columns, b.columns);
  record_transposed_product(tape, a, b, {out}, blocks);
  tape.on_backward(out, {a, b}, [=, &tape](Var gradient) {
    if (const Sink to = tape.sink(a))
      record_product(tape, b, record_transpose(tape, gradient, count), to, blocks);
    if (const Sink to = tape.sink(b)) record_product(tape, a, gradient, to, blocks);
  });
  return out;
}

Var transpose(Tape& tape, Var x, Index stacked) {
  const Var out = record_transpose(tape, x, stacked);
  tape.on_backward(out, {x}, [=, &tape](Var gradient) {
    tape.pass_gradient(x, record_transpose(tape, gradient, stacked));
  });
  return out;
}

Var propagate(Tape& tape, const Operator& matrix, Var x, const Finish& finish, float scale,
              const Noise& noise) {
  expect(matrix->columns() == x.rows, "the shapes of a sparse product");
  if (Streamer* streamer = streamer_of(tape, {x}, matrix)) {
    return streamer->add({matrix->rows(), x.columns, {finish.add}, matrix, x, [=](Block& b) {
                            return propagate(b.tape, b.matrix, b.sources, in_block(b, finish), scale);
                          }});
  }
  const Var out = finished_output(tape, matrix->matrix().rows(), x.columns, finish);
  const Var values = noise.rate > 0 ? noisy_values(tape, matrix->matrix(), noise) : Var{};
  tape.record([=](Operands& o) {
    return kernels::SparseProduct{bind(o, matrix, values), o.read(x), o.write(out), scale, bind(o, finish)};
  });
  on_finished_backward(tape, out, finish, {x}, [=, &tape](Var gradient) {
    if (matrix->is_symmetric() && !values)
      return record_gather(tape, matrix, {}, gradient, tape.sink(x), scale);
    const SparseOperator::Transposed& t = matrix->banded_transpose();
    // Drawing the noise again in the transpose's order is faster than reading it out of order.
    const Var noisy = values ? noisy_values(tape, t.matrix->matrix(), noise, {matrix, &t.origins}) : Var{};
    const Sink to = tape.sink(x),
               bands = t.band_sums ? Sink{tape.temporary(t.matrix->matrix().rows(), x.columns)} : to;
    record_gather(tape, t.matrix, noisy, gradient, bands, scale);
    if (t.band_sums) record_gather(tape, t.band_sums, {}, bands.var, to, 1);
  });
  return out;
}

Var scale(Tape& tape, Var x, float factor, const Finish& finish) {
  if (factor == 1 && !finish.add && !finish.bias && !finish.relu) return x;
  if (Streamer* streamer = streamer_of(tape, {x})) {
    return streamer->add({x.rows, x.columns, {x, finish.add}, {}, {}, [=](Block& b) {
                            return scale(b.tape, b(x), factor, in_block(b, finish));
                          }});
  }
  const Var out = finished_output(tape, x.rows, x.columns, finish);
  tape.record([=](Operands& o) { return kernels::Scale{o.read(x), o.write(out), factor, bind(o, finish)}; });
  on_finished_backward(tape, out, finish, {x}, [=, &tape](Var gradient) {
    // The addend may take the gradient's memory, so x then needs a copy.
    Var own = gradient;
    if (factor == 1 && tape.needs_gradient(finish.add) && !tape.gradient(x)) {
      own = tape.temporary_like(x);
      copy(tape, gradient, own);
    }
    tape.pass_gradient(x, own, factor);
  });
  return out;
}

Var gather_rows(Tape& tape, Var x, std::span<const NodeId> rows) {
  if (std::ranges::equal(rows, sequence(x.rows))) return x;
  return propagate(tape, make_operator(selection(rows, x.rows)), x);
}

Var dropout(Tape& tape, Var x, const Noise& noise) {
  if (noise.rate == 0) return x;
  const Var out = tape.temporary_like(x);
  record_dropout(tape, x, {out}, noise);
  tape.on_backward(out, {x},
                   [=, &tape](Var gradient) { record_dropout(tape, gradient, tape.sink(x), noise); });
  return out;
}

Var normalize(Tape& tape, Var x, float length) {
  if (Streamer* streamer = streamer_of(tape, {x}))
    return streamer->map(x, [=](Block& b) { return normalize(b.tape, b(x), length); });
  const Var out = tape.temporary_like(x);
  tape.record([=](Operands& o) { return kernels::Normalize{o.read(x), o.write(out), length}; });
  tape.on_backward(out, {x}, [=, &tape](Var gradient) {
    tape.record([=, to = tape.sink(x)](Operands& o) {
      return kernels::NormalizeBackward{o.read(x), o.read(gradient), o.write(to), length};
    });
  });
  return out;
}

Var attend(Tape& tape, const AttentionInputs& in, const Finish& finish, Var* alpha) {
  if (Streamer* streamer = streamer_of(tape, {in.targets})) {
    return streamer->add({in.targets.rows,
                          in.targets.columns,
                          {in.targets, finish.add},
                          in.pattern,
                          in.sources,
                          [=](Block& b) {
                            return attend(b.tape,
                                          {b.matrix, b.sources, b(in.targets), b(in.score), b(in.slot_bias)},
                                          in_block(b, finish));
                          }});
  }
  const SparseMatrix& pattern = in.pattern->matrix();
  const Index width = in.targets.columns, slots = pattern.entries() + pattern.rows();
  expect(
      pattern.rows() == in.targets.rows && pattern.columns == in.sources.rows && in.sources.columns == width,
      "the shapes of attention");
  const Var out = finished_output(tape, in.targets.rows, width, finish);
  const Var weights = tape.temporary(1, slots), slopes = tape.temporary(1, slots);
  if (alpha != nullptr) *alpha = weights;
  const auto operands = [=](Operands& o) {
    return kernels::AttentionOperands{o.read(in.pattern), o.read(in.sources),   o.read(in.targets),
                                      o.read(in.score),   o.read(in.slot_bias), o.write(weights),
                                      o.write(slopes)};
  };
  tape.record([=, scratch = tape.temporary(1, in.sources.rows)](Operands& o) {
    return kernels::Attention{operands(o), o.write(out), bind(o, finish), o.write(scratch)};
  });
  on_finished_backward(
      tape, out, finish, {in.sources, in.targets, in.score, in.slot_bias}, [=, &tape](Var gradient) {
        const auto sink = [&](Var x) {
          return !x || tape.needs_gradient(x) ? tape.sink(x) : Sink{tape.temporary_like(x)};
        };
        const Sink targets = sink(in.targets), sources = sink(in.sources);
        const Sink score = sink(in.score), slot_bias = sink(in.slot_bias);
        const Index parts = kernels::partial_sums(out.rows, 2 * width);
        const Var score_scratch = tape.temporary(2 * parts, width),
                  alignments = tape.temporary(1, slots + in.targets.rows + in.sources.rows);
        const Var slot_scratch = tape.temporary(parts, std::max<Index>(in.slot_bias.columns, 1));
        const SparseOperator::Transposed* transposed = &in.pattern->transposed();
        tape.record([=](Operands& o) {
          return kernels::AttentionBackward{
              operands(o),           o.read(transposed->matrix), o.read(transposed->origins, in.pattern),
              o.read(gradient),      o.write(targets),           o.write(sources),
              o.write(score),        o.write(slot_bias),         o.write(score_scratch),
              o.write(slot_scratch), o.write(alignments)};
        });
      });
  return out;
}

void copy(Tape& tape, Var from, Var to) {
  expect(from.rows == to.rows && from.columns == to.columns, "the shapes of a copy");
  tape.record([=](Operands& o) { return kernels::Scale{o.read(from), o.write(to)}; });
}

Matrix evaluate(Tape& tape, Var x) {
  Matrix values(x.rows, x.columns);
  copy(tape, x, tape.external(values));
  tape.plan_and_run();
  return values;
}

void measure_loss(Tape& tape, kernels::LossKind kind, Var outputs, const Operator& targets, Var total) {
  record_loss(tape, kind, outputs, targets, total, {});
}

void count_hits(Tape& tape, Var outputs, const Operator& targets, Var total) {
  tape.record([=, scratch = row_scratch(tape, outputs.rows)](Operands& o) {
    return kernels::Hits{o.read(outputs), o.read(targets), targets->matrix().columns, o.write(total),
                         o.write(scratch)};
  });
}

void minimize_loss(Tape& tape, kernels::LossKind kind, Var outputs, const Operator& targets, Var total,
                   LossWeights weights) {
  const Var gradient = tape.temporary_like(outputs);
  record_loss(tape, kind, outputs, targets, total, gradient, weights);
  tape.pass_gradient(outputs, gradient);
}

void minimize_pair_loss(Tape& tape, Var vectors, const Operator& pairs, Var total) {
  expect(pairs->is_symmetric() && pairs->matrix().rows() == vectors.rows, "the pairs' shape");
  const Var gradient = tape.temporary_like(vectors),
            scratch = row_scratch(tape, vectors.rows + pairs->matrix().entries());
  const Index zeros = std::ranges::count(pairs->matrix().values, 0.0F);
  const auto ones = static_cast<float>(std::max<Index>(pairs->matrix().entries() - zeros, 1));
  const float zero_weight = ones / static_cast<float>(std::max<Index>(zeros, 1));
  tape.record([=](Operands& o) {
    return kernels::PairLoss{o.read(pairs),  o.read(vectors),   0.5F / ones,     zero_weight,
                             o.write(total), o.write(gradient), o.write(scratch)};
  });
  tape.pass_gradient(vectors, gradient);
}

void minimize_disagreement(Tape& tape, Var outputs, Var teacher, const ConsistencyTerm& term) {
  const Var gradient = tape.temporary_like(outputs), scratch = tape.temporary_like(outputs);
  const float mean = term.weight / static_cast<float>(std::max<Index>(outputs.rows, 1));
  tape.record([=](Operands& o) {
    return kernels::Consistency{o.read(outputs),   o.read(teacher), mean,
                                term.temperature,  term.ramp_steps, o.step_counter(),
                                o.write(gradient), o.write(scratch)};
  });
  tape.pass_gradient(outputs, gradient);
}

}  // namespace hiergraph::nn
