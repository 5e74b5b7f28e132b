// Neighbouring threads write neighbouring elements. A thread works out its position once and then
// serves all the taps.
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/sliding_windows_gpu.h"
#include "paddle/fluid/operators/math/detail/vol2col.h"

namespace scull::math::detail {
namespace {

constexpr int kThreads = gpu::kElementwiseThreads;

// Where the elements of a ColumnPiece lie.
struct ColumnSteps {
  ColumnSteps(const VolumeWindows& g, const ColumnPiece& piece)
      : band(piece.band),
        row_channels(piece.row_channels),
        taps(g.taps()),
        image(int64_t{g.channels} * taps * band.size()),
        window(row_channels > 0 ? int64_t{g.channels} * taps : 1),
        tap(row_channels > 0 ? row_channels : band.size()) {}

  // Of the first tap of the band's first window.
  __device__ int64_t Offset(int64_t image_index, int channel) const {
    const int within = row_channels > 0 ? channel % row_channels : 0;
    const int64_t before = int64_t{channel - within} * taps;
    return image_index * image + (row_channels > 0 ? before + within : before * tap);
  }

  IndexRange band;
  int row_channels;
  int taps;
  int64_t image;
  int64_t window;
  int64_t tap;
};

template <typename Bits>
__global__ void __launch_bounds__(kThreads)
    VolumesToColumns(VolumeWindows g, ColumnSteps steps, int64_t items,
                     const Bits* __restrict__ volumes, Bits* __restrict__ columns) {
  for (int64_t index : gpu::GridStride(items)) {
    int channel = steps.row_channels > 0 ? Peel(index, g.channels) : 0;
    const int in_band = Peel(index, steps.band.size());
    if (steps.row_channels == 0) channel = Peel(index, g.channels);
    const int window = steps.band.begin + in_band;
    const int across = window % g.x.windows;
    const int down = window / g.x.windows % g.y.windows;
    const int slice = window / g.x.windows / g.y.windows;

    const Bits* volume = volumes + index * g.image_size() + channel * g.channel_step();
    Bits* to = columns + steps.Offset(index, channel) + in_band * steps.window;
    int tap_z = 0;
    int tap_y = 0;
    int tap_x = 0;
#pragma unroll 4
    for (int tap = 0; tap < steps.taps; ++tap, to += steps.tap) {
      const int z = g.z.Pixel(slice, tap_z);
      const int y = g.y.Pixel(down, tap_y);
      const int x = g.x.Pixel(across, tap_x);
      const bool inside = g.z.Contains(z) && g.y.Contains(y) && g.x.Contains(x);
      *to = inside ? volume[z * g.z.step + y * g.y.step + x * g.x.step] : Bits{};
      if (++tap_x == g.x.kernel) tap_x = 0, ++tap_y;
      if (tap_y == g.y.kernel) tap_y = 0, ++tap_z;
    }
  }
}

struct Spacings {
  Reader z, y, x;
};

// A thread gathers one element of the volumes.
template <typename T>
__global__ void __launch_bounds__(kThreads)
    ColumnsToVolumes(VolumeWindows g, ColumnSteps steps, Spacings spacing, int64_t items,
                     const T* __restrict__ columns, T* __restrict__ volumes) {
  for (int64_t index : gpu::GridStride(items)) {
    T* to = volumes + index;
    int channel = g.channels_last ? Peel(index, g.channels) : 0;
    const int pixel = Peel(index, g.pixels());
    if (!g.channels_last) channel = Peel(index, g.channels);
    const Reader first_x = FirstReader(g.x, spacing.x, pixel % g.x.size);
    const Reader first_y = FirstReader(g.y, spacing.y, pixel / g.x.size % g.y.size);
    const Reader first_z = FirstReader(g.z, spacing.z, pixel / g.x.size / g.y.size);

    const T* from = columns + steps.Offset(index, channel);
    gpu::Accumulator<T> sum = 0;
    if (steps.band.begin > 0) sum = gpu::Widen(*to);
    ForEachReader(first_z, spacing.z, g.z.kernel, g.z.windows, [&](Reader z) {
      ForEachReader(first_y, spacing.y, g.y.kernel, g.y.windows, [&](Reader y) {
        ForEachReader(first_x, spacing.x, g.x.kernel, g.x.windows, [&](Reader x) {
          const int window = (z.window * g.y.windows + y.window) * g.x.windows + x.window;
          if (window < steps.band.begin || window >= steps.band.end) return;
          const int tap = (z.tap * g.y.kernel + y.tap) * g.x.kernel + x.tap;
          sum += gpu::Widen(from[tap * steps.tap + (window - steps.band.begin) * steps.window]);
        });
      });
    });
    *to = gpu::Narrow<T>(sum);
  }
}

}  // namespace

void ReadColumns(const GpuContext& context, const VolumeWindows& g, const ColumnPiece& piece,
                 const Tensor& volumes, Tensor* columns) {
  const int64_t items = piece.images * g.channels * piece.band.size();
  VisitBits(volumes.dtype(), [&]<typename Bits>() {
    if constexpr (sizeof(Bits) > 1) {
      gpu::LaunchElementwise(
          context, VolumesToColumns<Bits>, items, g, ColumnSteps(g, piece), items,
          reinterpret_cast<const Bits*>(volumes.raw_data()) + piece.first_image * g.image_size(),
          reinterpret_cast<Bits*>(columns->raw_data()));
    }
  });
}

void SumColumns(const GpuContext& context, const VolumeWindows& g, const ColumnPiece& piece,
                const Tensor& columns, Tensor* volumes) {
  const int64_t items = piece.images * g.image_size();
  const Spacings spacing = {ReaderSpacing(g.z), ReaderSpacing(g.y), ReaderSpacing(g.x)};
  VisitGpuFloat(columns.dtype(), [&]<typename T>() {
    gpu::LaunchElementwise(context, ColumnsToVolumes<T>, items, g, ColumnSteps(g, piece), spacing,
                           items, columns.data<T>(),
                           volumes->data<T>() + piece.first_image * g.image_size());
  });
}

void Vol2Col(const GpuContext& context, const VolumeWindows& g, const Tensor& volumes,
             Tensor* columns) {
  ReadColumns(context, g, {0, g.images, {0, g.windows()}}, volumes, columns);
}

void Col2Vol(const GpuContext& context, const VolumeWindows& g, const Tensor& columns,
             Tensor* volumes) {
  SumColumns(context, g, {0, g.images, {0, g.windows()}}, columns, volumes);
}

}  // namespace scull::math::detail
