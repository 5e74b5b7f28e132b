#include "paddle/fluid/operators/math/detail/row_groups.h"
#include "paddle/fluid/platform/gpu/device.h"
#include "paddle/fluid/platform/gpu/device_primitives.h"

namespace scull::math::detail {
namespace {

// Marks the last id of each group. The one mark more makes their running sum end in the total.
__global__ void MarkEnds(const int64_t* sorted, int64_t count, int64_t height, int64_t* ends) {
  for (int64_t i : gpu::GridStride(count + 1)) {
    ends[i] = i < count && sorted[i] < height && (i + 1 == count || sorted[i + 1] != sorted[i]);
  }
}

__global__ void NameGroups(const int64_t* sorted, const int64_t* groups, int64_t count,
                           int64_t height, int64_t* ids) {
  for (int64_t i : gpu::GridStride(count)) {
    if (groups[i + 1] != groups[i]) ids[groups[i]] = sorted[i];
    if (i >= groups[count]) ids[i] = height;
  }
}

}  // namespace

// The ids that are left out sort last, and so fall into the first spare group.
RowGroups<SortedIds> GroupRows(const GpuContext& context, const Tensor& ids,
                               const GroupOptions& options, Scratch& scratch) {
  const int64_t size = ids.numel();
  if (size == 0) return {};
  const SortedIds sorted =
      SortIds(context, ids, options.height, options.padding_idx, options.message, scratch);
  int64_t* const groups = scratch.Take<int64_t>(size + 1);
  int64_t* const distinct = scratch.Take<int64_t>(size);
  gpu::LaunchElementwise(context, MarkEnds, size + 1, sorted.keys, size, options.height, groups);
  gpu::ExclusiveSum(context, scratch, groups, size + 1, groups);
  gpu::LaunchElementwise(context, NameGroups, size, sorted.keys, groups, size, options.height,
                         distinct);
  int64_t count = size;
  if (!options.allow_spare) {
    context.Copy({&count, Place::Cpu(), groups + size, context.place(), sizeof count});
  }
  return {count, distinct, {groups, sorted.positions}};
}

}  // namespace scull::math::detail
