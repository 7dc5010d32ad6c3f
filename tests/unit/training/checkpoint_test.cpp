#include "training/checkpoint.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include "support/devices.h"
#include "support/thread_ranks.h"

namespace hiergraph::test {
namespace {

namespace fs = std::filesystem;

void on_two_ranks(const fs::path& folder, const std::function<void(ProgressSaver&, int)>& body) {
  ThreadRanks::run(2, [&](const std::shared_ptr<Ranks>& ranks) {
    Config config;
    config.checkpoint = folder.string();
    config.ranks = ranks;
    Reporter quiet;
    Checkpoint checkpoint(config, {}, quiet);
    ProgressSaver saver({&checkpoint, "slot"}, config);
    body(saver, ranks->own());
  });
}

void save_epoch(const fs::path& folder, int epoch) {
  on_two_ranks(folder, [&](ProgressSaver& saver, int rank) {
    Progress progress;
    progress.best.history.resize(epoch);
    (progress.weights["rows"] = Matrix(1 + rank, 3))[rank][2] = static_cast<float>(epoch);
    saver.save(progress);
  });
}

TEST(Checkpoint, RanksResumeTheirOwnStateOfTheLatestEpochThatAllHave) {
  const fs::path root = testing::TempDir() + "hiergraph-checkpoint-" + std::to_string(getpid());
  const auto expect_epoch = [&](int epoch) {
    on_two_ranks(root / "used", [&](ProgressSaver& saver, int rank) {
      const Progress progress = saver.load().value_or(Progress());
      ASSERT_EQ(std::ssize(progress.best.history), epoch);
      ASSERT_EQ(progress.weights.at("rows").rows(), 1 + rank);
      EXPECT_EQ(progress.weights.at("rows")[rank][2], epoch);
    });
  };
  // As if the job was killed while it saved epoch 9.
  const auto add_later = [&](const char* rank) {
    fs::copy(root / "later" / rank / "slot.9.progress", root / "used" / rank);
  };
  save_epoch(root / "used", 4);
  save_epoch(root / "later", 9);
  add_later("rank-0");
  expect_epoch(4);

  add_later("rank-0");
  add_later("rank-1");
  fs::resize_file(root / "used/rank-1/slot.9.progress", 50);
  expect_epoch(4);

  add_later("rank-0");
  add_later("rank-1");
  expect_epoch(9);
  fs::remove_all(root);
}

TEST(Checkpoint, TheStepCounterGoesToADeviceAndBack) {
  nn::Workspace workspace(simulated_gpu());
  workspace.set_steps(7);
  nn::Tape tape(workspace);
  tape.record([](nn::Operands& o) { return kernels::CountStep{o.step_counter()}; });
  tape.plan_and_run();
  EXPECT_EQ(workspace.fetch_steps(), 8U);
}

}  // namespace
}  // namespace hiergraph::test
