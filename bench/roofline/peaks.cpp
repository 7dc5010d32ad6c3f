#include "roofline/peaks.h"

#include "core/reporter.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "roofline/peaks.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace hiergraph::kernels::cpu::HWY_NAMESPACE {

// Twelve independent chains cover the latency of two multiply-add units. Returns the operations done.
double multiply_add(float* out) {
  constexpr int kChains = 12, kRounds = 10'000'000;
  Tile<kChains> sums;
  sums.set(splat(1), out);
  const Vec a = load(out), b = load(out + kLanes);
  for (int round = 0; round < kRounds; ++round) {
    HWY_UNROLL(12)
    for (Vec& sum : sums.v) sum = hn::MulAdd(a, b, sum);
  }
  sums.store_to(out);
  return 2.0 * kChains * kLanes * kRounds;
}

void copy(const float* from, float* to, Index count) {
  for (Index i = 0; i < count; i += kLanes) store(load(from + i) + splat(1), to + i);
}

}  // namespace hiergraph::kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace hiergraph::kernels::cpu {

HWY_EXPORT(multiply_add);
HWY_EXPORT(copy);

// `work(thread)` returns how much it did.
template <class Work>
double best_rate(Work work) {
  double best = 0;
  for (int attempt = 0; attempt < 8; ++attempt) {
    std::vector<double> done(thread_count());
    const Stopwatch clock;
    parallel_for(thread_count(), [&](Index thread) { done[thread] = work(thread); });
    best = std::max(best, done[0] * thread_count() / clock.seconds());
  }
  return best;
}

double flops() {
  Matrix sums(thread_count(), 256);
  return best_rate([&](Index thread) { return HWY_DYNAMIC_DISPATCH(multiply_add)(sums[thread]); });
}

double bandwidth() {
  const Index count = padded(100'000'000 / thread_count());
  Matrix from(thread_count(), count), to(thread_count(), count);
  std::fill_n(from[0], from.view().size(), 1.0F);
  return best_rate([&](Index thread) {
    HWY_DYNAMIC_DISPATCH(copy)(from[thread], to[thread], count);
    return 2.0 * sizeof(float) * count;
  });
}

}  // namespace hiergraph::kernels::cpu

double hiergraph::bench::peak_flops() { return kernels::cpu::flops(); }
double hiergraph::bench::peak_bandwidth() { return kernels::cpu::bandwidth(); }
#endif
