// Public: lets a caller stop a long run.
//
//   const auto check = [&] { if (cancelled) throw Cancelled(); };
//   const scull::Interruption interruption(check);
//   model.Run(inputs);
#pragma once

#include <utility>

#include "paddle/fluid/platform/function_ref.h"

namespace scull {

// While one lives, each run on this thread calls `check` before each operator, also within loops.
// What that throws ends the run, and leaves the model or the trainer as it was. `check` must
// outlive this.
class Interruption {
 public:
  explicit Interruption(FunctionRef<void()> check)
      : check_(check), outer_(std::exchange(innermost_, this)) {}
  Interruption(const Interruption&) = delete;
  Interruption& operator=(const Interruption&) = delete;
  ~Interruption() { innermost_ = outer_; }

  // Internal.
  static void Check() {
    if (innermost_ != nullptr) innermost_->check_();
  }

 private:
  static inline thread_local const Interruption* innermost_ = nullptr;

  FunctionRef<void()> check_;
  const Interruption* outer_;
};

}  // namespace scull
