// Internal: checks im2col's options against the images, and works out where the windows lie.
#pragma once

#include "paddle/fluid/operators/math/detail/im2col.h"

namespace scull::math::detail {

// Messages start with `functor`. `sizes` may be null; the grids made from it live in `scratch`.
WindowGeometry PlaceWindows(const DeviceContext& context, const char* functor,
                            const Im2ColOptions& options, const Shape& images, const Tensor* sizes,
                            Scratch& scratch);

Shape ColumnShape(const WindowGeometry& geometry);
Lod ColumnLod(const DeviceContext& context, const WindowGeometry& geometry, Scratch& scratch);

}  // namespace scull::math::detail
