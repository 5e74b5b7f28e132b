#include "paddle/fluid/operators/math/detail/hierarchical_sigmoid.h"
#include "paddle/fluid/operators/math/detail/item_loop_gpu.h"

namespace scull::math::detail {

SCULL_INSTANTIATE_ITEM_LOOP(BranchLosses<float>);
SCULL_INSTANTIATE_ITEM_LOOP(BranchLosses<double>);
SCULL_INSTANTIATE_ITEM_LOOP(BranchSlopes<float>);
SCULL_INSTANTIATE_ITEM_LOOP(BranchSlopes<double>);

}  // namespace scull::math::detail
