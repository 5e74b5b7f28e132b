#include "paddle/fluid/operators/math/detail/unpooling.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail {
namespace {

// An element of either image.
struct Element {
  __device__ Element(int64_t offset, int64_t pixels, int64_t channels)
      : channel(PopCoordinate(offset, channels)),
        pixel(PopCoordinate(offset, pixels)),
        plane(offset) {}

  // The offset of the same plane and channel in the other image.
  __device__ int64_t At(int64_t other_pixel, int64_t pixels, int64_t channels) const {
    return (plane * pixels + other_pixel) * channels + channel;
  }

  int64_t channel;
  int64_t pixel;
  int64_t plane;
};

__device__ bool CheckIndex(const UnpoolGeometry& g, int64_t position, int64_t i,
                           const gpu::FaultSink& faults) {
  const bool valid = position >= 0 && position < g.large_pixels;
  if (!valid) faults.Report(position, i, g.large_pixels);
  return valid;
}

__global__ void Disown(int64_t count, int32_t* owners) {
  for (const int64_t i : gpu::GridStride(count)) owners[i] = -1;
}

// Each output element learns the last pixel that names it, whichever thread comes first.
__global__ void Claim(UnpoolGeometry g, int64_t count, const int32_t* index, int32_t* owners,
                      gpu::FaultSink faults) {
  for (const int64_t i : gpu::GridStride(count)) {
    if (!CheckIndex(g, index[i], i, faults)) continue;
    const Element from(i, g.small_pixels, g.channels);
    gpu::AtomicMax(owners + from.At(index[i], g.large_pixels, g.channels),
                   static_cast<int32_t>(from.pixel));
  }
}

template <typename Bits>
__global__ void GatherOwners(UnpoolGeometry g, int64_t count, const int32_t* owners, const Bits* x,
                             Bits* out) {
  for (const int64_t i : gpu::GridStride(count)) {
    const Element to(i, g.large_pixels, g.channels);
    out[i] = owners[i] >= 0 ? x[to.At(owners[i], g.small_pixels, g.channels)] : Bits{0};
  }
}

template <typename Bits>
__global__ void GatherIndexed(UnpoolGeometry g, int64_t count, const int32_t* index,
                              const Bits* dout, Bits* dx, gpu::FaultSink faults) {
  for (const int64_t i : gpu::GridStride(count)) {
    if (!CheckIndex(g, index[i], i, faults)) continue;
    dx[i] = dout[Element(i, g.small_pixels, g.channels).At(index[i], g.large_pixels, g.channels)];
  }
}

}  // namespace

void Unpool(const GpuContext& context, const UnpoolGeometry& g, const int32_t* index,
            const Tensor& x, Tensor* out) {
  Scratch scratch(context);
  const int64_t count = out->numel();
  auto* const owners = scratch.Take<int32_t>(count);
  gpu::LaunchElementwise(context, Disown, count, count, owners);
  gpu::LaunchElementwise(context, Claim, x.numel(), g, x.numel(), index, owners,
                         context.Faults(kBadUnpoolIndex));
  VisitBits(x.dtype(), [&]<typename Bits>() {
    gpu::LaunchElementwise(context, GatherOwners<Bits>, count, g, count, owners,
                           reinterpret_cast<const Bits*>(x.raw_data()),
                           reinterpret_cast<Bits*>(out->raw_data()));
  });
}

void UnpoolGrad(const GpuContext& context, const UnpoolGeometry& g, const int32_t* index,
                const Tensor& dout, Tensor* dx) {
  VisitBits(dout.dtype(), [&]<typename Bits>() {
    gpu::LaunchElementwise(context, GatherIndexed<Bits>, dx->numel(), g, dx->numel(), index,
                           reinterpret_cast<const Bits*>(dout.raw_data()),
                           reinterpret_cast<Bits*>(dx->raw_data()),
                           context.Faults(kBadUnpoolIndex));
  });
}

}  // namespace scull::math::detail
