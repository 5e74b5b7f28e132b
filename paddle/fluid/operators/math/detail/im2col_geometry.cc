#include "paddle/fluid/operators/math/detail/im2col_geometry.h"

#include <algorithm>
#include <limits>

#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {
namespace {

// Kernels count within an image in 32 bits, and the product of two such counts cannot overflow.
int Count(const char* functor, const char* name, int64_t value, int least = 0) {
  constexpr int kMost = std::numeric_limits<int>::max();
  SCULL_ENFORCE(value >= least && value <= kMost, "{}: {} must be from {} to {}, got {}", functor,
                name, least, kMost, value);
  return static_cast<int>(value);
}

// The options of one axis.
class Slide {
 public:
  Slide(const char* functor, int64_t kernel, const WindowSlide& slide, int64_t divisor = 1)
      : functor_(functor),
        kernel_(Count(functor, "a kernel size", kernel, 1)),
        stride_(Count(functor, "a stride", slide.stride, 1)),
        dilation_(Count(functor, "a dilation", slide.dilation, 1)),
        divisor_(Count(functor, "a size divisor", divisor, 1)),
        before_(Count(functor, "a padding", slide.before)),
        after_(Count(functor, "a padding", slide.after, -std::numeric_limits<int>::max())),
        reach_(Count(functor, "a dilated kernel size", int64_t{dilation_} * (kernel_ - 1) + 1)) {}

  WindowAxis Over(int size, int64_t step) const {
    return {size, kernel_, stride_, dilation_, before_, Windows(size), step};
  }

  int WindowsOfRealSize(double size) const {
    SCULL_ENFORCE(size >= 0 && size < 0x1p31, "{}: sizes must be from 0 to 2^31 - 1, got {}",
                  functor_, size);
    return Windows(CeilDiv(static_cast<int64_t>(size), divisor_));
  }

  int64_t SizeUnder(int windows) const {
    return int64_t{windows - 1} * stride_ + reach_ - before_ - after_;
  }

  int reach() const { return reach_; }

 private:
  int Windows(int64_t size) const {
    const int padded = Count(functor_, "a padded side", size + before_ + after_);
    return padded < reach_ ? 0 : (padded - reach_) / stride_ + 1;
  }

  const char* functor_;
  int kernel_, stride_, dilation_, divisor_, before_, after_, reach_;
};

int WindowsIn(const char* functor, int64_t height, int64_t width) {
  return Count(functor, "an image's number of windows", height * width);
}

int64_t TotalWindows(const WindowGeometry& geometry) {
  if (geometry.images == 0) return 0;
  const WindowGrid last = geometry.GridOf(geometry.images - 1);
  return last.first + int64_t{last.height} * last.width;
}

}  // namespace

WindowGeometry PlaceWindows(const DeviceContext& context, const char* functor,
                            const Im2ColOptions& options, const Shape& images, const Tensor* sizes,
                            Scratch& scratch) {
  SCULL_ENFORCE(images.rank() == 4, "{}: the images must have rank 4, got {}", functor, images);
  const Im2ColOptions::Padding& padding = options.padding;
  const auto slide = [&](int64_t Im2ColOptions::Pair::*axis, int64_t before, int64_t after) {
    return Slide(
        functor, options.kernel.*axis,
        {options.stride.*axis, options.dilation.*axis, before, Count(functor, "a padding", after)},
        options.size_divisor.*axis);
  };
  const Slide down = slide(&Im2ColOptions::Pair::height, padding.top, padding.bottom);
  const Slide across = slide(&Im2ColOptions::Pair::width, padding.left, padding.right);

  const bool planar = options.layout == ImageLayout::kNchw;
  const int channels = Count(functor, "the number of channels", images[planar ? 1 : 3]);
  const int height = Count(functor, "the height", images[planar ? 2 : 1]);
  const int width = Count(functor, "the width", images[planar ? 3 : 2]);
  const int pixels = Count(functor, "an image's number of pixels", int64_t{height} * width);
  const int taps = Count(functor, "a kernel's area", options.kernel.height * options.kernel.width);
  Count(functor, "a window's number of elements", int64_t{channels} * taps);

  const int64_t pixel_step = planar ? 1 : channels;
  WindowGeometry geometry = {.format = options.format,
                             .channels = channels,
                             .images = Count(functor, "the number of images", images[0]),
                             .channel_step = planar ? pixels : 1,
                             .y = down.Over(height, width * pixel_step),
                             .x = across.Over(width, pixel_step)};
  if (sizes == nullptr) {
    geometry.most_windows = WindowsIn(functor, geometry.y.windows, geometry.x.windows);
    SCULL_ENFORCE(geometry.most_windows > 0,
                  "{}: a window of {} x {} must fit in the padded images, got {} x {}", functor,
                  down.reach(), across.reach(), height + padding.top + padding.bottom,
                  width + padding.left + padding.right);
    return geometry;
  }

  const std::span<WindowGrid> grids = scratch.TakeHost<WindowGrid>(geometry.images);
  VisitType<float, double, int32_t, int64_t>(sizes->dtype(), [&]<typename T>() {
    const std::span<const T> values = HostValues<T>(context, *sizes, scratch);
    int64_t first = 0;
    for (size_t i = 0; i < grids.size(); ++i) {
      grids[i] = {first, down.WindowsOfRealSize(static_cast<double>(values[2 * i])),
                  across.WindowsOfRealSize(static_cast<double>(values[2 * i + 1]))};
      const int windows = WindowsIn(functor, grids[i].height, grids[i].width);
      geometry.most_windows = std::max<int64_t>(geometry.most_windows, windows);
      first += windows;
    }
  });
  geometry.grids = grids.data();
  return geometry;
}

VolumeWindows PlaceVolumeWindows(const char* functor, const Shape& kernel,
                                 std::span<const WindowSlide> slides, ImageLayout layout,
                                 const Shape& images) {
  const bool last = layout == ImageLayout::kNhwc;
  constexpr WindowAxis kFlat = {1, 1, 1, 1, 0, 1, 0};
  VolumeWindows placed = {
      .images = Count(functor, "the number of images", images[0]),
      .channels = Count(functor, "the number of channels", last ? images.back() : images[1]),
      .channels_last = last,
      .z = kFlat};
  WindowAxis* const inside_out[] = {&placed.x, &placed.y, &placed.z};
  int64_t pixels = 1;
  int64_t windows = 1;
  int64_t taps = 1;
  for (int axis = kernel.rank() - 1; axis >= 0; --axis) {
    const Slide slide(functor, kernel[axis], slides[axis]);
    const int size = Count(functor, "a side", images[axis + (last ? 1 : 2)]);
    const WindowAxis along = slide.Over(size, pixels * (last ? placed.channels : 1));
    SCULL_ENFORCE(along.windows > 0, "{}: a window of {} must fit in a padded side, got {} in {}",
                  functor, slide.reach(), size + slides[axis].before + slides[axis].after, images);
    *inside_out[kernel.rank() - 1 - axis] = along;
    pixels = Count(functor, "an image's number of pixels", pixels * size);
    windows = WindowsIn(functor, windows, along.windows);
    taps = Count(functor, "a kernel's number of taps", taps * along.kernel);
  }
  Count(functor, "a window's number of elements", placed.channels * taps);
  return placed;
}

int64_t SizeUnderWindows(const char* functor, int64_t windows, int64_t kernel,
                         const WindowSlide& slide) {
  return Count(functor, "a side of the output",
               Slide(functor, kernel, slide).SizeUnder(Count(functor, "a side", windows, 1)), 1);
}

Shape ColumnShape(const WindowGeometry& geometry) {
  if (geometry.format == ColumnFormat::kOcf) {
    return {TotalWindows(geometry), geometry.window_size()};
  }
  return {geometry.images, geometry.window_size(), geometry.most_windows};
}

Lod ColumnLod(const DeviceContext& context, const WindowGeometry& geometry, Scratch& scratch) {
  if (geometry.format != ColumnFormat::kOcf) return {};
  const std::span<int64_t> offsets = scratch.TakeHost<int64_t>(geometry.images + 1);
  for (int64_t image = 0; image < geometry.images; ++image) {
    offsets[image] = geometry.GridOf(image).first;
  }
  offsets.back() = TotalWindows(geometry);
  return Lod(Offsets(offsets), context.host_cache());
}

}  // namespace scull::math::detail
