#include "autograd/workspace.h"

#include <algorithm>

namespace hiergraph::nn {

float* Workspace::start_plan(Index floats) {
  std::erase_if(constants_, [](const auto& entry) { return entry.second.owner.expired(); });
  if (capacity_ <= floats) {
    const Index wanted = capacity_ == 0 ? floats + 1 : floats * 5 / 4;  // batches differ a little
    arena_.reset();
    if (memory_ != nullptr) {
      arena_ = memory_->allocate(wanted * sizeof(float));
    } else {
      const auto matrix = std::make_shared<Matrix>(1, wanted);
      arena_ = {matrix, (*matrix)[0]};
    }
    capacity_ = wanted;
  }
  return static_cast<float*>(arena_.get());
}

// An empty array gets an address too, since a null one stands for an absent operand.
std::shared_ptr<void> Workspace::upload(const void* data, std::size_t bytes) {
  std::shared_ptr<void> copy = memory_->allocate(std::max<std::size_t>(bytes, 1));
  if (bytes > 0) memory_->upload(copy.get(), data, bytes);
  return copy;
}

const void* Workspace::constant(const void* data, std::size_t bytes,
                                const std::shared_ptr<const void>& owner) {
  if (memory_ == nullptr) return data;
  Constant& known = constants_[{data, bytes}];
  if (!known.copy) known = {upload(data, bytes), owner};
  return known.copy.get();
}

void* Workspace::resident(void* data, std::size_t bytes) {
  if (memory_ == nullptr) return data;
  std::shared_ptr<void>& copy = residents_[{data, bytes}];
  if (!copy) copy = upload(data, bytes);
  return copy.get();
}

void Workspace::send(View matrix) {
  if (memory_ != nullptr) memory_->upload(resident(matrix), matrix.data, bytes_of(matrix));
}

void Workspace::fetch(View matrix) {
  const auto found = residents_.find({matrix.data, bytes_of(matrix)});
  if (found != residents_.end()) memory_->download(matrix.data, found->second.get(), bytes_of(matrix));
}

std::uint32_t Workspace::fetch_steps() {
  if (memory_ != nullptr) memory_->download(&steps_, step_counter(), sizeof(steps_));
  return steps_;
}

}  // namespace hiergraph::nn
