#include "core/memory.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <memory>

#include "core/cgroup.h"

namespace hiergraph {

void prefer_huge_pages([[maybe_unused]] void* data, [[maybe_unused]] std::size_t bytes) {
#ifdef MADV_HUGEPAGE
  constexpr std::size_t kHugePage = std::size_t{2} << 20;
  if (std::align(kHugePage, kHugePage, data, bytes) != nullptr)
    madvise(data, bytes / kHugePage * kHugePage, MADV_HUGEPAGE);
#endif
}

double memory_limit(int sharers) {
  double limit = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
  limit = std::min(limit, cgroup_memory_limit("/")) / sharers;
  if (rlimit own{}; getrlimit(RLIMIT_AS, &own) == 0)
    limit = std::min(limit, static_cast<double>(own.rlim_cur));
  return limit;
}

}  // namespace hiergraph
