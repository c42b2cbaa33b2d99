// A result that an immutable object remembers, safely among threads.
#pragma once

#include <memory>
#include <mutex>
#include <utility>

namespace shadecast {

// Callers compute without holding the lock. Two may then do the same work, but none can wait on a thread that
// is itself waiting for the GIL.
template <class T>
class Cached {
 public:
  std::shared_ptr<const T> get() const {
    const std::scoped_lock lock(mutex_);
    return value_;
  }

  void set(std::shared_ptr<const T> value) const {
    const std::scoped_lock lock(mutex_);
    std::swap(value_, value);
  }

 private:
  mutable std::mutex mutex_;
  mutable std::shared_ptr<const T> value_;
};

}  // namespace shadecast
