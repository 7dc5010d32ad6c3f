#pragma once

#include "tasks/task.h"

namespace hiergraph {

// Compares a model's `predictions` with those of its `flat` form on the same rows. The metric is the AUC for
// two classes, accuracy for more, micro F1 for several labels, and R2 for numbers. The standard error is that
// of a paired jackknife over groups of rows. Returns nothing if the metric is undefined.
std::optional<HierarchyEffect> measure_hierarchy_effect(const TargetCoding& coding, const Matrix& predictions,
                                                        const Matrix& flat, const SparseMatrix& truth);

}  // namespace hiergraph
