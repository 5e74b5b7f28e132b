// Neighbouring threads write neighbouring elements. A thread works out its position once and then
// serves several elements, since the divisions would otherwise cost more than the memory does.
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/sliding_windows_gpu.h"

namespace scull::math::detail {
namespace {

constexpr int kThreads = gpu::kElementwiseThreads;
constexpr int kWindowsPerThread = 8;
constexpr int kChannelsPerThread = 4;

template <typename Bits>
__device__ __forceinline__ Bits PixelOrZero(const WindowGeometry& g, const Bits* __restrict__ plane,
                                            int y, int x) {
  return g.y.Contains(y) && g.x.Contains(x) ? plane[y * g.y.step + x * g.x.step] : Bits{};
}

// A thread copies all the taps of one channel of one window.
template <typename Bits>
__global__ void __launch_bounds__(kThreads)
    ImagesToCfo(WindowGeometry g, int64_t items, const Bits* __restrict__ images,
                Bits* __restrict__ columns) {
  for (int64_t index : gpu::GridStride(items)) {
    const int window = Peel(index, g.most_windows);
    Bits* to = columns + index * g.taps() * g.most_windows + window;
    const int channel = Peel(index, g.channels);
    const Bits* plane = images + index * g.image_size() + channel * g.channel_step;
    const int down = window / g.x.windows;
    const int across = window - down * g.x.windows;
    int tap_y = 0;
    int tap_x = 0;
#pragma unroll 4
    for (int tap = 0; tap < g.taps(); ++tap, to += g.most_windows) {
      *to = PixelOrZero(g, plane, g.y.Pixel(down, tap_y), g.x.Pixel(across, tap_x));
      if (++tap_x == g.x.kernel) tap_x = 0, ++tap_y;
    }
  }
}

// A thread copies one element of several consecutive windows.
template <typename Bits>
__global__ void __launch_bounds__(kThreads)
    ImagesToOcf(WindowGeometry g, int64_t items, const Bits* __restrict__ images,
                Bits* __restrict__ columns) {
  const int64_t size = g.window_size();
  for (int64_t index : gpu::GridStride(items)) {
    const int element = Peel(index, size);
    const int first = Peel(index, CeilDiv(g.most_windows, kWindowsPerThread)) * kWindowsPerThread;
    const WindowGrid grid = g.GridOf(index);
    const int count = grid.height * grid.width - first;
    if (count <= 0) continue;

    const int channel = element / g.taps();
    const int tap = element - channel * g.taps();
    const int tap_y = tap / g.x.kernel;
    const int tap_x = tap - tap_y * g.x.kernel;
    const Bits* plane = images + index * g.image_size() + channel * g.channel_step;
    int down = first / grid.width;
    int across = first - down * grid.width;
    Bits values[kWindowsPerThread] = {};
#pragma unroll
    for (int k = 0; k < kWindowsPerThread; ++k) {
      if (k < count) {
        values[k] = PixelOrZero(g, plane, g.y.Pixel(down, tap_y), g.x.Pixel(across, tap_x));
      }
      if (++across == grid.width) across = 0, ++down;
    }
    Bits* to = columns + (grid.first + first) * size + element;
#pragma unroll
    for (int k = 0; k < kWindowsPerThread; ++k) {
      if (k < count) to[k * size] = values[k];
    }
  }
}

// A thread gathers one pixel in several channels, whose loads are in flight together.
template <typename T>
__global__ void __launch_bounds__(kThreads)
    ColumnsToImages(WindowGeometry g, Reader spacing_y, Reader spacing_x, int64_t items,
                    const T* __restrict__ columns, T* __restrict__ images) {
  const bool cfo = g.format == ColumnFormat::kCfo;
  const int64_t element_step = cfo ? g.most_windows : 1;
  const int64_t window_step = cfo ? 1 : g.window_size();
  const int64_t channel_step = g.taps() * element_step;
  for (int64_t index : gpu::GridStride(items)) {
    const int x = Peel(index, g.x.size);
    const int y = Peel(index, g.y.size);
    const int channel = Peel(index, CeilDiv(g.channels, kChannelsPerThread)) * kChannelsPerThread;
    const int count = g.channels - channel;
    const WindowGrid grid = g.GridOf(index);
    const T* from = columns + grid.first * g.window_size() + channel * channel_step;

    gpu::Accumulator<T> sums[kChannelsPerThread] = {};
    const Reader first_x = FirstReader(g.x, spacing_x, x);
    const auto add_line = [&](Reader down) {
      ForEachReader(first_x, spacing_x, g.x.kernel, grid.width, [&](Reader across) {
        const T* term = from + (down.tap * g.x.kernel + across.tap) * element_step +
                        (down.window * grid.width + across.window) * window_step;
#pragma unroll
        for (int k = 0; k < kChannelsPerThread; ++k) {
          // Channels past the last repeat it, which keeps branches from between the loads.
          sums[k] += gpu::Widen(term[gpu::Min()(k, count - 1) * channel_step]);
        }
      });
    };
    ForEachReader(FirstReader(g.y, spacing_y, y), spacing_y, g.y.kernel, grid.height, add_line);

    T* to =
        images + index * g.image_size() + channel * g.channel_step + y * g.y.step + x * g.x.step;
#pragma unroll
    for (int k = 0; k < kChannelsPerThread; ++k) {
      if (k < count) to[k * g.channel_step] = gpu::Narrow<T>(sums[k]);
    }
  }
}

WindowGeometry OnDevice(WindowGeometry geometry, Scratch& scratch) {
  if (geometry.grids != nullptr) {
    geometry.grids = scratch.Upload(std::span(geometry.grids, geometry.images));
  }
  return geometry;
}

}  // namespace

void Im2Col(const GpuContext& context, const WindowGeometry& geometry, const Tensor& images,
            Tensor* columns) {
  Scratch scratch(context);
  const WindowGeometry g = OnDevice(geometry, scratch);
  const bool cfo = g.format == ColumnFormat::kCfo;
  const int64_t items =
      g.images * (cfo ? g.channels * g.most_windows
                      : g.window_size() * CeilDiv(g.most_windows, kWindowsPerThread));
  VisitBits(images.dtype(), [&]<typename Bits>() {
    if constexpr (sizeof(Bits) > 1) {
      gpu::LaunchElementwise(context, cfo ? ImagesToCfo<Bits> : ImagesToOcf<Bits>, items, g, items,
                             reinterpret_cast<const Bits*>(images.raw_data()),
                             reinterpret_cast<Bits*>(columns->raw_data()));
    }
  });
}

void Col2Im(const GpuContext& context, const WindowGeometry& geometry, const Tensor& columns,
            Tensor* images) {
  Scratch scratch(context);
  const WindowGeometry g = OnDevice(geometry, scratch);
  const int64_t items = g.images * CeilDiv(g.channels, kChannelsPerThread) * g.y.size * g.x.size;
  VisitGpuFloat(columns.dtype(), [&]<typename T>() {
    gpu::LaunchElementwise(context, ColumnsToImages<T>, items, g, ReaderSpacing(g.y),
                           ReaderSpacing(g.x), items, columns.data<T>(), images->data<T>());
  });
}

}  // namespace scull::math::detail
