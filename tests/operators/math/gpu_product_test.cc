#include "paddle/fluid/operators/math/detail/gpu_product.h"

#include <thread>

#include "paddle/fluid/operators/math/detail/blas.h"
#include "paddle/fluid/operators/math/detail/matmul.h"
#include "paddle/fluid/platform/dynload/gpu_blas.h"
#include "paddle/fluid/platform/integer_math.h"
#include "tests/harness/device.h"
#include "tests/operators/math/product_reference.h"

namespace scull::test {
namespace {

namespace detail = math::detail;
using Multiplier = void (*)(const GpuContext&, const detail::StridedProduct&);
constexpr DataType kF32 = DataType::kFloat32;

struct Sizes {
  int64_t batch, m, n, k;
};

// The bits of `flags` transpose a, transpose b, and ask for scalars and gaps between rows.
void ExpectProduct(Multiplier multiply, DataType dtype, const Sizes& sizes, int flags) {
  const auto& [batch, m, n, k] = sizes;
  SCOPED_TRACE(fmt::format("{} batch {} m {} n {} k {} flags {}", dtype, batch, m, n, k, flags));
  const bool transpose_a = (flags & 1) != 0;
  const bool transpose_b = (flags & 2) != 0;
  const int64_t gap = flags / 4;
  const double alpha = gap != 0 ? -0.5 : 1;
  const double beta = gap != 0 ? 0.75 : 0;
  Random random;
  const Array a = random.Values(dtype, Stored({batch, m, k}, transpose_a));
  const Array b = random.Values(dtype, Stored({batch, k, n}, transpose_b));
  const Array c = random.Values(dtype, {batch, m, n});
  const Array want = ProductReference(a, transpose_a, b, transpose_b, c, alpha, beta);
  OnEveryDevice([&](Device& device) {
    const Tensor left = device.Input(a, gap);
    const Tensor right = device.Input(b, 2 * gap);
    Tensor got = beta != 0 ? device.Input(c, 3 * gap) : device.Output(c);
    multiply(
        device.context(),
        {dtype, sizes.m, sizes.n, sizes.k, detail::FactorOf(left, transpose_a),
         detail::FactorOf(right, transpose_b), detail::ResultOf(&got), sizes.batch, alpha, beta});
    device.Expect(got, want, ProductBound(dtype, sizes.k));
  });
}

// Every form in float32, and one in each of the other types.
void ExpectEveryForm(Multiplier multiply, const Sizes& sizes) {
  for (int flags = 0; flags < 8; ++flags) ExpectProduct(multiply, kF32, sizes, flags);
  ExpectProduct(multiply, DataType::kFloat64, sizes, 5);
  ExpectProduct(multiply, DataType::kFloat16, sizes, 6);
  ExpectProduct(multiply, DataType::kBFloat16, sizes, 0);
}

TEST(GpuProduct, KernelsMultiplyFewRowsOrColumns) {
  ExpectEveryForm(detail::MultiplyWithKernels, {2, 5, 19, 70});
  ExpectEveryForm(detail::MultiplyWithKernels, {1, 35, 1, 3});
}

TEST(GpuProduct, KernelsMultiplySmallTiles) {
  ExpectEveryForm(detail::MultiplyWithKernels, {2, 67, 18, 37});
  ExpectProduct(detail::MultiplyWithKernels, kF32, {1, 17, 130, 1}, 0);
}

TEST(GpuProduct, KernelsMultiplyLargeTiles) {
  // They are chosen once there is one for each multiprocessor.
  const int64_t batch = CeilDiv(GpuDevices().devices.at(0).multiprocessors, 2);
  ExpectEveryForm(detail::MultiplyWithKernels, {batch, 70, 131, 19});
}

TEST(GpuProduct, KernelsStrideOverMoreTilesThanBlocks) {
  const int64_t batch = 17 * GpuDevices().devices.at(0).multiprocessors;
  ExpectProduct(detail::MultiplyWithKernels, kF32, {batch, 17, 17, 2}, 0);
  ExpectProduct(detail::MultiplyWithKernels, kF32, {batch, 1, 2, 3}, 0);
}

TEST(GpuProduct, KernelsTakeEmptySizes) {
  for (const Sizes& sizes : {Sizes{2, 3, 4, 0}, {0, 3, 4, 5}, {2, 0, 4, 5}, {2, 30, 0, 5}}) {
    for (const int flags : {0, 7}) ExpectProduct(detail::MultiplyWithKernels, kF32, sizes, flags);
  }
}

TEST(GpuProduct, VendorGetsItsArgumentsInColumnMajorOrder) {
  const dynload::LibraryStatus status = dynload::Status<dynload::GpuBlas>();
  if (!status.available) GTEST_SKIP() << status.detail;
  const Multiplier vendor = [](const GpuContext& context, const detail::StridedProduct& product) {
    const bool done = detail::MultiplyWithVendor(context, product);
    if (product.dtype != DataType::kBFloat16) {  // older devices lack it
      EXPECT_TRUE(done);
    }
    if (!done) detail::MultiplyWithKernels(context, product);
  };
  for (const Sizes& sizes : {Sizes{3, 5, 19, 70}, {1, 1, 7, 3}, {1, 67, 1, 37}}) {
    ExpectEveryForm(vendor, sizes);
  }
}

TEST(GpuProduct, AStrideBeyond32BitsGoesToOurKernels) {
  const Array a(kF32, {1, 3}, {1, 2, 3});
  OnEveryDevice([&](Device& device) {
    const Tensor row = device.Input(a);
    Tensor got = device.Output({kF32, {1, 1}});
    const Matrix<const float> far = {row.data<float>(), 1, 3, (int64_t{1} << 32) + 1};
    detail::Matmul<float>(device.context(), far, far, got.matrix<float>(), {.transpose_b = true});
    device.Expect(got, {kF32, {1, 1}, std::vector<double>{14}});
  });
}

TEST(GpuProduct, ThreadsShareAContext) {
  constexpr int kRepeats = 20;
  Random random;
  const Array a = random.Values(kF32, {9, 6});
  const Array b = random.Values(kF32, {9, 4});
  const Array zeros(kF32, {6, 4});
  const Array want = ProductReference(a, true, b, false, zeros, kRepeats);
  OnEveryDevice([&](Device& device) {
    const Tensor left = device.Input(a);
    const Tensor right = device.Input(b);
    Tensor sums[] = {device.Input(zeros), device.Input(zeros), device.Input(zeros)};
    std::vector<std::thread> threads;
    for (Tensor& sum : sums) {
      threads.emplace_back([&] {
        for (int repeat = 0; repeat < kRepeats; ++repeat) {
          detail::Matmul<float>(device.context(), left.matrix<float>(), right.matrix<float>(),
                                sum.matrix<float>(), {.transpose_a = true, .accumulate = true});
        }
      });
    }
    for (std::thread& thread : threads) thread.join();
    for (const Tensor& sum : sums) device.Expect(sum, want, {kRepeats, 2 * kRepeats});
  });
}

}  // namespace
}  // namespace scull::test
