// Internal.
#pragma once

#include "paddle/fluid/platform/build_config.h"
#include "paddle/fluid/platform/cpu_context.h"

#if SCULL_WITH_GPU
#include "paddle/fluid/platform/gpu/gpu_context.h"
#endif

namespace scull::training {

// Calls `visit` with the context as its own type, which functors are templated on.
template <typename Visitor>
auto OnDevice(const DeviceContext& context, const Visitor& visit) {
#if SCULL_WITH_GPU
  if (context.place().is_gpu()) return visit(static_cast<const GpuContext&>(context));
#endif
  return visit(static_cast<const CpuContext&>(context));
}

}  // namespace scull::training
