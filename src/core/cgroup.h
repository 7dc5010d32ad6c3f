#pragma once

#include <filesystem>

// Limits that containers, Slurm and systemd set through control groups, in version 1 or 2. Each function
// returns the minimum over this process's cgroup and its ancestors, or infinity if none has a limit. `root`
// is the directory that contains proc/ and sys/.
namespace hiergraph {

// In bytes.
double cgroup_memory_limit(const std::filesystem::path& root);

// In CPUs: the quota divided by its period.
double cgroup_cpu_limit(const std::filesystem::path& root);

}  // namespace hiergraph
