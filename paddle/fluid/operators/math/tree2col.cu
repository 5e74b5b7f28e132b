#include "paddle/fluid/operators/math/detail/item_loop_gpu.h"
#include "paddle/fluid/operators/math/detail/tree2col.h"

namespace scull::math::detail {

SCULL_INSTANTIATE_ITEM_LOOP(LinkTrees);
SCULL_INSTANTIATE_ITEM_LOOP(GatherPatches<float, kPatchColumns<GpuContext>>);
SCULL_INSTANTIATE_ITEM_LOOP(GatherPatches<double, kPatchColumns<GpuContext>>);
SCULL_INSTANTIATE_ITEM_LOOP(GatherFromAncestors<float, kPatchColumns<GpuContext>>);
SCULL_INSTANTIATE_ITEM_LOOP(GatherFromAncestors<double, kPatchColumns<GpuContext>>);

}  // namespace scull::math::detail
