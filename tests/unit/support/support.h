#pragma once

#include <gmock/gmock.h>

#include <functional>
#include <optional>
#include <string>

#include "autograd/parameters.h"
#include "core/random.h"
#include "core/text.h"
#include "graph/graph.h"
#include "hiergraph/error.h"
#include "support/devices.h"

namespace hiergraph::test {

Matrix to_matrix(const std::vector<std::vector<float>>& rows);
Matrix random_matrix(Index rows, Index columns, std::uint64_t seed);
SparseMatrix random_sparse(Index rows, Index columns, double density, std::uint64_t seed);

Graph random_graph(NodeId nodes, Index edges, std::uint64_t seed);
// Cliques in a ring, each joined to the next by one edge.
Graph ring_of_cliques(NodeId cliques, NodeId size);

// Within `tolerance`, relative to the largest value; padding included.
void expect_near(const Matrix& actual, const Matrix& expected, double tolerance);

inline auto refuses_with(const std::string& text) {
  return testing::ThrowsMessage<InputError>(testing::HasSubstr(text));
}

// Records outputs from the parameters that it asks for.
using Recording = std::function<nn::Var(nn::Tape&, nn::Parameters&)>;

struct Evaluation {
  Matrix outputs;
  double loss = 0;
  nn::Weights gradients;
};

// The outputs, their loss against fixed random targets, and its gradients. Missing weights are drawn. Without
// a `kind`, the recording gives a loss of its own.
Evaluation evaluate(const Recording& recording, nn::Weights& weights, std::optional<kernels::LossKind> kind,
                    Opener open);

// Compares each weight's gradient with central differences along random directions.
void expect_right_gradients(const Recording& recording, std::optional<kernels::LossKind> kind);

inline Strings make_strings(const std::vector<std::string>& texts) {
  Strings strings;
  for (const std::string& text : texts) strings.push_back(text);
  return strings;
}

}  // namespace hiergraph::test
