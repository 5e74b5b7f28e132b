#include "paddle/fluid/operators/math/pooling.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

using math::ImageLayout;
using math::WindowReduction;

// Shapes are the input's, and then the side of a window of stride 2, or 0 for a global one.
math::PoolOptions Options(WindowReduction reduction, ImageLayout layout, int64_t kernel) {
  const int64_t padding = (kernel - 1) / 2;
  return {.reduction = reduction,
          .windows = kernel > 0 ? math::PoolWindows::kSliding : math::PoolWindows::kGlobal,
          .kernel = {kernel, kernel},
          .stride = {2, 2},
          .padding_before = {padding, padding},
          .padding_after = {padding, padding},
          .layout = layout};
}

template <WindowReduction kReduction, ImageLayout kLayout>
void Pool(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape.Slice(0, 4));
  Tensor out;
  const math::PoolFunctor<Context> pool(Options(kReduction, kLayout, shape[4]));
  pool(context(), x, &out);
  Measure(state, {.bytes = x.bytes() + out.bytes()}, [&] { pool(context(), x, &out); });
}

template <WindowReduction kReduction>
void PoolGrad(State& state, const Shape& shape) {
  const Tensor x = RandomTensor(shape.Slice(0, 4));
  const math::PoolOptions options = Options(kReduction, ImageLayout::kNchw, shape[4]);
  Tensor dout;
  Tensor dx;
  math::PoolFunctor<Context>{options}(context(), x, &dout);
  const math::PoolGradFunctor<Context> pool_grad(options);
  Measure(state, {.bytes = x.bytes() + dout.bytes()},
          [&] { pool_grad(context(), x, nullptr, dout, &dx); });
}

const Benchmark kMax("max_pool_nchw", Pool<WindowReduction::kMax, ImageLayout::kNchw>,
                     {{1, 64, 112, 112, 3}, {8, 256, 28, 28, 2}});
const Benchmark kMaxLast("max_pool_nhwc", Pool<WindowReduction::kMax, ImageLayout::kNhwc>,
                         {{1, 112, 112, 64, 3}, {1, 320, 320, 8, 3}, {1, 160, 160, 24, 2}});
const Benchmark kMean("avg_pool_nchw", Pool<WindowReduction::kAverage, ImageLayout::kNchw>,
                      {{1, 480, 28, 28, 0}, {1, 64, 112, 112, 2}});
const Benchmark kMeanLast(
    "avg_pool_nhwc", Pool<WindowReduction::kAverage, ImageLayout::kNhwc>,
    {{1, 28, 28, 480, 0}, {1, 320, 320, 8, 0}, {1, 160, 160, 24, 0}, {1, 320, 320, 8, 2}});
const Benchmark kMaxGrad("max_pool_grad", PoolGrad<WindowReduction::kMax>, {{1, 64, 112, 112, 3}});
const Benchmark kMeanGrad("avg_pool_grad", PoolGrad<WindowReduction::kAverage>,
                          {{1, 64, 112, 112, 2}, {1, 480, 28, 28, 0}});

}  // namespace
}  // namespace scull::bench
