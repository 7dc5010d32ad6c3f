#pragma once

#include <string_view>

#include "core/config.h"

namespace hiergraph {

// The bytes that this process may use: --memory, or else its share of the machine's or the container's.
double available_bytes(const ResourceConfig& config);

// Refuses a job that needs more than that, with both figures.
void check_memory(std::string_view job, double needed, const ResourceConfig& config, std::string_view remedy);

}  // namespace hiergraph
