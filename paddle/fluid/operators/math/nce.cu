#include "paddle/fluid/operators/math/detail/item_loop_gpu.h"
#include "paddle/fluid/operators/math/detail/nce.h"

namespace scull::math::detail {

SCULL_INSTANTIATE_ITEM_LOOP(DrawNceSamples);
SCULL_INSTANTIATE_ITEM_LOOP(NceTerms<float>);
SCULL_INSTANTIATE_ITEM_LOOP(NceTerms<double>);
SCULL_INSTANTIATE_ITEM_LOOP(NceSlopes<float>);
SCULL_INSTANTIATE_ITEM_LOOP(NceSlopes<double>);

}  // namespace scull::math::detail
