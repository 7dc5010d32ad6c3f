#include "core/memory_budget.h"

#include <algorithm>
#include <cmath>

#include "core/error.h"
#include "core/memory.h"
#include "core/ranks.h"

namespace hiergraph {
namespace {

// Rounded up, as --memory reads it.
std::string in_units(double bytes) {
  constexpr double kMega = 1 << 20, kGiga = 1 << 30;
  return bytes < kGiga ? fmt::format("{:.0f}M", std::ceil(bytes / kMega))
                       : fmt::format("{:.1f}G", std::ceil(10 * bytes / kGiga - 1e-6) / 10);
}

}  // namespace

double available_bytes(const ResourceConfig& config) {
  return config.memory.given() ? std::min(parse_memory_size(*config.memory), memory_limit())
                               : memory_limit(ranks_of(config).on_this_machine());
}

void check_memory(std::string_view job, double needed, const ResourceConfig& config,
                  std::string_view remedy) {
  const double available = available_bytes(config);
  if (needed <= available) return;
  const bool by_option = config.memory.given() && parse_memory_size(*config.memory) == available;
  refuse("{} needs about {} of memory{}, and {} {}; {}", job, in_units(needed),
         ranks_of(config).count() > 1 ? " for each rank" : "",
         by_option ? "--memory allows" : "there is only", in_units(available), remedy);
}

}  // namespace hiergraph
