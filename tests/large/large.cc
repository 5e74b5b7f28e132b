#include "tests/large/large.h"

#include <algorithm>
#include <cmath>

namespace scull::test {
namespace {

std::vector<int64_t> CheckedPositions(int64_t count) {
  constexpr int64_t kNear = 300;
  constexpr int64_t kBetween = 4099;
  std::vector<int64_t> positions;
  const auto add_around = [&](int64_t middle) {
    for (int64_t i = std::max<int64_t>(middle - kNear, 0); i < std::min(middle + kNear, count);
         ++i) {
      positions.push_back(i);
    }
  };
  add_around(count);
  for (int64_t power = 256; power < count; power *= 2) add_around(power);
  for (int64_t i = 0; i < count; i += count / kBetween | 1) positions.push_back(i);
  return positions;
}

void FillWithPattern(const CpuContext& cpu, Tensor& tensor) {
  float period[kPeriod];
  for (int64_t i = 0; i < kPeriod; ++i) period[i] = static_cast<float>(Pattern(i));
  float* const data = tensor.data<float>();
  const int64_t count = tensor.numel();
  cpu.ParallelFor(count / kPeriod + 1, kPeriod, [&](int64_t begin, int64_t end) {
    for (int64_t first = begin * kPeriod; first < end * kPeriod; first += kPeriod) {
      std::copy_n(period, std::min(kPeriod, count - first), data + first);
    }
  });
}

}  // namespace

Tensor Patterned(const Shape& shape) {
  Tensor tensor(DataType::kFloat32, shape);
  FillWithPattern(CpuContext(1), tensor);
  return tensor;
}

double Sum(int64_t count, const std::function<double(int64_t)>& term) {
  double sum = 0;
  for (int64_t i = 0; i < count; ++i) sum += term(i);
  return sum;
}

void ExpectElements(const Tensor& got, const ClosedForm& want, double tolerance) {
  ASSERT_GT(got.numel(), 0);
  for (const int64_t i : CheckedPositions(got.numel())) {
    const double value = got.dtype() == DataType::kInt64
                             ? static_cast<double>(got.data<int64_t>()[i])
                             : double{got.data<float>()[i]};
    const double wanted = want(i);
    ASSERT_NEAR(value, wanted, tolerance * (1 + std::abs(wanted)))
        << "at " << i << " of " << ToString(got);
  }
}

void Functors::SetUpTestSuite() {
  input_ = Tensor(DataType::kFloat32, {kCount});
  output_ = Tensor(DataType::kFloat32, {kCount});
  FillWithPattern(CpuContext(), input_);
}

void Functors::TearDownTestSuite() { input_ = output_ = Tensor(); }

Tensor Functors::Input(const Shape& shape) { return input_.Slice(0, shape.numel()).Reshape(shape); }

Tensor Functors::Output(const Shape& shape, int64_t first) {
  Tensor output = output_.Slice(first, shape.numel()).Reshape(shape);
  for (const int64_t i : CheckedPositions(output.numel())) output.data<float>()[i] = NAN;
  return output;
}

void Functors::Plant(int64_t position, float value) {
  planted_.push_back(position);
  input_.data<float>()[position] = value;
}

void Functors::TearDown() {
  for (const int64_t i : planted_) input_.data<float>()[i] = static_cast<float>(Pattern(i));
}

}  // namespace scull::test
