#pragma once

#include "autograd/ops.h"

// The ops that only UHGR uses.
namespace hiergraph::nn {

// x where it is positive, and otherwise x times the 1 x 1 `slope`.
Var prelu(Tape& tape, Var x, Var slope);

Var sigmoid(Tape& tape, Var x);

// Of each row. It overwrites the logits, which nothing else may read.
Var softmax_in_place(Tape& tape, Var logits);

// Rows: the mean of each column, and its variance. They carry no gradient of their own.
Var column_moments(Tape& tape, Var x);

// Ioffe and Szegedy (2015). `affine` has the rows gain and shift. In training, the moments must be x's.
Var batch_norm(Tape& tape, Var x, Var moments, Var affine);

// A row for each block.
Var column_max(Tape& tape, Var x, const Blocks& blocks);

// D^-1/2 (A + I) D^-1/2 for each of a stack of square matrices.
Var normalize_adjacency(Tape& tape, Var adjacency);

// Gives a stack of pooled adjacency matrices the gradient of -weight * their mean modularity, and returns
// that.
Var maximize_modularity(Tape& tape, Var adjacency, float weight, float resolution);

}  // namespace hiergraph::nn
