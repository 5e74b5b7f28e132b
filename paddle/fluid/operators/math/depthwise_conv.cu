// Neighbouring threads take neighbouring elements: along a line of a plane, or along the channels
// where those are last. There a thread takes a pack of N channels if it can.
#include <algorithm>

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/depthwise_conv.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/sliding_windows_gpu.h"

namespace scull::math::detail {
namespace {

using gpu::Accumulator;
using gpu::Pack;

constexpr int kThreads = gpu::kElementwiseThreads;
constexpr int kLinesPerThread = 4;
constexpr int kChannelsPerPack = 4;
constexpr int kTapsPerThread = 9;

// Of a thread, in images of `channels` x `height` x `width`.
struct Position {
  template <int N>
  static __device__ __forceinline__ Position Of(int64_t index, bool channels_last, int channels,
                                                int height, int width) {
    const int across = channels_last ? channels / N : width;
    const int first = Peel(index, across);
    const int second = Peel(index, channels_last ? width : height);
    const int third = Peel(index, channels_last ? height : channels);
    if (channels_last) return {index, first * N, third, second};
    return {index, third, second, first};
  }

  int64_t image;
  int channel;
  int y;
  int x;
};

// Where a channel of an image starts in y, and how far apart its windows are.
__device__ __forceinline__ int64_t OutputStart(const DepthwiseGeometry& g, int64_t image,
                                               int64_t output) {
  return image * g.outputs * g.windows() + output * (g.channels_last ? 1 : g.windows());
}
__device__ __forceinline__ int64_t WindowStep(const DepthwiseGeometry& g) {
  return g.channels_last ? g.outputs : 1;
}

template <typename T, int N>
__device__ __forceinline__ void AddProduct(Pack<Accumulator<T>, N>& sum, const Pack<T, N>& a,
                                           const Pack<T, N>& b) {
#pragma unroll
  for (int i = 0; i < N; ++i) sum[i] += gpu::Widen(a[i]) * gpu::Widen(b[i]);
}

template <typename T, int N>
__device__ __forceinline__ void StoreSum(T* to, const Pack<Accumulator<T>, N>& sum) {
  Pack<T, N> narrow;
#pragma unroll
  for (int i = 0; i < N; ++i) narrow[i] = gpu::Narrow<T>(sum[i]);
  gpu::StorePack(to, narrow);
}

// A thread computes a few windows above each other, and takes the taps in columns of kHeight.
// Above 1, that needs a stride and a dilation of 1 down, and the windows then share their loads.
template <typename T, int N, int kHeight>
__global__ void __launch_bounds__(kThreads, 1)
    ForwardKernel(DepthwiseGeometry g, int64_t items, const T* __restrict__ x,
                  const T* __restrict__ weights, T* __restrict__ y) {
  const auto tiles = static_cast<int>(CeilDiv(g.y.windows, kLinesPerThread));
  for (int64_t index : gpu::GridStride(items)) {
    const Position at = Position::Of<N>(index, g.channels_last, g.outputs, tiles, g.x.windows);
    const int first = at.y * kLinesPerThread;
    const int channel = N > 1 ? at.channel : at.channel / g.multiplier();
    const T* plane = x + at.image * g.image_size() + channel * g.channel_step();
    const T* filter = weights + g.Weight(at.channel, 0);

    Pack<Accumulator<T>, N> sums[kLinesPerThread] = {};
    for (int tap_y = 0; tap_y < g.y.kernel; tap_y += kHeight) {
      for (int tap_x = 0; tap_x < g.x.kernel; ++tap_x) {
        const int across = g.x.Pixel(at.x, tap_x);
        const int64_t top = g.y.Pixel(first, tap_y);
        Pack<T, N> pixels[kLinesPerThread + kHeight - 1] = {};
#pragma unroll
        for (int i = 0; i < kLinesPerThread + kHeight - 1; ++i) {
          const int64_t down = top + int64_t{i} * (kHeight > 1 ? 1 : g.y.stride);
          if (g.x.Contains(across) && down >= 0 && down < g.y.size) {
            pixels[i] = gpu::LoadPack<N>(plane + down * g.y.step + across * g.x.step);
          }
        }
#pragma unroll
        for (int k = 0; k < kHeight; ++k) {
          const Pack<T, N> weight =
              gpu::LoadPack<N>(filter + ((tap_y + k) * g.x.kernel + tap_x) * g.tap_step());
#pragma unroll
          for (int i = 0; i < kLinesPerThread; ++i) AddProduct(sums[i], weight, pixels[i + k]);
        }
      }
    }

    T* to = y + OutputStart(g, at.image, at.channel);
#pragma unroll
    for (int i = 0; i < kLinesPerThread; ++i) {
      if (i < g.y.windows - first) {
        StoreSum<T, N>(to + ((first + i) * g.x.windows + at.x) * WindowStep(g), sums[i]);
      }
    }
  }
}

// A thread gathers one pixel.
template <typename T, int N>
__global__ void __launch_bounds__(kThreads, 1)
    InputGradKernel(DepthwiseGeometry g, Reader spacing_y, Reader spacing_x, int64_t items,
                    const T* __restrict__ dy, const T* __restrict__ weights, T* __restrict__ dx) {
  for (int64_t index : gpu::GridStride(items)) {
    const Position at = Position::Of<N>(index, g.channels_last, g.channels, g.y.size, g.x.size);
    const Reader first_y = FirstReader(g.y, spacing_y, at.y);
    const Reader first_x = FirstReader(g.x, spacing_x, at.x);
    const int multiplier = N > 1 ? 1 : g.multiplier();
    Pack<Accumulator<T>, N> sum = {};
    for (int output = at.channel * multiplier; output < (at.channel + 1) * multiplier; ++output) {
      const T* from = dy + OutputStart(g, at.image, output);
      ForEachReader(first_y, spacing_y, g.y.kernel, g.y.windows, [&](Reader down) {
        ForEachReader(first_x, spacing_x, g.x.kernel, g.x.windows, [&](Reader across) {
          const int window = down.window * g.x.windows + across.window;
          const int tap = down.tap * g.x.kernel + across.tap;
          AddProduct(sum, gpu::LoadPack<N>(weights + g.Weight(output, tap)),
                     gpu::LoadPack<N>(from + window * WindowStep(g)));
        });
      });
    }
    StoreSum<T, N>(dx + index * N, sum);
  }
}

// The lines of y are dealt out to shards. A team of threads, side by side on a line, sums a few
// taps of one output channel over one shard.
struct Shards {
  int64_t count;
  int team;
};

template <typename T>
__global__ void __launch_bounds__(kThreads, 1)
    FilterGradKernel(DepthwiseGeometry g, Shards shards, int64_t items, const T* __restrict__ x,
                     const T* __restrict__ dy, Accumulator<T>* __restrict__ shard_sums) {
  for (int64_t index : gpu::GridStride(items)) {
    const int member = Peel(index, shards.team);
    const int output = Peel(index, g.outputs);
    const int first_tap = Peel(index, CeilDiv(g.taps(), kTapsPerThread)) * kTapsPerThread;
    int down[kTapsPerThread];
    int across[kTapsPerThread];
#pragma unroll
    for (int k = 0; k < kTapsPerThread; ++k) {
      // Taps past the last repeat it.
      const int tap = first_tap + gpu::Min()(k, g.taps() - 1 - first_tap);
      down[k] = g.y.Pixel(0, tap / g.x.kernel);
      across[k] = g.x.Pixel(0, tap % g.x.kernel);
    }

    Accumulator<T> sums[kTapsPerThread] = {};
    for (int64_t line = index; line < g.images * g.y.windows; line += shards.count) {
      int64_t image = line;
      const int within = Peel(image, g.y.windows);
      const T* plane = x + image * g.image_size() + output / g.multiplier() * g.channel_step();
      const T* from = dy + OutputStart(g, image, output) + WindowStep(g) * within * g.x.windows;
      for (int64_t window = member; window < g.x.windows; window += shards.team) {
        const Accumulator<T> gradient = gpu::Widen(from[window * WindowStep(g)]);
#pragma unroll
        for (int k = 0; k < kTapsPerThread; ++k) {
          const int pixel_y = within * g.y.stride + down[k];
          const int pixel_x = static_cast<int>(window) * g.x.stride + across[k];
          if (g.y.Contains(pixel_y) && g.x.Contains(pixel_x)) {
            sums[k] += gradient * gpu::Widen(plane[pixel_y * g.y.step + pixel_x * g.x.step]);
          }
        }
      }
    }

    Accumulator<T>* to = shard_sums + index * g.outputs * g.taps();
#pragma unroll
    for (int k = 0; k < kTapsPerThread; ++k) {
      if (k >= g.taps() - first_tap) continue;
      if (shards.team > 1) sums[k] = gpu::WarpReduce(sums[k], gpu::Sum(), shards.team);
      if (member == 0) to[g.Weight(output, first_tap + k)] = sums[k];
    }
  }
}

// Calls `visit.template operator()<T, N>()` with the widest pack that the three tensors allow.
template <typename Visitor>
void VisitPack(const DepthwiseGeometry& g, const Tensor& a, const Tensor& b, const Tensor& c,
               const Visitor& visit) {
  VisitGpuFloat(a.dtype(), [&]<typename T>() {
    if constexpr (sizeof(T) < sizeof(double)) {
      constexpr int kN = kChannelsPerPack;
      if (g.channels_last && g.multiplier() == 1 && gpu::CanPack<kN>(a.data<T>(), g.channels) &&
          gpu::CanPack<kN>(b.data<T>()) && gpu::CanPack<kN>(c.data<T>())) {
        return visit.template operator()<T, kN>();
      }
    }
    visit.template operator()<T, 1>();
  });
}

}  // namespace

void DepthwiseConv(const GpuContext& context, const DepthwiseGeometry& g, const Tensor& x,
                   const Tensor& weights, Tensor* y) {
  VisitPack(g, x, weights, *y, [&]<typename T, int N>() {
    auto* kernel = ForwardKernel<T, N, 1>;
    if constexpr (sizeof(T) < sizeof(double)) {
      if (g.y.stride == 1 && g.y.dilation == 1) {
        if (g.y.kernel % 3 == 0) kernel = ForwardKernel<T, N, 3>;
        if (g.y.kernel % 5 == 0) kernel = ForwardKernel<T, N, 5>;
      }
    }
    const int64_t items =
        g.images * (g.outputs / N) * CeilDiv(g.y.windows, kLinesPerThread) * g.x.windows;
    gpu::LaunchElementwise(context, kernel, items, g, items, x.data<T>(), weights.data<T>(),
                           y->data<T>());
  });
}

void DepthwiseInputGrad(const GpuContext& context, const DepthwiseGeometry& g, const Tensor& dy,
                        const Tensor& weights, Tensor* dx) {
  VisitPack(g, dy, weights, *dx, [&]<typename T, int N>() {
    const int64_t items = dx->numel() / N;
    gpu::LaunchElementwise(context, InputGradKernel<T, N>, items, g, ReaderSpacing(g.y),
                           ReaderSpacing(g.x), items, dy.data<T>(), weights.data<T>(),
                           dx->data<T>());
  });
}

void DepthwiseFilterGrad(const GpuContext& context, const DepthwiseGeometry& g, const Tensor& x,
                         const Tensor& dy, Tensor* dweights) {
  constexpr int64_t kThreadsPerMultiprocessor = 2048;
  int team = 1;
  while (!g.channels_last && team < std::min(g.x.windows, context.warp_size())) team *= 2;
  const int64_t shard_threads = CeilDiv(g.taps(), kTapsPerThread) * g.outputs * team;
  const int64_t wanted =
      CeilDiv(kThreadsPerMultiprocessor * context.multiprocessors(), shard_threads);
  const Shards shards = {std::min(wanted, g.images * g.y.windows), team};
  const int64_t items = shards.count * shard_threads;

  Scratch scratch(context);
  Tensor sums(scratch.allocator());
  VisitGpuFloat(x.dtype(), [&]<typename T>() {
    sums.Resize(context, kDataTypeOf<Accumulator<T>>, {shards.count, dweights->numel()});
    gpu::LaunchElementwise(context, FilterGradKernel<T>, items, g, shards, items, x.data<T>(),
                           dy.data<T>(), sums.data<Accumulator<T>>());
  });
  SumAxis(context, {.count = shards.count, .inner = dweights->numel()}, sums, dweights);
}

}  // namespace scull::math::detail
