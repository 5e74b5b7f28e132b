// Internal.
#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace scull {

// Lends each concurrent caller an object of its own, the most recently returned one first.
template <typename T>
class ObjectPool {
 public:
  struct GiveBack {
    void operator()(T* object) const noexcept {
      const std::lock_guard lock(pool->mutex_);
      pool->idle_.emplace_back(object);
    }
    ObjectPool* pool;
  };
  using Loan = std::unique_ptr<T, GiveBack>;

  // `make` returns a std::unique_ptr<T>, and is called when none is idle.
  template <typename Make>
  Loan Borrow(const Make& make) {
    std::unique_lock lock(mutex_);
    if (!idle_.empty()) {
      Loan loan(idle_.back().release(), GiveBack{this});
      idle_.pop_back();
      return loan;
    }
    idle_.reserve(++made_);  // so that giving back cannot fail
    lock.unlock();
    return Loan(make().release(), GiveBack{this});
  }

 private:
  std::mutex mutex_;
  std::vector<std::unique_ptr<T>> idle_;
  size_t made_ = 0;
};

}  // namespace scull
