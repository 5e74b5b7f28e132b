#include "paddle/fluid/platform/gpu/emulator/stream.h"

#include <atomic>

#include "paddle/fluid/platform/enforce.h"

namespace scull::gpu::emulator {
namespace {

enum class State { kIdle, kCapturing, kBroken };

thread_local State state = State::kIdle;
std::atomic<int64_t> device_waits = 0;

}  // namespace

Graph Stream::Capture(FunctionRef<void()> work) {
  RefuseDuringCapture("begin a capture");
  struct End {
    ~End() { state = State::kIdle, graph = nullptr; }
    Graph*& graph;
  };
  Graph graph;
  const End end = {graph_};
  const int64_t waits = device_waits;
  state = State::kCapturing;
  graph_ = &graph;
  work();
  if (state == State::kBroken || device_waits != waits) {
    Fail(ErrorCode::kUnavailable, "emulator: a call that is not allowed has broken the capture");
  }
  return graph;
}

void RefuseDuringCapture(const char* action) {
  if (state == State::kIdle) return;
  state = State::kBroken;
  Fail(ErrorCode::kUnavailable, "emulator: cannot {} during a capture", action);
}

void BreakCaptures() noexcept { ++device_waits; }

}  // namespace scull::gpu::emulator
