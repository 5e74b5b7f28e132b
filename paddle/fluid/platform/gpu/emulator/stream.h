// Internal. An emulated stream, and what CUDA allows while one is captured in thread-local mode.
#pragma once

#include <functional>
#include <vector>

#include "paddle/fluid/platform/function_ref.h"
#include "paddle/fluid/platform/gpu/emulator/emulator.h"

namespace scull::gpu::emulator {

// Launches and copies, each with its own copy of its arguments.
using Graph = std::vector<std::function<void()>>;

class Stream {
 public:
  explicit Stream(int device) : device_(device) {}

  int device() const { return device_; }
  const Options& options() const { return options_; }
  bool capturing() const { return graph_ != nullptr; }

  // Does `work` at once, or during a capture only keeps it. It must own all that it reads on the
  // host.
  template <typename Work>
  void Queue(const Work& work) {
    if (!capturing()) return work();
    graph_->emplace_back(work);
  }

  // What `work` queues. Throws kUnavailable if something has broken the capture.
  Graph Capture(FunctionRef<void()> work);

 private:
  const Options options_ = CurrentOptions();
  const int device_;
  Graph* graph_ = nullptr;
};

// If this thread is capturing, breaks its capture and throws kUnavailable.
void RefuseDuringCapture(const char* action);
// Breaks the captures of all threads, as a wait for the whole device does.
void BreakCaptures() noexcept;

}  // namespace scull::gpu::emulator
