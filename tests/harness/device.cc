#include "tests/harness/device.h"

#include <cmath>
#include <map>

#include "tests/harness/encoding.h"

namespace scull::test {
namespace {

bool Within(double got, double want, DataType dtype, Bound bound) {
  if (!std::isfinite(want)) return std::isnan(want) ? std::isnan(got) : got == want;
  const double magnitude = std::max(std::abs(want), SmallestNormal(dtype));
  const double allowed = (bound.relative * magnitude + bound.absolute) * Epsilon(dtype);
  return std::abs(got - want) <= std::max(allowed, bound.floor);
}

}  // namespace

Tensor Device::Make(const Array& array, int64_t gap, bool with_values) const {
  const int rank = array.shape.rank();
  const int64_t columns = rank > 0 ? array.shape.back() : 1;
  Shape padded = array.shape;
  if (gap > 0) padded[rank - 1] += gap;
  Tensor tensor(variant_.allocator);
  tensor.Resize(variant_.context, array.dtype, padded);

  // The gap comes first, so that the last row still ends at the guard page.
  Bits bytes(tensor.bytes(), std::byte{0xFF});
  for (int64_t i = 0; with_values && i < array.size(); ++i) {
    Encode(array.dtype, array[i], &bytes[(i + (i / columns + 1) * gap) * SizeOf(array.dtype)]);
  }
  variant_.context.Copy(
      {tensor.raw_data(), tensor.place(), bytes.data(), Place::Cpu(), tensor.bytes()});
  return gap > 0 ? tensor.Columns(gap, columns) : tensor.Reshape(array.shape);
}

Tensor Device::Input(const Array& array, int64_t gap) const {
  return Make(array, gap, true).WithLod(array.lod);
}

Tensor Device::Output(const Array& like, int64_t gap) const { return Make(like, gap, false); }

Array Device::Read(const Tensor& tensor) const {
  const Tensor host = tensor.CopyTo(variant_.context, Place::Cpu());
  Array array(host.dtype(), host.shape(), host.lod());
  for (int64_t i = 0; i < array.size(); ++i) {
    array[i] = Decode(array.dtype, host.raw_data() + i * SizeOf(array.dtype));
  }
  return array;
}

void Device::Expect(const Tensor& got, const Array& want, Bound bound) {
  SCOPED_TRACE(fmt::format("comparison {} of the body", compared_ + 1));
  Array actual = Read(got);
  for (double& value : actual.values)
    value = std::isnan(value) ? NAN : value;  // payloads may differ
  const auto bits = std::as_bytes(std::span(actual.values));
  if (compared_ == family_bits_.size()) family_bits_.emplace_back(bits.begin(), bits.end());
  EXPECT_TRUE(Bits(bits.begin(), bits.end()) == family_bits_[compared_++])
      << "the bits differ from those of the first run on " << variant_.family;

  ASSERT_EQ(ToString(got), fmt::format("{}{}", want.dtype, want.shape));
  ASSERT_TRUE(got.lod() == want.lod) << fmt::format("LoD {}, want {}", got.lod(), want.lod);
  for (int64_t i = 0; i < want.size(); ++i) {
    ASSERT_TRUE(Within(actual[i], want[i], want.dtype, bound))
        << fmt::format("element {} of {} is {}, want {}", i, got, actual[i], want[i]);
  }
}

void Device::ExpectError(const std::vector<std::string>& words,
                         const std::function<void()>& call) const {
  test::ExpectError(words, [&] {
    call();
    variant_.context.Synchronize();
  });
}

void OnEveryDevice(const std::function<void(Device&)>& body) {
  std::map<std::string, std::vector<Device::Bits>> bits;
  ForEachVariant([&](const Variant& variant) {
    if (testing::Test::HasFailure()) return;  // one report is enough
    SCOPED_TRACE(variant.name);
    Device device(variant, bits[variant.family]);
    body(device);
    variant.context.Synchronize();
  });
}

void ExpectError(const std::vector<std::string>& words, const std::function<void()>& call) {
  try {
    call();
    ADD_FAILURE() << "no error; expected one that says " << testing::PrintToString(words);
  } catch (const Error& error) {
    for (const std::string& word : words) {
      EXPECT_NE(std::string(error.what()).find(word), std::string::npos)
          << '"' << error.what() << "\" does not say \"" << word << '"';
    }
  }
}

}  // namespace scull::test
