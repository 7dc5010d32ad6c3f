#pragma once

#include <cmath>
#include <string>

#include "autograd/parameters.h"
#include "core/error.h"

// Checked access to matrices that come from a model file. The functions throw InputError.
namespace hiergraph {

// Returns the matrix `name`, which must have `row_count` rows and may have any number of columns.
inline ConstView find_rows(const nn::Weights& weights, const std::string& name, Index row_count) {
  return nn::find_weights(weights, name, row_count, weights.contains(name) ? weights.at(name).columns() : 0)
      .view();
}

// Converts an entry of the matrix `name`, which must be an integer in [begin, end).
inline NodeId to_index(float value, Index begin, Index end, const char* name) {
  if (!(value >= static_cast<double>(begin) && value < static_cast<double>(end)) ||
      value != std::floor(value)) {
    refuse(
        "the model file is corrupt: '{}' contains {}, expected an integer in [{}, {}); train the model again",
        name, value, begin, end);
  }
  return static_cast<NodeId>(value);
}

// A 64-bit word is stored exactly in this many consecutive rows of one column.
inline constexpr Index kFloatsPerWord = 3, kBitsPerFloat = 22;

inline void store_word(std::uint64_t word, View matrix, Index first_row, Index column) {
  for (Index i = 0; i < kFloatsPerWord; ++i, word >>= kBitsPerFloat)
    matrix[first_row + i][column] = static_cast<float>(word % (1 << kBitsPerFloat));
}

inline std::uint64_t load_word(ConstView matrix, Index first_row, Index column, const char* name) {
  std::uint64_t word = 0;
  for (Index i = kFloatsPerWord - 1; i >= 0; --i)
    word = (word << kBitsPerFloat) | to_index(matrix[first_row + i][column], 0, 1 << kBitsPerFloat, name);
  return word;
}

}  // namespace hiergraph
