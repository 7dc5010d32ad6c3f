#pragma once

#include <string_view>
#include <vector>

#include "tasks/task.h"

namespace hiergraph {

// `name` must be that of a task.
const Task& get_task(std::string_view name);

std::vector<TaskSignature> list_task_signatures();

}  // namespace hiergraph
