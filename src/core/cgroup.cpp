#include "core/cgroup.h"

#include <algorithm>
#include <cmath>
#include <fstream>
#include <string>
#include <vector>

#include "core/text.h"
#include "hiergraph/ranks.h"

namespace hiergraph {
namespace {

namespace fs = std::filesystem;

// Returns the directories of this process's cgroup and of its ancestors, in the version 2 hierarchy and in
// the version 1 hierarchy of `controller`. They need not exist: a container mounts its own cgroup as the
// root.
std::vector<fs::path> list_cgroup_directories(const fs::path& root, std::string_view controller) {
  std::vector<fs::path> directories;
  std::ifstream file(root / "proc/self/cgroup");
  // Each line is "id:controllers:path", with no controllers in version 2.
  for (std::string line; std::getline(file, line);) {
    const std::size_t first_colon = line.find(':'), second_colon = line.find(':', first_colon + 1);
    if (second_colon == std::string::npos) continue;
    const std::string controllers = line.substr(first_colon + 1, second_colon - first_colon - 1);
    if (!controllers.empty() && !std::ranges::contains(split(controllers, ','), controller)) continue;
    // A hierarchy with several controllers is mounted as "cpu,cpuacct", usually with a symlink for each.
    fs::path directory = root / "sys/fs/cgroup" / controllers;
    if (std::error_code error; !fs::exists(directory, error)) directory.replace_filename(controller);
    for (const fs::path& name : fs::path(line.substr(second_colon + 1)))
      directories.push_back(directory /= name.relative_path());
  }
  return directories;
}

// Returns infinity for a missing file, "max" and -1.
double read_limit(std::istream& file) {
  double value = 0;
  return file >> value && value >= 0 ? value : INFINITY;
}

double read_quota_ratio(std::istream& quota_file, std::istream& period_file) {
  const double quota = read_limit(quota_file), period = read_limit(period_file);
  return std::isfinite(period) && period > 0 ? quota / period : INFINITY;
}

}  // namespace

double cgroup_memory_limit(const fs::path& root) {
  double limit = INFINITY;
  for (const fs::path& directory : list_cgroup_directories(root, "memory")) {
    std::ifstream version_2(directory / "memory.max"), version_1(directory / "memory.limit_in_bytes");
    limit = std::min({limit, read_limit(version_2), read_limit(version_1)});
  }
  return limit;
}

double cgroup_cpu_limit(const fs::path& root) {
  double limit = INFINITY;
  for (const fs::path& directory : list_cgroup_directories(root, "cpu")) {
    std::ifstream version_2(directory / "cpu.max");  // "quota period"
    std::ifstream quota(directory / "cpu.cfs_quota_us"), period(directory / "cpu.cfs_period_us");
    limit = std::min({limit, read_quota_ratio(version_2, version_2), read_quota_ratio(quota, period)});
  }
  return limit;
}

int limit_to_cpu_quota(int thread_count, int process_count) {
  const double quota = std::ceil(cgroup_cpu_limit("/") / process_count);
  return std::max(1, static_cast<int>(std::min<double>(thread_count, quota)));
}

}  // namespace hiergraph
