#include "support/support.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>

#include "autograd/ops.h"

// Read by RapidCheck: every run draws the same cases, unless the variable is set.
[[maybe_unused]] const int kSeeded = setenv("RC_PARAMS", "seed=1", 0);

namespace hiergraph::test {

Matrix to_matrix(const std::vector<std::vector<float>>& rows) {
  Matrix matrix(std::ssize(rows), std::ssize(rows[0]));
  for (Index r = 0; r < matrix.rows(); ++r) std::ranges::copy(rows[r], matrix[r]);
  return matrix;
}

Matrix random_matrix(Index rows, Index columns, std::uint64_t seed) {
  Matrix matrix(rows, columns);
  Random random(seed, "matrix");
  for (Index row = 0; row < rows; ++row) {
    for (float& value : matrix.row(row)) value = static_cast<float>(random.normal());
  }
  return matrix;
}

SparseMatrix random_sparse(Index rows, Index columns, double density, std::uint64_t seed) {
  SparseMatrix matrix{.columns = columns};
  Random random(seed, "sparse");
  for (Index row = 0; row < rows; ++row) {
    for (Index column = 0; column < columns && row != 1; ++column) {  // one row stays empty
      if (random.uniform() < density) matrix.add(column, random.uniform());
    }
    matrix.end_row();
  }
  return matrix;
}

Graph random_graph(NodeId nodes, Index edges, std::uint64_t seed) {
  Random random(seed, "graph");
  EdgeList list;
  while (list.size() < edges) {
    const NodeId source = random.below(nodes);
    list.add(source, random.below(nodes));
    list.weights.push_back(static_cast<float>(0.5 + random.uniform()));
  }
  return build_graph(nodes, list);
}

Graph ring_of_cliques(NodeId cliques, NodeId size) {
  const NodeId nodes = cliques * size;
  EdgeList list;
  for (NodeId v = 0; v < nodes; ++v) {
    for (NodeId u = v / size * size; u < v; ++u) list.add(u, v);
    if (v % size == size - 1) list.add(v, (v + 1) % nodes);
  }
  return build_graph(nodes, list);
}

void expect_near(const Matrix& actual, const Matrix& expected, double tolerance) {
  ASSERT_EQ(actual.rows(), expected.rows());
  ASSERT_EQ(actual.columns(), expected.columns());
  ASSERT_TRUE(all_finite(actual.view()));
  float largest = 1e-3F, error = 0;
  for (Index i = 0; i < actual.view().size(); ++i) {
    largest = std::max(largest, std::abs(expected[0][i]));
    error = std::max(error, std::abs(actual[0][i] - expected[0][i]));
  }
  EXPECT_LE(error, tolerance * largest);
}

Evaluation evaluate(const Recording& recording, nn::Weights& weights, std::optional<kernels::LossKind> kind,
                    Opener open) {
  nn::Tape tape(open());
  nn::Parameters parameters(tape, weights, 0);
  const nn::Var outputs = recording(tape, parameters);
  std::vector<NodeId> classes(outputs.rows);
  Random random(0, "targets");
  for (NodeId& label : classes) label = random.uniform() < 0.1 ? kNone : random.below(outputs.columns);

  Evaluation result{.outputs = Matrix(outputs.rows, outputs.columns), .gradients = weights};
  Matrix loss(1, 1);
  nn::copy(tape, outputs, tape.external(result.outputs));
  if (kind) {
    nn::minimize_loss(tape, *kind, outputs, nn::make_operator(selection(classes, outputs.columns)),
                      tape.external(loss));
  } else {
    nn::copy(tape, outputs, tape.external(loss));
  }
  tape.backward();
  for (const auto& [name, weight] : parameters.all()) {
    Matrix& gradient = result.gradients[name] = Matrix(weight.rows, weight.columns);
    if (tape.gradient(weight)) nn::copy(tape, tape.gradient(weight), tape.external(gradient));
  }
  tape.plan();
  // The second run finds the planned memory dirty.
  const nn::Section all = tape.end_section();
  tape.run(all);
  if (open != open_reference_device) tape.run(all);
  result.loss = loss[0][0];
  return result;
}

void expect_right_gradients(const Recording& recording, std::optional<kernels::LossKind> kind) {
  nn::Weights weights;
  evaluate(recording, weights, kind, cpu);
  std::uint64_t seed = 0;
  const auto add = [](Matrix& to, double step, const Matrix& direction) {
    kernels::run_cpu(
        kernels::Scale{direction.view(), to.view(), static_cast<float>(step), {.add = to.view()}});
  };
  // Away from zero biases, where ReLU has its kink.
  for (auto& [name, matrix] : weights)
    add(matrix, 0.1, random_matrix(matrix.rows(), matrix.columns(), ++seed));

  const Evaluation centre = evaluate(recording, weights, kind, cpu);
  for (const auto& entry : centre.gradients) {
    const Matrix& gradient = entry.second;
    const Matrix direction = random_matrix(gradient.rows(), gradient.columns(), ++seed);
    double slope = 0, length = 0;
    for (Index i = 0; i < gradient.view().size(); ++i) {
      slope += gradient[0][i] * direction[0][i];
      length = std::hypot(length, gradient[0][i]);
    }
    const auto loss_at = [&](double step) {
      nn::Weights moved = weights;
      add(moved.at(entry.first), step, direction);
      return evaluate(recording, moved, kind, cpu).loss;
    };
    // A long step may cross a kink, and a short one drowns in rounding.
    const double tolerance = 0.01 * length + 3e-5 * std::abs(centre.loss);
    double error = INFINITY;
    for (int attempt = 0; attempt < 7 && error > tolerance; ++attempt) {
      const double step = 0.01 / std::pow(3, attempt);
      error = std::abs((loss_at(step) - loss_at(-step)) / (2 * step) - slope);
    }
    EXPECT_LE(error, tolerance) << entry.first << " has slope " << slope;
  }
}

}  // namespace hiergraph::test
