#include "models/trees/score_blend.h"

#include <numeric>

#include "autograd/eager.h"
#include "autograd/lbfgs.h"
#include "core/parallel.h"
#include "models/trees/tree_loss.h"

namespace hiergraph {
namespace {

// The margins of one row at a time, and the gradient of their loss.
class RowBlender {
 public:
  explicit RowBlender(const TreeLayout& layout) : layout_(layout), mean_scores_(layout.output_count) {}

  void compute_margins(const float* blend, const float* features, float* margins) {
    const Index block_count = layout_.score_block_count, count = layout_.output_count;
    std::copy_n(blend + block_count, count, margins);
    std::ranges::fill(mean_scores_, 0);
    for (Index block = 0; block < block_count; ++block) {
      add_scaled(blend[block], features + block * count, margins);
      add_scaled(1 / static_cast<float>(block_count), features + block * count, mean_scores_.data());
    }
    for (Index c = 0; c < count; ++c)
      add_scaled(mean_scores_[c], blend + block_count + (1 + c) * count, margins);
  }

  // `features` must be those of the last call of `compute_margins`.
  void add_gradient(const float* features, const float* errors, float* gradient) const {
    const Index block_count = layout_.score_block_count, count = layout_.output_count;
    for (Index block = 0; block < block_count; ++block)
      gradient[block] += std::inner_product(errors, errors + count, features + block * count, 0.0F);
    add_scaled(1, errors, gradient + block_count);
    for (Index c = 0; c < count; ++c)
      add_scaled(mean_scores_[c], errors, gradient + block_count + (1 + c) * count);
  }

 private:
  void add_scaled(float factor, const float* values, float* __restrict sums) const {
    for (Index c = 0; c < layout_.output_count; ++c) sums[c] += factor * values[c];
  }

  const TreeLayout& layout_;
  std::vector<float> mean_scores_;
};

// Returns the prior standard deviation of each parameter.
std::vector<float> compute_prior_stddevs(std::span<const float> variances, const TreeLayout& layout) {
  constexpr float kBlockPrecision = 3;  // for a block of variance 1
  std::vector<float> stddevs(count_blend_parameters(layout), 1);
  std::vector<float> totals(layout.score_block_count);
  for (Index block = 0; block < layout.score_block_count; ++block) {
    totals[block] = std::ranges::fold_left(
        variances.subspan(layout.get_score_column(block, 0), layout.output_count), 1e-4F, std::plus());
  }
  // A block that hardly varies must not get a large weight, since it may vary more on other nodes.
  const float min_total = std::ranges::max(totals) / 4;
  for (Index block = 0; block < layout.score_block_count; ++block) {
    stddevs[block] = std::sqrt(static_cast<float>(layout.output_count) /
                               (kBlockPrecision * std::max(totals[block], min_total)));
  }
  return stddevs;
}

}  // namespace

Index count_blend_parameters(const TreeLayout& layout) {
  return layout.score_block_count + layout.output_count * (1 + layout.output_count);
}

Matrix fit_score_blend(const BoostingRows& training, const TreeLayout& layout, kernels::LossKind loss,
                       float shrinkage) {
  constexpr Index kMaxBlendTargets = 1 << 17;
  const std::vector<NodeId> rows = sample_at_most(
      sequence(training.features.rows()), kMaxBlendTargets / layout.output_count, Random(0, "blend rows"));
  const Matrix moments = nn::moments_of(training.features);
  const std::vector<float> stddevs = compute_prior_stddevs(moments.row(1), layout);
  Matrix blend(1, std::ssize(stddevs));
  RowBlender blender(layout);
  // The solver's variables are the parameters in units of `stddevs`.
  std::vector<float> solution(stddevs.size()), margins(layout.output_count), errors(layout.output_count);
  minimize(
      [&](std::span<const float> x, std::span<float> gradient) {
        std::ranges::transform(x, stddevs, blend[0], std::multiplies());
        std::ranges::fill(gradient, 0);
        double total = std::inner_product(x.begin(), x.end(), x.begin(), 0.0) / 2;
        for (const NodeId row : rows) {
          blender.compute_margins(blend[0], training.features[row], margins.data());
          total += compute_row_loss(loss, margins, training.targets[row], errors.data());
          std::ranges::transform(errors, training.targets.row(row), errors.begin(), std::minus());
          blender.add_gradient(training.features[row], errors.data(), gradient.data());
        }
        for (Index i = 0; i < std::ssize(x); ++i)
          gradient[i] = (gradient[i] * stddevs[i] + x[i]) / static_cast<float>(rows.size());
        return total / static_cast<double>(rows.size());
      },
      solution);

  std::ranges::transform(solution, stddevs, blend[0], std::multiplies());
  blender.compute_margins(blend[0], moments[0], margins.data());
  for (float& parameter : blend.row(0)) parameter *= 1 - shrinkage;
  for (Index c = 0; c < layout.output_count; ++c)
    blend[0][layout.score_block_count + c] += shrinkage * margins[c];
  return blend;
}

Matrix apply_score_blend(const Matrix& blend, const Matrix& features, const TreeLayout& layout) {
  Matrix margins(features.rows(), layout.output_count);
  parallel_ranges(features.rows(), 1024, [&](Index begin, Index end) {
    RowBlender blender(layout);
    for (Index row = begin; row < end; ++row) blender.compute_margins(blend[0], features[row], margins[row]);
  });
  return margins;
}

}  // namespace hiergraph
