#pragma once

#include <functional>
#include <span>
#include <vector>

namespace hiergraph {

// Returns the value at x, and writes the gradient.
using SmoothFunction = std::function<double(std::span<const float> x, std::span<float> gradient)>;

// Moves x towards the minimum of a convex function, as far as single precision tells a difference that
// matters.
void minimize(const SmoothFunction& function, std::vector<float>& x);

}  // namespace hiergraph
