// Internal: what the devices share of vol2col, and what convolutions use of it.
#pragma once

#include "paddle/fluid/operators/math/detail/im2col.h"
#include "paddle/fluid/operators/math/vol2col.h"

namespace scull::math::detail {

// The windows of a batch of volumes. An image is a volume of depth 1.
struct VolumeWindows {
  constexpr int taps() const { return z.kernel * y.kernel * x.kernel; }
  constexpr int windows() const { return z.windows * y.windows * x.windows; }
  constexpr int pixels() const { return z.size * (y.size * x.size); }
  constexpr int64_t image_size() const { return int64_t{pixels()} * channels; }
  constexpr int64_t channel_step() const { return channels_last ? 1 : pixels(); }
  // Whether window i is pixel i, so that the volumes are their own columns.
  constexpr bool pointwise() const { return Maps(z) && Maps(y) && Maps(x); }

  static constexpr bool Maps(const WindowAxis& axis) {
    return axis.kernel == 1 && axis.stride == 1 && axis.pad == 0 && axis.windows == axis.size;
  }

  int64_t images;
  int channels;
  bool channels_last;
  WindowAxis z;
  WindowAxis y;
  WindowAxis x;
};

// The output is not empty.
void Vol2Col(const CpuContext& context, const VolumeWindows& g, const Tensor& volumes,
             Tensor* columns);
void Vol2Col(const GpuContext& context, const VolumeWindows& g, const Tensor& volumes,
             Tensor* columns);

void Col2Vol(const CpuContext& context, const VolumeWindows& g, const Tensor& columns,
             Tensor* volumes);
void Col2Vol(const GpuContext& context, const VolumeWindows& g, const Tensor& columns,
             Tensor* volumes);

// The columns of some of the windows of some of the volumes. They lie as [image][channel][tap]
// [window], or with `row_channels` as [image][window][group of so many channels][tap][channel].
struct ColumnPiece {
  int64_t first_image;
  int64_t images;
  IndexRange band;
  int row_channels = 0;
};

void ReadColumns(const GpuContext& context, const VolumeWindows& g, const ColumnPiece& piece,
                 const Tensor& volumes, Tensor* columns);
// A band that starts at window 0 overwrites its volumes, and any other adds to them.
void SumColumns(const GpuContext& context, const VolumeWindows& g, const ColumnPiece& piece,
                const Tensor& columns, Tensor* volumes);

}  // namespace scull::math::detail
