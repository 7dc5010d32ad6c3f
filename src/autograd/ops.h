#pragma once

#include <cstdint>
#include <span>

#include "autograd/operator.h"
#include "autograd/tape.h"

// Each op records its forward steps, and the rule for its backward ones.
namespace hiergraph::nn {

// Fused into the end of an op: relu?(result + add_scale * add + bias).
struct Finish {
  Var add{};
  float add_scale = 1;
  Var bias{};
  bool relu = false;
};

// Which elements to drop. A different key gives different draws, as does each training step.
struct Noise {
  float rate = 0;
  std::uint64_t key = 0;
  bool whole_rows = false;
};

// finish(x weights), where `weights` stacks a matrix for each block of x.
Var linear(Tape& tape, Var x, Var weights, const Finish& finish = {}, const Blocks& blocks = {});

// a^T b, stacked for each block.
Var pool(Tape& tape, Var a, Var b, const Blocks& blocks);

// Of each of `stacked` matrices of one shape.
Var transpose(Tape& tape, Var x, Index stacked = 1);

// finish(scale * matrix x), with `noise` on the matrix's entries.
Var propagate(Tape& tape, const Operator& matrix, Var x, const Finish& finish = {}, float scale = 1,
              const Noise& noise = {});

// finish(factor * x)
Var scale(Tape& tape, Var x, float factor, const Finish& finish = {});

Var gather_rows(Tape& tape, Var x, std::span<const NodeId> rows);

Var dropout(Tape& tape, Var x, const Noise& noise);

// Scales each row to this Euclidean length.
Var normalize(Tape& tape, Var x, float length);

struct AttentionInputs {
  Operator pattern;  // targets x sources; its values are added to the logits
  Var sources, targets;
  Var score{};      // 2 x width
  Var slot_bias{};  // 1 x slots
};

// Each target's softmax-weighted mean of itself and its sources; see kernels::AttentionOperands.
// `alpha`, if given, receives the weights.
Var attend(Tape& tape, const AttentionInputs& inputs, const Finish& finish = {}, Var* alpha = nullptr);

void copy(Tape& tape, Var from, Var to);

// Plans and runs a tape that is needed for x alone.
Matrix evaluate(Tape& tape, Var x);

// Writes the mean loss of the rows that have a target to the 1 x 1 `total`.
void measure_loss(Tape& tape, kernels::LossKind kind, Var outputs, const Operator& targets, Var total);

// Writes the number of rows whose largest output is their target's class to the 1 x 1 `total`.
void count_hits(Tape& tape, Var outputs, const Operator& targets, Var total);

struct LossWeights {
  float all = 1;
  float absent = 1;  // see kernels::Loss
};

// Like `measure_loss`, and gives `outputs` its gradient.
void minimize_loss(Tape& tape, kernels::LossKind kind, Var outputs, const Operator& targets, Var total,
                   LossWeights weights = {});

// The mean logistic loss of the dot products of rows v and u, against the entries (v, u) of the symmetric
// `pairs`.
// An entry that lacks its mirror gives a gradient to its own row only. The entries of 0 together weigh as
// much as those of 1.
void minimize_pair_loss(Tape& tape, Var vectors, const Operator& pairs, Var total);

struct ConsistencyTerm {
  float weight = 1;
  float temperature = 0.5F;
  float ramp_steps = 100;
};

// Adds a term to the loss that draws the class probabilities towards the teacher's, sharpened.
void minimize_disagreement(Tape& tape, Var outputs, Var teacher, const ConsistencyTerm& term);

}  // namespace hiergraph::nn
