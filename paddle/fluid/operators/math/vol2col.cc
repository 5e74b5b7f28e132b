#include "paddle/fluid/operators/math/vol2col.h"

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/im2col_geometry.h"
#include "paddle/fluid/operators/math/detail/parallel_runs.h"
#include "paddle/fluid/operators/math/detail/volume_taps.h"

namespace scull::math {
namespace {

using detail::IndexRange;
using detail::VolumeWindows;

VolumeWindows Windows(const char* functor, const Vol2ColOptions& options, const Shape& volumes) {
  SCULL_ENFORCE(volumes.rank() == 5, "{}: the volumes must have rank 5, got {}", functor, volumes);
  return detail::PlaceVolumeWindows(functor, Shape(options.kernel), options.axes, options.layout,
                                    volumes);
}

Shape ColumnsOf(const VolumeWindows& g) {
  return {g.images, int64_t{g.channels} * g.taps(), g.windows()};
}

// Calls `body(tap, band, first pixel, columns)` for each tap of a few channels, and for bands that
// stay in the first-level cache while all the taps pass over them.
template <typename T, typename Body>
void ForEachTap(const VolumeWindows& g, int64_t image, int64_t first_channel, int64_t end_channel,
                T* columns, const Body& body) {
  constexpr int64_t kBandWindows = 2048;
  const int64_t stride = int64_t{g.taps()} * g.windows();
  const int64_t channels = std::max<int64_t>(1, kBandWindows / g.windows());
  for (int64_t channel = first_channel; channel < end_channel; channel += channels) {
    for (int64_t window = 0; window < g.windows(); window += kBandWindows) {
      const int64_t end = std::min<int64_t>(window + kBandWindows, g.windows());
      const IndexRange band = {static_cast<int>(window), static_cast<int>(end)};
      T* first = columns + (image * g.channels + channel) * stride + window;
      for (int tap = 0; tap < g.taps(); ++tap) {
        body(tap, band, image * g.image_size() + channel * g.channel_step(),
             Matrix<T>{first + int64_t{tap} * g.windows(),
                       std::min(channels, end_channel - channel), band.size(), stride});
      }
    }
  }
}

int64_t ChannelCost(const VolumeWindows& g) { return int64_t{2} * g.taps() * g.windows(); }

}  // namespace

template <typename Context>
void Vol2ColFunctor<Context>::operator()(const Context& context, const Tensor& volumes,
                                         Tensor* columns) const {
  ArgumentCheck check(context, "vol2col");
  check.Input("volumes", volumes).FloatOrHalf();
  const VolumeWindows g = Windows("vol2col", options_, volumes.shape());
  check.Output("columns", columns, volumes.dtype(), ColumnsOf(g));
  if (columns->numel() > 0) detail::Vol2Col(context, g, volumes, columns);
}

template <typename Context>
void Col2VolFunctor<Context>::operator()(const Context& context, const Tensor& columns,
                                         const Shape& shape, Tensor* volumes) const {
  ArgumentCheck check(context, "col2vol");
  const VolumeWindows g = Windows("col2vol", options_, shape);
  check.Input("columns", columns).FloatOrHalf().Dims(ColumnsOf(g));
  check.Output("volumes", volumes, columns.dtype(), shape);
  if (volumes->numel() > 0) detail::Col2Vol(context, g, columns, volumes);
}

SCULL_INSTANTIATE_FUNCTOR(Vol2ColFunctor);
SCULL_INSTANTIATE_FUNCTOR(Col2VolFunctor);

void detail::Vol2Col(const CpuContext& context, const VolumeWindows& g, const Tensor& volumes,
                     Tensor* columns) {
  VisitFloat(volumes.dtype(), [&]<typename T>() {
    const VolumeTaps<T> taps(context, g);
    const T* pixels = volumes.data<T>();
    const auto read = [&](int tap, IndexRange band, int64_t first, Matrix<T> to) {
      taps.ReadColumns(tap, band, pixels + first, to);
    };
    ParallelForRuns(context, g.images, g.channels, ChannelCost(g),
                    [&](int64_t image, int64_t begin, int64_t end) {
                      ForEachTap(g, image, begin, end, columns->data<T>(), read);
                    });
  });
}

void detail::Col2Vol(const CpuContext& context, const VolumeWindows& g, const Tensor& columns,
                     Tensor* volumes) {
  VisitFloat(columns.dtype(), [&]<typename T>() {
    const VolumeTaps<T> taps(context, g);
    T* pixels = volumes->data<T>();
    context.ParallelFor(volumes->numel(), 1, [&](int64_t begin, int64_t end) {
      std::fill(pixels + begin, pixels + end, T{});
    });
    const auto add = [&](int tap, IndexRange band, int64_t first, Matrix<const T> from) {
      taps.AddColumns(tap, band, from, pixels + first);
    };
    ParallelForRuns(context, g.images, g.channels, ChannelCost(g),
                    [&](int64_t image, int64_t begin, int64_t end) {
                      ForEachTap(g, image, begin, end, columns.data<T>(), add);
                    });
  });
}

}  // namespace scull::math
