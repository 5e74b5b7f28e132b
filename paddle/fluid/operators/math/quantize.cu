#include "paddle/fluid/operators/math/detail/item_loop_gpu.h"
#include "paddle/fluid/operators/math/detail/quantize.h"

namespace scull::math::detail {

SCULL_INSTANTIATE_ITEM_LOOP(FindScales);
SCULL_INSTANTIATE_ITEM_LOOP(RoundToLevels);
SCULL_INSTANTIATE_ITEM_LOOP(ApplyScales);

}  // namespace scull::math::detail
