#pragma once

#include <cstdint>
#include <span>

#include "evaluation/calibration.h"

// A linear classifier or regressor on frozen inputs.
namespace hiergraph {

// Either part may be null. Each is scaled so that a row is about 1 long.
struct ProbeInput {
  const Matrix* dense = nullptr;
  const SparseMatrix* sparse = nullptr;
  bool by_column = false;  // standardise each dense column, and not only the whole
};

struct Probe {
  nn::Weights weights;  // for the input as it is
  Calibration calibration;
  Validation validation;  // within the training rows
};

// Fits to these rows of `targets`. The L2 penalty and the calibration come from cross-validation among them
// or, if they are few and `validation_rows` are more, from those.
Probe fit_probe(const ProbeInput& input, const TargetCoding& coding, const SparseMatrix& targets,
                std::span<const NodeId> rows, std::uint64_t seed,
                std::span<const NodeId> validation_rows = {});

// Logits or standardised numbers, for all rows.
Matrix apply_probe(const nn::Weights& weights, const ProbeInput& input, Index outputs);

}  // namespace hiergraph
