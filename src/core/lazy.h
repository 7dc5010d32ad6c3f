#pragma once

#include <memory>
#include <mutex>

namespace hiergraph {

// A value that the first thread to need it computes, while the others wait.
template <class T>
class Lazy {
 public:
  // If `make` throws, the next call tries again.
  template <class Make>
  const T& get(const Make& make) const {
    const std::scoped_lock lock(mutex_);
    if (!value_) value_.reset(new T(make()));  // NOLINT(modernize-make-unique): T need not be movable
    return *value_;
  }

 private:
  mutable std::mutex mutex_;
  mutable std::unique_ptr<T> value_;
};

}  // namespace hiergraph
