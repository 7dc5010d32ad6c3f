#pragma once

#include <cstdint>

#include "core/matrix.h"
#include "core/reporter.h"

namespace hiergraph {

// Two columns each, and a row for each vector.
struct Projection {
  Matrix principal;   // the leading principal components, which keep large distances
  Matrix neighbours;  // keeps each vector near those with the largest cosines to it
};

// For a sample of a few thousand vectors.
Projection project(const Matrix& vectors, std::uint64_t seed, Reporter& reporter);

}  // namespace hiergraph
