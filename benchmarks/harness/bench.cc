#include "benchmarks/harness/bench.h"

#include <benchmark/benchmark.h>

#include <algorithm>
#include <string>
#include <type_traits>

#include "paddle/fluid/platform/device_context_manager.h"
#include "tools/machine_peak/machine_peak.h"
#include "tools/machine_peak/stopwatch.h"

namespace scull::bench {
namespace {

constexpr Place kPlace = std::is_same_v<Context, CpuContext> ? Place::Cpu() : Place::Gpu();

// The state of RunBenchmarks.
const Context* current_context = nullptr;
MachinePeak peak;
bool failed = false;

std::string NameOf(std::string_view name, const Shape& shape) {
  std::string text(name);
  for (int axis = 0; axis < shape.rank(); ++axis) {
    text += fmt::format("{}{}", axis == 0 ? '/' : 'x', shape[axis]);
  }
  return text;
}

// A GPU gets a few milliseconds of calls for each wait, so that the wait itself does not count.
int64_t CallsPerWait(double seconds_per_call) {
  return kPlace.is_cpu() ? 1 : static_cast<int64_t>(std::clamp(1e-2 / seconds_per_call, 1.0, 1e3));
}

void Report(State& state, Work work, double seconds) {
  const double flops = static_cast<double>(work.flops) / seconds;
  const double bytes = static_cast<double>(work.bytes) / seconds;
  if (flops > 0) state.counters["GFLOP/s"] = flops / 1e9;
  if (bytes > 0) state.counters["GB/s"] = bytes / 1e9;
  const double share = std::max(bytes / peak.bytes, peak.flops > 0 ? flops / peak.flops : 0);
  if (share > 0) state.counters["%peak"] = 100 * share;
}

}  // namespace

const Context& context() { return *current_context; }

Benchmark::Benchmark(std::string_view name, Body body, std::initializer_list<Shape> shapes) {
  for (const Shape& shape : shapes) {
    const auto run = [=](State& state) {
      try {
        RestartRandomData();
        body(state, shape);
      } catch (const Error& error) {
        state.SkipWithError(error.what());
        failed = true;
      }
    };
    benchmark::RegisterBenchmark(NameOf(name, shape).c_str(), run)->Unit(benchmark::kMicrosecond);
  }
}

void Measure(State& state, Work work, FunctionRef<void()> call) {
  // The first call allocates the outputs, and the second finds the scratch memory at its full size.
  const int64_t batch = CallsPerWait(BestSeconds(context(), /*tries=*/2, call));
  const Stopwatch stopwatch;
  while (state.KeepRunningBatch(batch)) {
    for (int64_t i = 0; i < batch; ++i) call();
    context().Synchronize();
  }
  Report(state, work, stopwatch.seconds() / static_cast<double>(state.iterations()));
}

bool RunBenchmarks(const CpuOptions& options) {
  DeviceContextManager devices(options);
  current_context = &static_cast<const Context&>(devices.Get(kPlace));
  peak = MeasurePeak(context());

  benchmark::AddCustomContext("device", ToString(kPlace));
  benchmark::AddCustomContext("peak GB/s", fmt::format("{:.1f}", peak.bytes / 1e9));
  if (kPlace.is_cpu()) {
    benchmark::AddCustomContext("peak GFLOP/s", fmt::format("{:.1f}", peak.flops / 1e9));
    benchmark::AddCustomContext("threads", std::to_string(devices.cpu().threads()));
    benchmark::AddCustomContext("isa", std::string(ToString(devices.cpu().isa())));
  }
  const size_t count = benchmark::RunSpecifiedBenchmarks();
  current_context = nullptr;
  return count > 0 && !failed;
}

}  // namespace scull::bench
