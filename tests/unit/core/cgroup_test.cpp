#include "core/cgroup.h"

#include <gtest/gtest.h>
#include <unistd.h>

#include <cmath>
#include <fstream>
#include <map>
#include <string>

namespace hiergraph::test {
namespace {

// Calls `read_limit` on a temporary root directory that contains `files`.
double limit_with(const std::map<std::string, std::string>& files,
                  decltype(cgroup_cpu_limit)* read_limit = cgroup_memory_limit) {
  const std::filesystem::path root = testing::TempDir() + "hiergraph-cgroup-" + std::to_string(getpid());
  for (const auto& [name, text] : files) {
    std::filesystem::create_directories((root / name).parent_path());
    std::ofstream(root / name) << text << '\n';
  }
  const double limit = read_limit(root);
  std::filesystem::remove_all(root);
  return limit;
}

TEST(Memory, AContainerSeesItsOwnGroupAsTheRoot) {
  EXPECT_EQ(limit_with({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/memory.max", "500"}}), 500);
  EXPECT_EQ(limit_with({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/memory.max", "max"}}), INFINITY);
  EXPECT_EQ(limit_with({{"proc/self/cgroup", "5:cpu:/docker/a\n4:memory:/docker/a\n0::/"},
                        {"sys/fs/cgroup/memory/memory.limit_in_bytes", "700"}}),
            700);
}

TEST(Memory, AGroupAboveTheProcessLimitsItToo) {
  EXPECT_EQ(limit_with({{"proc/self/cgroup", "0::/slurm/job/step"},
                        {"sys/fs/cgroup/slurm/job/memory.max", "300"},
                        {"sys/fs/cgroup/slurm/job/step/memory.max", "max"},
                        {"sys/fs/cgroup/slurm/other/memory.max", "100"}}),
            300);
}

TEST(CpuQuota, ReadsVersion2) {
  const auto read_quota = [](const std::string& text) {
    return limit_with({{"proc/self/cgroup", "0::/"}, {"sys/fs/cgroup/cpu.max", text}}, cgroup_cpu_limit);
  };
  EXPECT_EQ(read_quota("150000 100000"), 1.5);
  EXPECT_EQ(read_quota("max 100000"), INFINITY);
  EXPECT_EQ(read_quota(""), INFINITY);
}

TEST(CpuQuota, ReadsVersion1) {
  const auto read_quota = [](const std::string& directory, const std::string& quota) {
    return limit_with({{"proc/self/cgroup", "6:cpuset:/\n5:cpu,cpuacct:/docker/a\n0::/"},
                       {"sys/fs/cgroup/" + directory + "/cpu.cfs_quota_us", quota},
                       {"sys/fs/cgroup/" + directory + "/cpu.cfs_period_us", "50000"}},
                      cgroup_cpu_limit);
  };
  EXPECT_EQ(read_quota("cpu,cpuacct", "200000"), 4);
  EXPECT_EQ(read_quota("cpu", "25000"), 0.5);
  EXPECT_EQ(read_quota("cpu/docker/a", "100000"), 2);
  EXPECT_EQ(read_quota("cpu", "-1"), INFINITY);
}

TEST(CpuQuota, TakesTheMinimumOverAncestors) {
  EXPECT_EQ(limit_with({{"proc/self/cgroup", "0::/pod/container"},
                        {"sys/fs/cgroup/pod/cpu.max", "200000 100000"},
                        {"sys/fs/cgroup/pod/container/cpu.max", "400000 100000"},
                        {"sys/fs/cgroup/pod/other/cpu.max", "100000 100000"}},
                       cgroup_cpu_limit),
            2);
}

}  // namespace
}  // namespace hiergraph::test
