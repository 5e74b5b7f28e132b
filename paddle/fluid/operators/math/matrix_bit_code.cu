#include "paddle/fluid/operators/math/detail/item_loop_gpu.h"
#include "paddle/fluid/operators/math/detail/matrix_bit_code.h"

namespace scull::math::detail {

SCULL_INSTANTIATE_ITEM_LOOP(TraceSimplePaths);
SCULL_INSTANTIATE_ITEM_LOOP(TraceCustomPaths);
SCULL_INSTANTIATE_ITEM_LOOP(SumSetBits<float>);
SCULL_INSTANTIATE_ITEM_LOOP(SumSetBits<double>);
SCULL_INSTANTIATE_ITEM_LOOP(SubtractBits<float>);
SCULL_INSTANTIATE_ITEM_LOOP(SubtractBits<double>);

}  // namespace scull::math::detail
