#include "autograd/devices.h"

#include <set>

#include "autograd/ops.h"
#include "support/support.h"

namespace hiergraph::test {
namespace {

TEST(SelfCheck, PassesAndUsesEveryKernel) {
  std::set<std::size_t> seen;
  nn::check_against_cpu(simulated_gpu([&](const kernels::Kernel& kernel) { seen.insert(kernel.index()); }));
  EXPECT_EQ(seen.size(), std::variant_size_v<kernels::Kernel>);
}

TEST(SelfCheck, RefusesADeviceThatIsOnePercentOff) {
  const auto spoil = [](kernels::Kernel& kernel) {
    if (auto* backward = std::get_if<kernels::NormalizeBackward>(&kernel)) backward->length *= 1.01F;
  };
  EXPECT_THAT([&] { nn::check_against_cpu(simulated_gpu(spoil)); }, refuses_with("failed its self-check"));
}

TEST(Workspace, KeepsAConstantWhileItsOwnerLives) {
  nn::Workspace workspace(simulated_gpu());
  const auto copied_by_a_new_tape = [&](const auto& constant) {
    nn::Tape tape(workspace);
    return nn::evaluate(tape, tape.constant(constant))[0][0];
  };
  const auto owned = std::make_shared<Matrix>(to_matrix({{1}}));
  Matrix borrowed = *owned;
  for (const float value : {1.0F, 2.0F}) {
    (*owned)[0][0] = borrowed[0][0] = value;
    EXPECT_EQ(copied_by_a_new_tape(owned), 1);
    EXPECT_EQ(copied_by_a_new_tape(borrowed.view()), value);
  }
}

TEST(Workspace, SendsExternalMatricesEachRunAndKeepsResidentOnes) {
  Matrix input(1, 1), sum(1, 1);
  nn::Tape tape(simulated_gpu());
  const nn::Var kept = tape.resident(sum);
  nn::copy(tape, nn::scale(tape, tape.external(input), 1, {.add = kept}), kept);
  const nn::Section add = tape.end_section();
  tape.plan();
  for (const float value : {1.0F, 2.0F, 4.0F}) {
    input[0][0] = value;
    tape.run(add);
  }
  EXPECT_EQ(sum[0][0], 0);
  tape.workspace().fetch(sum.view());
  EXPECT_EQ(sum[0][0], 7);
}

}  // namespace
}  // namespace hiergraph::test
