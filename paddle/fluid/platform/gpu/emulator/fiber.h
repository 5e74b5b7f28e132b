// Internal.
#pragma once

#include <boost/context/detail/fcontext.hpp>
#include <memory>

#include "paddle/fluid/platform/gpu/emulator/guarded_pages.h"

namespace scull::gpu::emulator {

// A stack that can be left and resumed. The sanitizers see each as a thread of its own, and a
// switch as no synchronisation.
class Fiber {
 public:
  // Stands for the host thread that first switches away from it.
  Fiber() = default;
  // The first switch to it calls `entry`, which never returns. Fibers that run in turn should
  // differ in `number`.
  Fiber(void (*entry)(void*), void* argument, int number);
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber();

  // Leaves this fiber, which is the running one, and returns when another switches back to it.
  void SwitchTo(Fiber& next);

 private:
  struct Switch {
    Fiber* from;
    Fiber* to;
  };

  static void Start(boost::context::detail::transfer_t transfer);
  static Fiber& Arrive(boost::context::detail::transfer_t transfer);

  boost::context::detail::fcontext_t context_ = nullptr;
  void (*entry_)(void*) = nullptr;
  void* argument_ = nullptr;
  std::unique_ptr<GuardedPages> stack_;
  // For the sanitizers.
  const void* stack_bottom_ = nullptr;
  size_t stack_bytes_ = 0;
  [[maybe_unused]] void* sanitizer_state_ = nullptr;
};

}  // namespace scull::gpu::emulator
