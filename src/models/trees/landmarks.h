#pragma once

#include <cstdint>

#include "autograd/parameters.h"

// Columns that locate a node: each measures its proximity to a sparse random set of landmark nodes, so a
// split on it encloses their neighbourhoods. Landmarks are chosen by a function of the features, and not by
// index, so they stay the same when the graph grows.
namespace hiergraph {

inline constexpr Index kLandmarkColumnCount = 256, kLandmarkSliceColumns = 32;

void draw_landmark_directions(Index feature_count, std::uint64_t seed, nn::Weights& weights);

// Returns the indicators of `kLandmarkSliceColumns` sets, from set `first` on, for each row of `features`.
Matrix mark_landmarks(const Matrix& features, Index first, const nn::Weights& weights);

}  // namespace hiergraph
