#include "paddle/fluid/platform/gpu/emulator/fiber.h"

namespace scull::gpu::emulator {

namespace context = boost::context::detail;

Fiber::Fiber(void (*entry)(void*), void* argument, int number)
    : entry_(entry), argument_(argument), stack_(std::make_unique<GuardedPages>(256 << 10)) {
  // Stacks that all began at a page's end would compete for a few cache sets.
  const size_t stagger = number * 5 % 64 * 64;
  stack_bottom_ = stack_->begin();
  stack_bytes_ = stack_->size();
  context_ = context::make_fcontext(stack_->end() - stagger, stack_bytes_ - stagger, Start);
#if SCULL_GPU_TSAN
  sanitizer_state_ = __tsan_create_fiber(0);
#endif
}

Fiber::~Fiber() {
#if SCULL_GPU_TSAN
  if (entry_ != nullptr) __tsan_destroy_fiber(sanitizer_state_);
#endif
}

void Fiber::SwitchTo(Fiber& next) {
  Switch message{this, &next};
#if SCULL_GPU_ASAN
  __sanitizer_start_switch_fiber(&sanitizer_state_, next.stack_bottom_, next.stack_bytes_);
#elif SCULL_GPU_TSAN
  sanitizer_state_ = __tsan_get_current_fiber();
  __tsan_switch_to_fiber(next.sanitizer_state_, __tsan_switch_to_fiber_no_sync);
#endif
  Arrive(context::jump_fcontext(next.context_, &message));
}

void Fiber::Start(context::transfer_t transfer) {
  Fiber& self = Arrive(transfer);
  self.entry_(self.argument_);
}

Fiber& Fiber::Arrive(context::transfer_t transfer) {
  const auto [from, to] = *static_cast<Switch*>(transfer.data);
  from->context_ = transfer.fctx;
#if SCULL_GPU_ASAN
  __sanitizer_finish_switch_fiber(to->sanitizer_state_, &from->stack_bottom_, &from->stack_bytes_);
#endif
  return *to;
}

}  // namespace scull::gpu::emulator
