#include "api/tasks.h"

#include <algorithm>
#include <array>
#include <ranges>

namespace hiergraph {

constexpr std::array kTasks{&kNodeTask, &kLinkTask, &kEdgeTask, &kEmbeddingTask, &kGraphTask};

const Task& get_task(std::string_view name) {
  return **std::ranges::find(kTasks, name, [](const Task* task) { return task->signature.name; });
}

std::vector<TaskSignature> list_task_signatures() {
  return {std::from_range, std::views::transform(kTasks, &Task::signature)};
}

}  // namespace hiergraph
