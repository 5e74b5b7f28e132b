// Tensors past 2^31 elements, whose values are closed forms of their positions.
#pragma once

#include <gtest/gtest.h>

#include <functional>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/cpu_context.h"

namespace scull::test {

inline constexpr int64_t kMark = int64_t{1} << 31;
inline constexpr int64_t kCount = kMark + (1 << 24);  // 129 * 2^24

// It is prime, so an index that loses a high bit reads another value.
inline constexpr int64_t kPeriod = 251;

// Element i of an input. Any kPeriod in a row add up to 0, and short sums are exact.
constexpr double Pattern(int64_t i) {
  constexpr int64_t kMiddle = kPeriod / 2;
  return static_cast<double>(i % kPeriod - kMiddle) / 64;
}

// A small tensor of the pattern.
Tensor Patterned(const Shape& shape);

// The sum of term(i) for i below `count`.
double Sum(int64_t count, const std::function<double(int64_t)>& term);

// The element at a row-major position.
using ClosedForm = std::function<double(int64_t)>;

// Compares both ends of a float32 or int64 tensor, what lies around each power of two, and some
// thousands of elements between. The error allowed is `tolerance` times (1 + |want|).
void ExpectElements(const Tensor& got, const ClosedForm& want, double tolerance = 0);

// Its tests share the memory of one input and one output, of kCount floats each.
class Functors : public testing::Test {
 protected:
  static void SetUpTestSuite();
  static void TearDownTestSuite();

  // The pattern.
  static Tensor Input(const Shape& shape);
  // It is NaN where ExpectElements looks, and starts `first` elements into the shared memory.
  static Tensor Output(const Shape& shape, int64_t first = 0);

  // Changes an element of the input until the test ends.
  void Plant(int64_t position, float value);
  void TearDown() override;

  const CpuContext cpu_;

 private:
  static inline Tensor input_;
  static inline Tensor output_;
  std::vector<int64_t> planted_;
};

}  // namespace scull::test
