// The harness of the functor benchmarks. One file serves the CPU and the GPU:
//
//   void Softmax(State& state, const Shape& shape) {
//     const Tensor x = RandomTensor(shape);
//     Tensor y;
//     const math::SoftmaxFunctor<Context> softmax;
//     Measure(state, {.bytes = 2 * x.bytes()}, [&] { softmax(context(), x, &y); });
//   }
//
//   const Benchmark kSoftmax("softmax", Softmax, {{4096, 128}, {64, 32000}});
//
// That reports softmax/4096x128 and softmax/64x32000. All the GPU benchmarks link into one program,
// so a file keeps its names in an anonymous namespace.
#pragma once

#include <initializer_list>
#include <string_view>

#include "benchmarks/harness/data.h"
#include "paddle/fluid/platform/cpu_context.h"

#ifdef SCULL_BENCH_GPU
#include "paddle/fluid/platform/gpu/gpu_context.h"
#endif

namespace benchmark {
class State;
}

namespace scull::bench {

using State = ::benchmark::State;

#ifdef SCULL_BENCH_GPU
using Context = GpuContext;
#else
using Context = CpuContext;
#endif

// The device under test.
const Context& context();

// Registers `body` once for each shape. A shape is whatever sizes the body needs: MxKxN, say.
class Benchmark {
 public:
  using Body = void (*)(State& state, const Shape& shape);

  Benchmark(std::string_view name, Body body, std::initializer_list<Shape> shapes);
};

// What one call must do at the least. Either may be left out.
struct Work {
  int64_t flops = 0;  // a multiply-add is two
  int64_t bytes = 0;  // read plus written
};

// Warms `call` up and times it by the wall clock. Reports GFLOP/s, GB/s, and as %peak how near it
// comes to the tighter of the limits in machine_peak.h. Data that stays in a cache can pass 100.
void Measure(State& state, Work work, FunctionRef<void()> call);

// For main(): opens the device and runs what the flags select. False if none ran, or one threw.
bool RunBenchmarks(const CpuOptions& options);

}  // namespace scull::bench
