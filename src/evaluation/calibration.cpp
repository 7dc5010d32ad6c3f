#include "evaluation/calibration.h"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <utility>

#include "autograd/operator.h"
#include "core/parallel.h"
#include "evaluation/metrics.h"

namespace hiergraph {

Matrix to_predictions(const TargetCoding& coding, ConstView outputs, const Calibration& calibration) {
  Matrix predictions(outputs.rows, coding.columns());
  const auto sharpness = static_cast<float>(calibration.sharpness);
  parallel_ranges(outputs.rows, 2048, [&](Index begin, Index end) {
    for (Index row = begin; row < end; ++row) {
      const std::span<float> values = predictions.row(row);
      std::copy_n(outputs[row], values.size(), values.begin());
      std::ranges::transform(calibration.offsets, values, values.begin(), std::plus());
      if (coding.kind == TargetKind::kMulti) {
        for (float& value : values) value = 1 / (1 + std::exp(-sharpness * value));
      } else if (coding.kind == TargetKind::kClass) {
        const float top = std::ranges::max(values);
        float total = 0;
        for (float& value : values) total += value = std::exp(sharpness * (value - top));
        for (float& value : values) value /= total;
      }
    }
  });
  return predictions;
}

// The mean log loss of predictions; for numbers, the mean squared error.
static double prediction_loss(const TargetCoding& coding, ConstView predictions, const SparseMatrix& truth,
                              double smoothing) {
  const Matrix targets = to_dense(truth);
  const auto log = [](float probability) { return std::log(std::max(probability, 1e-30F)); };
  const double outcomes = coding.kind == TargetKind::kMulti ? 2 : static_cast<double>(truth.columns);
  double total = 0;
  for (Index row = 0; row < truth.rows(); ++row) {
    for (Index c = 0; c < truth.columns; ++c) {
      if (std::isnan(targets[row][c])) continue;  // a missing label
      const float p = predictions[row][c];
      const double y = targets[row][c] * (1 - smoothing) + smoothing / outcomes;
      total += coding.kind == TargetKind::kNumber ? std::pow(p - targets[row][c], 2) : -y * log(p);
      if (coding.kind == TargetKind::kMulti) total -= (1 - y) * log(1 - p);
    }
  }
  return total / std::max(truth.rows(), 1);
}

Validation validate(const TargetCoding& coding, ConstView predictions, const SparseMatrix& truth) {
  const double loss = prediction_loss(coding, predictions, truth, 0);
  std::vector<Ranked> scratch;
  const kernels::Hits classes{predictions, nn::view_of(truth), truth.columns, {}, {}};
  double hits = 0;
  for (Index row = 0; row < truth.rows(); ++row) hits += classes.is_hit(row) ? 1 : 0;
  return {selection_score(coding, hits, predictions, truth, loss, scratch), loss};
}

namespace {

// Golden-section search: the loss is convex in the sharpness.
void fit_sharpness(Calibration& calibration, const TargetCoding& coding, ConstView outputs,
                   const SparseMatrix& truth) {
  // As in Platt (1999), n right answers do not prove certainty.
  const double smoothing = 1 / static_cast<double>(outputs.rows + 2);
  const auto loss = [&](double log_sharpness) {
    calibration.sharpness = std::exp(log_sharpness);
    return prediction_loss(coding, to_predictions(coding, outputs, calibration).view(), truth, smoothing);
  };
  const auto inner = [](double from, double to) { return from + (to - from) / std::numbers::phi; };
  double low = -4, high = 4, left = loss(inner(high, low)), right = loss(inner(low, high));
  while (high - low > 0.01) {
    if (left < right) {
      high = inner(low, high);
      right = std::exchange(left, loss(inner(high, low)));
    } else {
      low = inner(high, low);
      left = std::exchange(right, loss(inner(low, high)));
    }
  }
  calibration.sharpness = std::exp((low + high) / 2);
}

// Damped Newton steps, each class for itself. A prior keeps the offset of a class with few nodes near zero.
void fit_offsets(Calibration& calibration, const TargetCoding& coding, ConstView outputs,
                 const SparseMatrix& truth) {
  constexpr double kPriorPrecision = 4;
  calibration.offsets.resize(coding.columns());
  for (int step = 0; step < 12; ++step) {
    const Matrix p = to_predictions(coding, outputs, calibration);
    std::vector<double> slopes(coding.columns()), curvatures(coding.columns(), kPriorPrecision);
    for (Index row = 0; row < p.rows(); ++row) {
      truth.for_each(row, [&](NodeId c, float value) { slopes[c] -= std::isnan(value) ? p[row][c] : value; });
      for (Index c = 0; c < p.columns(); ++c) {
        slopes[c] += p[row][c];
        curvatures[c] += p[row][c] * (1 - p[row][c]);
      }
    }
    for (Index c = 0; c < p.columns(); ++c) {
      const double slope = slopes[c] + kPriorPrecision * calibration.sharpness * calibration.offsets[c];
      calibration.offsets[c] -=
          static_cast<float>(std::clamp(slope / curvatures[c] / 2, -0.5, 0.5) / calibration.sharpness);
    }
  }
}

}  // namespace

Calibration calibrate(const TargetCoding& coding, ConstView outputs, const SparseMatrix& truth,
                      bool with_offsets) {
  Calibration calibration;
  if (coding.kind == TargetKind::kNumber) {
    if (coding.log_scale == 0) return calibration;
    // The inverse of a logarithm gives the median. Duan's (1983) smearing estimate moves it to the mean.
    // The largest hundredth of the residuals, and at least one, is capped, or it alone would decide the
    // factor.
    std::vector<double> ratios(outputs.rows);
    for (Index row = 0; row < outputs.rows; ++row)
      ratios[row] = std::exp(coding.number.deviation * (truth.values[row] - outputs[row][0]));
    std::ranges::sort(ratios, std::greater());
    const double cap = ratios[std::min(divide_up(outputs.rows, 100), outputs.rows - 1)];
    double factor = 0;
    for (const double ratio : ratios) factor += std::min(ratio, cap) / static_cast<double>(outputs.rows);
    return {.offsets = {static_cast<float>(std::log(factor) / coding.number.deviation)}};
  }
  // So few numbers need no more rows than this.
  constexpr Index kMaxRows = 10'000;
  std::vector<NodeId> rows = sequence(std::min(outputs.rows, kMaxRows));
  for (NodeId& row : rows) row = static_cast<NodeId>(row * outputs.rows / std::ssize(rows));
  const Matrix sample = select_rows(outputs, rows);
  const SparseMatrix sample_truth = select_rows(truth, rows);
  fit_sharpness(calibration, coding, sample.view(), sample_truth);
  if (!with_offsets) return calibration;
  Calibration shifted = calibration;
  fit_offsets(shifted, coding, sample.view(), sample_truth);
  fit_sharpness(shifted, coding, sample.view(), sample_truth);
  const auto merit = [&](const Calibration& candidate) {
    return validate(coding, to_predictions(coding, sample.view(), candidate).view(), sample_truth);
  };
  return merit(shifted).is_better_than(merit(calibration)) ? shifted : calibration;
}

}  // namespace hiergraph
