#include "autograd/memory_plan.h"
#include "autograd/ops.h"
#include "kernels/reference/reference.h"
#include "support/properties.h"
#include "support/support.h"

namespace hiergraph::test {
namespace {

RC_GTEST_PROP(MemoryPlan, BlocksInUseTogetherNeverOverlap,
              (const std::vector<std::array<std::uint8_t, 3>>& drawn)) {
  std::vector<nn::Lifetime> blocks;
  blocks.reserve(drawn.size());
  for (const auto& [size, first, length] : drawn)
    blocks.push_back({size + 1, first % 32, first % 32 + length % 8});
  const nn::MemoryPlan plan = nn::plan_memory(blocks);
  for (std::size_t a = 0; a < blocks.size(); ++a) {
    RC_ASSERT(plan.offsets[a] + blocks[a].size <= plan.size);
    for (std::size_t b = 0; b < a; ++b) {
      const bool together = blocks[a].first <= blocks[b].last && blocks[b].first <= blocks[a].last;
      const bool apart = plan.offsets[a] + blocks[a].size <= plan.offsets[b] ||
                         plan.offsets[b] + blocks[b].size <= plan.offsets[a];
      RC_ASSERT(apart || !together);
    }
  }
}

TEST(MemoryPlan, AChainNeedsTwoBlocks) {
  EXPECT_EQ(nn::plan_memory({{8, 0, 1}, {8, 1, 2}, {8, 2, 3}, {8, 3, 4}}).size, 16);
}

int launches = 0;

void counting_backend(const kernels::Kernel& kernel) {
  ++launches;
  kernels::run_reference(kernel);
}

TEST(Tape, RunsConstantStepsOnceAndKeepsTheirResults) {
  const Matrix ones = to_dense(selection(std::vector{0}, 1));
  Matrix total(1, 1);
  nn::Tape tape(std::make_unique<kernels::HostDevice>(counting_backend));
  const nn::Var six = nn::scale(tape, nn::scale(tape, tape.constant(ones.view()), 2), 3),
                sum = tape.external(total);
  nn::copy(tape, nn::scale(tape, nn::scale(tape, six, 1, {.add = sum}), 1, {.relu = true}), sum);
  launches = 0;
  tape.plan();
  EXPECT_EQ(launches, 2);
  const nn::Section all = tape.end_section();
  for (int i = 0; i < 3; ++i) tape.run(all);
  EXPECT_EQ(launches, 2 + 3 * 3);
  EXPECT_EQ(total[0][0], 18);
}

TEST(Parameters, RefuseWeightsOfTheWrongShapeAtPrediction) {
  const nn::Weights weights{{"w", Matrix(2, 3)}};
  nn::Tape tape;
  nn::Parameters parameters(tape, weights);
  EXPECT_THAT([&] { parameters.get("w", 3, 3); }, refuses_with("damaged"));
}

}  // namespace
}  // namespace hiergraph::test
