// Internal, for .cu files: the GPU's side of item_loop.h.
#pragma once

#include "paddle/fluid/operators/math/detail/item_loop.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail {

template <typename Body>
__global__ void __launch_bounds__(gpu::kElementwiseThreads, 1)
    VisitItems(Items items, Body body, [[maybe_unused]] gpu::FaultSink faults) {
  for (int64_t i : gpu::GridStride(items.rows * items.columns)) {
    const Item item = {i / items.columns, i % items.columns, i};
    if constexpr (kChecksData<Body>) {
      const Fault fault = body(item);
      if (fault.found) faults.Report(fault.a, fault.b, fault.c);
    } else {
      body(item);
    }
  }
}

template <typename Body>
void ForEachItem(const GpuContext& context, Items items, int64_t /*item_cost*/, const Body& body) {
  gpu::FaultSink faults{};
  if constexpr (kChecksData<Body>) faults = context.Faults(Body::kMessage);
  gpu::LaunchElementwise(context, VisitItems<Body>, items.rows * items.columns, items, body,
                         faults);
}

}  // namespace scull::math::detail

#define SCULL_INSTANTIATE_ITEM_LOOP(...) \
  template void ForEachItem(const GpuContext&, Items, int64_t, const __VA_ARGS__&)
