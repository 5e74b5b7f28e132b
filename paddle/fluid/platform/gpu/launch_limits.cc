#include "paddle/fluid/platform/gpu/launch_limits.h"

#include "paddle/fluid/platform/gpu/scoped_device.h"

namespace scull::gpu {
namespace {

bool Within(Dim3 size, Dim3 limit) {
  return size.x >= 1 && size.x <= limit.x && size.y >= 1 && size.y <= limit.y && size.z >= 1 &&
         size.z <= limit.z;
}

}  // namespace

void CheckAndLaunch(const GpuContext& context, const void* kernel, Dim3 grid, Dim3 block,
                    int64_t shared_bytes, void** arguments) {
  if (grid.x == 0 || grid.y == 0 || grid.z == 0) return;
  SCULL_ENFORCE(Within(block, {kMaxBlockThreads, kMaxBlockThreads, kMaxBlockZ}) &&
                    block.x * block.y * block.z <= kMaxBlockThreads,
                "launch: a block has 1 to {} threads, at most {} along z, but got {} x {} x {}",
                kMaxBlockThreads, kMaxBlockZ, block.x, block.y, block.z);
  SCULL_ENFORCE(Within(grid, {kMaxGridX, kMaxGridYZ, kMaxGridYZ}),
                "launch: a grid has at most {0} x {1} x {1} blocks, but got {2} x {3} x {4}",
                kMaxGridX, kMaxGridYZ, grid.x, grid.y, grid.z);
  SCULL_ENFORCE(grid.x * block.x <= kMaxThreadsX,
                "launch: a grid has at most {} threads along x, but got {} blocks of {}",
                kMaxThreadsX, grid.x, block.x);
  SCULL_ENFORCE(shared_bytes >= 0 && shared_bytes <= context.max_shared_bytes(),
                "launch: a block has at most {} bytes of shared memory, but got {}",
                context.max_shared_bytes(), shared_bytes);
  const ScopedDevice current(context.place());
  runtime::Launch(context.stream(), kernel, grid, block, shared_bytes, arguments);
}

}  // namespace scull::gpu
