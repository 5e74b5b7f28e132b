// Internal: checks the options of im2col and vol2col, and works out where the windows lie.
#pragma once

#include "paddle/fluid/operators/math/detail/vol2col.h"

namespace scull::math::detail {

// Messages start with `functor`. `sizes` may be null; the grids made from it live in `scratch`.
WindowGeometry PlaceWindows(const DeviceContext& context, const char* functor,
                            const Im2ColOptions& options, const Shape& images, const Tensor* sizes,
                            Scratch& scratch);

// `kernel` has rank 2 or 3, and `images` two more.
VolumeWindows PlaceVolumeWindows(const char* functor, const Shape& kernel,
                                 std::span<const WindowSlide> slides, ImageLayout layout,
                                 const Shape& images);
// The smallest side that has so many windows.
int64_t SizeUnderWindows(const char* functor, int64_t windows, int64_t kernel,
                         const WindowSlide& slide);

Shape ColumnShape(const WindowGeometry& geometry);
Lod ColumnLod(const DeviceContext& context, const WindowGeometry& geometry, Scratch& scratch);

}  // namespace scull::math::detail
