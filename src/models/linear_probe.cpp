#include "models/linear_probe.h"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <optional>

#include "autograd/eager.h"
#include "autograd/lbfgs.h"
#include "autograd/ops.h"
#include "core/parallel.h"
#include "models/randomized.h"
#include "preprocessing/split.h"

namespace hiergraph {
namespace {

constexpr Index kCrossValidationFolds = 5;
constexpr Index kEnoughHeldOut = 1000;  // rows, after which no more folds are fitted
constexpr Index kMinPreconditionedRows = 10'000;
// With more rows, the best C hardly changes, so a preconditioned search uses a sample of this size.
constexpr Index kMaxSearchRows = 25'000;
// The penalty is |W|^2 / (2 C rows).
constexpr double kFirstC = 0.1, kLastC = 2e5, kStepC = 3.1623, kUnvalidatedC = 10;

// A weaker penalty must lower the loss by this share, over the root of the held-out rows: less is noise.
constexpr double kLeastGain = 0.3;

constexpr const char *kDense = "probe.dense", *kSparse = "probe.sparse", *kBias = "probe.bias";

nn::Var record_outputs(nn::Tape& tape, nn::Parameters& parameters, const ProbeInput& input, Index outputs) {
  nn::Finish finish{.bias = parameters.bias(kBias, outputs)};
  if (input.dense != nullptr) {
    const nn::Var weights = parameters.get(kDense, input.dense->columns(), outputs, nn::zeros);
    finish = {.add = nn::linear(tape, tape.constant(input.dense->view()), weights, finish)};
  }
  if (input.sparse == nullptr) return finish.add;
  return nn::propagate(tape, nn::make_operator(*input.sparse),
                       parameters.get(kSparse, input.sparse->columns, outputs, nn::zeros), finish);
}

// Some rows of an input.
struct Rows {
  Matrix dense;
  SparseMatrix sparse;
  SparseMatrix targets;

  Rows(const ProbeInput& all, const SparseMatrix& all_targets, std::span<const NodeId> rows)
      : targets(select_rows(all_targets, rows)) {
    if (all.dense != nullptr) dense = select_rows(all.dense->view(), rows);
    if (all.sparse != nullptr) sparse = select_rows(*all.sparse, rows);
  }

  ProbeInput input() const {
    return {dense.columns() > 0 ? &dense : nullptr, sparse.columns > 0 ? &sparse : nullptr};
  }
};

// Scales rows for the solver, and folds that into the weights afterwards.
class Scaling {
 public:
  Scaling(Rows& rows, bool by_column) : moments_(nn::moments_of(rows.dense)) {
    const std::span<float> variances = moments_.row(1);
    const auto width = static_cast<float>(std::max<std::size_t>(variances.size(), 1));
    const float mean = std::accumulate(variances.begin(), variances.end(), 0.0F) / width;
    for (float& variance : variances) variance = by_column ? variance + 1e-4F * mean : mean;
    gain_ = 1 / std::sqrt(width);
    nn::standardise(rows.dense, moments_, gain_);
    const double squares = std::inner_product(rows.sparse.values.begin(), rows.sparse.values.end(),
                                              rows.sparse.values.begin(), 0.0);
    sparse_scale_ = squares > 0 ? static_cast<float>(std::sqrt(rows.sparse.rows() / squares)) : 1;
    for (float& value : rows.sparse.values) value *= sparse_scale_;
  }

  void fold_into(nn::Weights& weights) const {
    for (Index r = 0; r < moments_.columns(); ++r) {
      const float factor = gain_ / std::sqrt(moments_[1][r] + kernels::kVarianceFloor);
      float* bias = weights.at(kBias)[0];
      for (float& weight : weights.at(kDense).row(r)) *bias++ -= moments_[0][r] * (weight *= factor);
    }
    if (const auto found = weights.find(kSparse); found != weights.end())
      kernels::run_cpu(kernels::Scale{found->second.view(), found->second.view(), sparse_scale_});
  }

 private:
  Matrix moments_;
  float gain_, sparse_scale_;
};

// With many rows, the solver's variables are the dense weights in a basis in which the Hessian is near the
// identity, so that it needs far fewer passes over the rows.
class Preconditioner {
 public:
  static bool is_worthwhile(const Rows& rows) {
    return rows.sparse.columns == 0 &&
           rows.dense.rows() >= std::max(kMinPreconditionedRows, 8 * rows.dense.columns());
  }

  // The dense columns must be centered.
  Preconditioner(const Rows& rows, const TargetCoding& coding)
      : gram_(nn::multiply_transposed(rows.dense, rows.dense)),
        row_count_(static_cast<float>(rows.dense.rows())),
        curvature_(coding.kind == TargetKind::kNumber  ? 2
                   : coding.kind == TargetKind::kMulti ? 0.1F
                                                       : 0.3F / static_cast<float>(coding.columns())) {}

  // Returns R, such that the weights are R times the variables. The Hessian is divided by the curvature of
  // the bias, which the solver sees unchanged.
  Matrix make_basis(float penalty) const {
    Matrix hessian(gram_.rows(), gram_.columns());
    kernels::run_cpu(kernels::Scale{gram_.view(), hessian.view(), 1 / row_count_});
    for (Index i = 0; i < hessian.rows(); ++i) hessian[i][i] += penalty / curvature_;
    return compute_whitening(hessian);
  }

 private:
  Matrix gram_;
  float row_count_, curvature_;  // the latter is the typical second derivative of the loss by an output
};

// Each solution is the start of the next.
class Solver {
 public:
  // Weights that `start` lacks start at zero.
  Solver(Rows rows, const TargetCoding& coding, nn::Weights start = {})
      : rows_(std::move(rows)), weights_(std::move(start)) {
    nn::Parameters parameters(tape_, weights_, 0);
    nn::minimize_loss(tape_, loss_kind(coding),
                      record_outputs(tape_, parameters, rows_.input(), coding.columns()),
                      nn::make_operator(rows_.targets), tape_.external(loss_));
    tape_.backward();
    gradients_ = weights_;
    for (const auto& [name, weights] : parameters.all()) {
      nn::copy(tape_, tape_.gradient(weights), tape_.external(gradients_.at(name)));
      variable_count_ += weights.rows * weights.columns;
    }
    pass_ = tape_.end_section();
    tape_.plan();
    if (Preconditioner::is_worthwhile(rows_)) preconditioner_.emplace(rows_, coding);
  }

  const nn::Weights& solve(double c) {
    const auto penalty = static_cast<float>(1 / (c * rows_.targets.rows()));
    std::vector<float> x(variable_count_);
    if (preconditioner_) {
      basis_ = preconditioner_->make_basis(penalty);
      Matrix& dense = weights_.at(kDense);
      origin_ = dense;
      std::fill_n(dense[0], dense.view().size(), 0.0F);
    }
    flatten(weights_, x);
    minimize(
        [&](std::span<const float> at, std::span<float> gradient) {
          load(at);
          tape_.run(pass_);
          const double value = loss_[0][0] + add_penalty(penalty);
          if (preconditioner_) {
            Matrix& dense = gradients_.at(kDense);
            const Matrix transformed = nn::multiply_transposed(basis_, dense);
            std::copy_n(transformed[0], dense.view().size(), dense[0]);
          }
          flatten(gradients_, gradient);
          return value;
        },
        x);
    load(x);
    return weights_;
  }

 private:
  static void flatten(const nn::Weights& matrices, std::span<float> out) {
    for (float* next = out.data(); const auto& [name, matrix] : matrices) {
      for (Index r = 0; r < matrix.rows(); ++r) next = std::ranges::copy(matrix.row(r), next).out;
    }
  }

  void load(std::span<const float> x) {
    const float* next = x.data();
    for (auto& [name, matrix] : weights_) {
      for (Index r = 0; r < matrix.rows(); ++r) {
        for (float& weight : matrix.row(r)) weight = *next++;
      }
    }
    if (!preconditioner_) return;
    const Matrix step = weights_.at(kDense);
    kernels::run_cpu(
        kernels::Matmul{basis_.view(), step.view(), weights_.at(kDense).view(), {.add = origin_.view()}});
  }

  // Adds the gradient of the L2 penalty to `gradients_`, and returns its value.
  double add_penalty(float penalty) {
    double squares = 0;
    for (auto& [name, gradient] : gradients_) {
      if (name == kBias) continue;
      const Matrix& weights = weights_.at(name);
      for (Index r = 0; r < weights.rows(); ++r) {
        for (Index c = 0; c < weights.columns(); ++c) {
          gradient[r][c] += penalty * weights[r][c];
          squares += penalty * weights[r][c] * weights[r][c];
        }
      }
    }
    return squares / 2;
  }

  Rows rows_;
  nn::Weights weights_, gradients_;
  Matrix loss_{1, 1};
  Index variable_count_ = 0;
  std::optional<Preconditioner> preconditioner_;
  Matrix basis_, origin_;  // with a preconditioner, the dense weights are `origin_` + `basis_` x
  nn::Tape tape_;
  nn::Section pass_;
};

// Weakens the penalty while the calibrated loss on held-out rows falls. Returns the best C, and gives `probe`
// the weights that the first fold has with it.
// A row whose element of `fold_of` is kNone is never held out.
double choose_strength(const Rows& rows, const TargetCoding& coding, std::span<const NodeId> fold_of,
                       Probe& probe) {
  const std::vector<NodeId> all = sequence(rows.targets.rows());
  const SparseMatrix folds = members_of(fold_of, std::ranges::max(fold_of) + 1);
  const Index count =
      std::min<Index>(folds.rows(), divide_up(kEnoughHeldOut * kCrossValidationFolds, std::ssize(all)));
  const std::span<const NodeId> held_out = std::span(folds.indices).first(folds.offsets[count]);
  const SparseMatrix truth = select_rows(rows.targets, held_out);
  std::vector<std::unique_ptr<Solver>> solvers;
  std::vector<Rows> tests;
  for (Index fold = 0; fold < count; ++fold) {
    std::vector<NodeId> others = all;
    std::erase_if(others, [&](NodeId row) { return fold_of[row] == fold; });
    solvers.push_back(std::make_unique<Solver>(Rows(rows.input(), rows.targets, others), coding));
    tests.emplace_back(rows.input(), rows.targets, folds.indices_of(fold));
  }
  double best = kFirstC;
  Matrix outputs(truth.rows(), coding.columns());
  for (int step = 0; kFirstC * std::pow(kStepC, step) < kLastC; ++step) {
    const double c = kFirstC * std::pow(kStepC, step);
    nn::Weights first_weights;
    parallel_for(count, [&](Index fold) {
      const nn::Weights& weights = solvers[fold]->solve(c);
      if (fold == 0) first_weights = weights;
      const Matrix own = apply_probe(weights, tests[fold].input(), coding.columns());
      std::copy_n(own[0], own.view().size(), outputs[folds.offsets[fold]]);
    });
    const Calibration calibration = calibrate(coding, outputs.view(), truth, false);
    const double loss =
        validate(coding, to_predictions(coding, outputs.view(), calibration).view(), truth).loss;
    if (step == 0 || loss < probe.validation.loss * (1 - kLeastGain / std::sqrt(truth.rows()))) {
      best = c;
      probe = {std::move(first_weights), calibration, {-loss, loss}};
    } else if (c > 10 && (loss > 1.01 * probe.validation.loss || c > 5 * best)) {
      break;
    }
  }
  return best;
}

}  // namespace

Probe fit_probe(const ProbeInput& input, const TargetCoding& coding, const SparseMatrix& targets,
                std::span<const NodeId> rows, std::uint64_t seed, std::span<const NodeId> validation_rows) {
  std::vector<NodeId> used_rows(std::from_range, rows);
  const bool uses_validation = validation_rows.size() > rows.size() && std::ssize(rows) < kEnoughHeldOut;
  if (uses_validation) used_rows.append_range(validation_rows);
  Rows own(input, targets, used_rows);
  const Scaling scaling(own, input.by_column);
  Probe probe;
  const Index classes = coding.kind == TargetKind::kClass ? coding.columns() : 1;
  double c = kUnvalidatedC;
  nn::Weights start;
  const auto cross_validate = [&](const Rows& sample) {
    return choose_strength(
        sample, coding,
        deal_folds(sample.targets, sequence(sample.targets.rows()), kCrossValidationFolds, seed), probe);
  };
  if (uses_validation) {
    std::vector<NodeId> fold_of(rows.size(), kNone);
    fold_of.resize(used_rows.size(), 0);
    choose_strength(own, coding, fold_of, probe);
    scaling.fold_into(probe.weights);
    return probe;
  }
  if (Preconditioner::is_worthwhile(own)) {
    c = cross_validate(
        Rows(own.input(), own.targets, draw_sample(sequence(std::ssize(rows)), kMaxSearchRows, seed)));
    start = std::move(probe.weights);
  } else if (std::ssize(rows) >= std::max(2 * kCrossValidationFolds, 3 * classes)) {
    c = cross_validate(own);
  }
  probe.weights = Solver(std::move(own), coding, std::move(start)).solve(c);
  scaling.fold_into(probe.weights);
  return probe;
}

Matrix apply_probe(const nn::Weights& weights, const ProbeInput& input, Index outputs) {
  nn::Tape tape;
  nn::Parameters parameters(tape, weights);
  return nn::evaluate(tape, record_outputs(tape, parameters, input, outputs));
}

}  // namespace hiergraph
