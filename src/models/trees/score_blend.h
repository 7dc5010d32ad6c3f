#pragma once

#include "kernels/kernels.h"
#include "models/trees/tree_table.h"

// The linear model that boosting starts from. It has a weight for each score block, which all outputs share,
// so that a few labels of each class determine it. It adds a bias for each output, and a matrix that lets the
// mean score of one output raise or lower another, as between neighbouring grades of an ordinal label.
namespace hiergraph {

Index count_blend_parameters(const TreeLayout& layout);

// Returns one row: the block weights, the biases, and the rows of the matrix. The margins move the fraction
// `shrinkage` of the way to their mean.
Matrix fit_score_blend(const BoostingRows& training, const TreeLayout& layout, kernels::LossKind loss,
                       float shrinkage);

// Returns the margins of the rows of `features`.
Matrix apply_score_blend(const Matrix& blend, const Matrix& features, const TreeLayout& layout);

}  // namespace hiergraph
