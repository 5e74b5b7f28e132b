// The harness of the functor tests. One test file serves both cc_test and nv_test:
//
//   TEST(Relu, MatchesReference) {
//     const Array x = Random().Values(DataType::kFloat32, {3, 17});
//     const Array want = Reference(x);
//     OnEveryDevice([&](Device& device) {
//       Tensor y = device.Output(want);
//       ReluFunctor<Context>()(device.context(), device.Input(x), &y);
//       device.Expect(y, want, {.relative = 1});
//     });
//   }
//
// On the CPU the body runs for each instruction set on 1, 2 and 5 threads; on the emulator, for
// each warp size and thread order. Thread counts and orders must all give the same bits.
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <string>
#include <vector>

#include "tests/harness/array.h"
#include "tests/harness/variants.h"

#ifdef SCULL_TEST_GPU
#include "paddle/fluid/platform/gpu/gpu_context.h"
#else
#include "paddle/fluid/platform/cpu_context.h"
#endif

namespace scull::test {

inline constexpr DataType kFloatTypes[] = {DataType::kFloat32, DataType::kFloat64};

#ifdef SCULL_TEST_GPU
using Context = GpuContext;
constexpr DataType kFloatAndHalfTypes[] = {DataType::kFloat32, DataType::kFloat64,
                                           DataType::kFloat16, DataType::kBFloat16};
#else
using Context = CpuContext;
constexpr DataType kFloatAndHalfTypes[] = {DataType::kFloat32, DataType::kFloat64};
#endif

// Each element may be off by (relative |want| + absolute) epsilons of its type, or by `floor`. The
// default is exact. NaN and infinities must match.
struct Bound {
  double relative = 0;
  double absolute = 0;
  double floor = 0;
};

// Central differences are themselves good to about 1e-8, which matters in float64.
inline constexpr Bound kGradientBound = {.relative = 32, .absolute = 32, .floor = 1e-7};

class Device {
 public:
  using Bits = std::vector<std::byte>;

  Device(const Variant& variant, std::vector<Bits>& family_bits)
      : variant_(variant), family_bits_(family_bits) {}

  template <typename As = Context>
  const As& context() const {
    return static_cast<const As&>(variant_.context);
  }

  // A copy on the device. With a `gap`, rows lie that many elements apart, with NaN between.
  Tensor Input(const Array& array, int64_t gap = 0) const;
  // A tensor of that type and shape, full of NaN (all bits set), that cannot be resized.
  Tensor Output(const Array& like, int64_t gap = 0) const;

  Array Read(const Tensor& tensor) const;
  // Compares type, shape, LoD and each element, and the bits with those of the family's first run.
  void Expect(const Tensor& got, const Array& want, Bound bound = {});

  // Expects `call`, or the wait for it, to throw an Error whose message has all of `words`.
  void ExpectError(const std::vector<std::string>& words, const std::function<void()>& call) const;

 private:
  Tensor Make(const Array& array, int64_t gap, bool with_values) const;

  const Variant& variant_;
  std::vector<Bits>& family_bits_;
  size_t compared_ = 0;
};

void OnEveryDevice(const std::function<void(Device&)>& body);

// The same as Device::ExpectError, for tests that need no device.
void ExpectError(const std::vector<std::string>& words, const std::function<void()>& call);

}  // namespace scull::test
