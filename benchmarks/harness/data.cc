#include "benchmarks/harness/data.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

uint64_t random_state = 0;

// Knuth's linear congruential generator, whose high bits are good enough, and quick.
double Uniform() {
  random_state = random_state * 6364136223846793005 + 1442695040888963407;
  return static_cast<double>(random_state >> 40) * 0x1p-24;
}

// Rounds towards zero, and only within the type's range.
uint16_t HalfBits(DataType dtype, float value) {
  const auto bits = std::bit_cast<uint32_t>(value);
  if (dtype == DataType::kBFloat16) return bits >> 16;
  // The factor moves the exponent from a float's bias to a half's.
  return (bits >> 16 & 0x8000) | std::bit_cast<uint32_t>(std::abs(value) * 0x1p-112F) >> 13;
}

}  // namespace

void RestartRandomData() { random_state = 1; }

Tensor RandomTensor(const Shape& shape, DataType dtype, double low, double high) {
  Tensor host(dtype, shape);
  const auto next = [&] { return low + (high - low) * Uniform(); };
  if (IsHalf(dtype)) {
    std::generate_n(reinterpret_cast<uint16_t*>(host.raw_data()), host.numel(),
                    [&] { return HalfBits(dtype, static_cast<float>(next())); });
  } else {
    VisitType<bool, int8_t, uint8_t, int16_t, int32_t, int64_t, float, double>(
        dtype, [&]<typename T>() {
          std::generate_n(host.data<T>(), host.numel(), [&] {
            return static_cast<T>(IsFloat(kDataTypeOf<T>) ? next() : std::floor(next()));
          });
        });
  }
  return context().place().is_cpu() ? host : host.CopyTo(context(), context().place());
}

Lod SkewedLod(int64_t sequences, int64_t mean_length) {
  // Multiples of the golden ratio spread evenly over [0, 1), in no order.
  std::vector<double> shares = {0};
  for (int64_t i = 1; i <= sequences; ++i) {
    const double quantile = std::fmod(static_cast<double>(i) * std::numbers::phi, 1);
    shares.push_back(shares.back() + 0.25 - std::log(1 - 0.99 * quantile));
  }
  // Each sequence has one row, and its share of the others.
  const auto others = static_cast<double>(sequences * (mean_length - 1));
  std::vector<int64_t> offsets = {0};
  for (int64_t i = 1; i <= sequences; ++i) {
    offsets.push_back(i + std::llround(others * shares[i] / shares.back()));
  }
  return Lod(Offsets(offsets)).WithDeviceCopy(context());
}

Tensor RandomRagged(int64_t sequences, int64_t mean_length, int64_t width, DataType dtype,
                    double low, double high) {
  return RandomTensor({sequences * mean_length, width}, dtype, low, high)
      .WithLod(SkewedLod(sequences, mean_length));
}

}  // namespace scull::bench
