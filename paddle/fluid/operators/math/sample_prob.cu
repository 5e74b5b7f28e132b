#include "paddle/fluid/operators/math/detail/item_loop_gpu.h"
#include "paddle/fluid/operators/math/detail/sample_prob.h"

namespace scull::math::detail {

SCULL_INSTANTIATE_ITEM_LOOP(ListSamples<float>);
SCULL_INSTANTIATE_ITEM_LOOP(ListSamples<double>);

}  // namespace scull::math::detail
