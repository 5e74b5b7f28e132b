#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/sequence_rows.h"

namespace scull::math::detail {
namespace {

// A thread's pack may span rows, so that stores are 16 bytes wide whatever the width is.
template <typename Bits>
__global__ void MaskPacks(const void* lengths, bool wide, int64_t width, int64_t count, Bits one,
                          Bits* mask) {
  constexpr int N = gpu::kPackSize<Bits>;
  const auto length_of = [&](int64_t row) -> int64_t {
    return wide ? static_cast<const int64_t*>(lengths)[row]
                : static_cast<const int32_t*>(lengths)[row];
  };
  for (int64_t i : gpu::GridStride(CeilDiv(count, N))) {
    const int64_t first = i * N;
    int64_t row = first / width;
    int64_t column = first - row * width;
    int64_t length = length_of(row);
    gpu::Pack<Bits, N> pack;
#pragma unroll
    for (int k = 0; k < N; ++k, ++column) {
      if (column == width && first + k < count) {
        length = length_of(++row);
        column = 0;
      }
      pack[k] = column < length ? one : 0;
    }
    StoreUpTo(mask + first, count - first, pack);
  }
}

}  // namespace

void WriteMask(const GpuContext& context, const Tensor& lengths, uint64_t one, Tensor* mask) {
  VisitBits(mask->dtype(), [&]<typename Bits>() {
    gpu::LaunchElementwise(context, MaskPacks<Bits>, CeilDiv(mask->numel(), gpu::kPackSize<Bits>),
                           lengths.raw_data(), lengths.dtype() == DataType::kInt64, mask->columns(),
                           mask->numel(), static_cast<Bits>(one),
                           reinterpret_cast<Bits*>(mask->raw_data()));
  });
}

}  // namespace scull::math::detail
