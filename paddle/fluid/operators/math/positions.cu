#include "paddle/fluid/operators/math/detail/item_loop_gpu.h"
#include "paddle/fluid/operators/math/detail/positions.h"

namespace scull::math::detail {

SCULL_INSTANTIATE_ITEM_LOOP(RangeElement<float>);
SCULL_INSTANTIATE_ITEM_LOOP(RangeElement<double>);
SCULL_INSTANTIATE_ITEM_LOOP(RangeElement<int32_t>);
SCULL_INSTANTIATE_ITEM_LOOP(RangeElement<int64_t>);
SCULL_INSTANTIATE_ITEM_LOOP(CumsumLine<float>);
SCULL_INSTANTIATE_ITEM_LOOP(CumsumLine<double>);
SCULL_INSTANTIATE_ITEM_LOOP(CumsumLine<int32_t>);
SCULL_INSTANTIATE_ITEM_LOOP(CumsumLine<int64_t>);
SCULL_INSTANTIATE_ITEM_LOOP(TriangleElement<uint8_t>);
SCULL_INSTANTIATE_ITEM_LOOP(TriangleElement<uint16_t>);
SCULL_INSTANTIATE_ITEM_LOOP(TriangleElement<uint32_t>);
SCULL_INSTANTIATE_ITEM_LOOP(TriangleElement<uint64_t>);

}  // namespace scull::math::detail
