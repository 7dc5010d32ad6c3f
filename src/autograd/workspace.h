#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include "core/matrix.h"
#include "kernels/device.h"

namespace hiergraph::nn {

// A device, and the memory that its tapes use. When each step of training is recorded anew, one tape leaves
// it to the next. Where kernels use the host's memory, nothing is copied.
class Workspace {
 public:
  explicit Workspace(std::unique_ptr<kernels::Device> device = std::make_unique<kernels::HostDevice>())
      : device_(std::move(device)), memory_(device_->own_memory()) {}

  kernels::Device& device() { return *device_; }

  // Starts a tape's use, and gives the memory for its planned matrices.
  float* start_plan(Index floats);

  // Where kernels find host memory that does not change. The copy lasts as long as `owner` or, without one,
  // until the next plan.
  const void* constant(const void* data, std::size_t bytes, const std::shared_ptr<const void>& owner);

  // Where kernels find a matrix that may change. It is copied the first time, and then only by `send` and
  // `fetch`; it must outlive the workspace's use.
  float* resident(View matrix) { return static_cast<float*>(resident(matrix.data, bytes_of(matrix))); }
  void send(View matrix);
  void fetch(View matrix);
  // Ends that use.
  void forget(View matrix) { residents_.erase({matrix.data, bytes_of(matrix)}); }

  std::uint32_t* step_counter() { return static_cast<std::uint32_t*>(resident(&steps_, sizeof(steps_))); }
  std::uint32_t fetch_steps();
  // Only before the first plan.
  void set_steps(std::uint32_t steps) { steps_ = steps; }

 private:
  using Key = std::pair<const void*, std::size_t>;
  struct Constant {
    std::shared_ptr<void> copy;
    std::weak_ptr<const void> owner;
  };

  static std::size_t bytes_of(View matrix) { return matrix.size() * sizeof(float); }
  void* resident(void* data, std::size_t bytes);
  std::shared_ptr<void> upload(const void* data, std::size_t bytes);

  std::unique_ptr<kernels::Device> device_;
  kernels::DeviceMemory* memory_;
  Index capacity_ = 0;
  std::shared_ptr<void> arena_;
  std::map<Key, Constant> constants_;
  std::map<Key, std::shared_ptr<void>> residents_;
  std::uint32_t steps_ = 0;
};

}  // namespace hiergraph::nn
