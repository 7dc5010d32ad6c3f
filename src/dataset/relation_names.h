#pragma once

#include <string>

#include "dataset/dataset.h"

namespace hiergraph {

// Returns the quoted names of the first relations of `data`, for an error message.
std::string format_relation_names(const Dataset& data);

}  // namespace hiergraph
