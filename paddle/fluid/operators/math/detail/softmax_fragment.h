// Internal, for GPU sources: the arithmetic of softmax on the elements in one thread's registers.
//
// ForwardFragment and BackwardFragment have one interface, so each kernel serves both directions:
// Load some elements, Measure them, combine the Stats of the whole line, and Store the results.
#pragma once

#include <limits>

#include "paddle/fluid/operators/math/detail/softmax.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail {

// As many elements as fill 16 registers.
template <typename T>
inline constexpr int kFragmentSize = 64 / sizeof(gpu::Accumulator<T>);

// Where a fragment's packs lie. Pack i exists if i * step < remaining.
struct FragmentPlace {
  __device__ bool Has(int pack) const { return pack * step < remaining; }
  __device__ int64_t Offset(int pack) const { return first + pack * stride; }

  int64_t first;
  int64_t stride;
  int step;
  int remaining;
};

// The maximum of some logits and their sum of e^(x - max). A maximum is at least the lowest finite
// number, so that masked logits give 0 even if there are no others. A running sum is a double, so
// that its error does not grow with the line.
template <typename Real>
struct LogitStats {
  __device__ static LogitStats None() { return {std::numeric_limits<Real>::lowest(), 0}; }

  __device__ void Add(const LogitStats& other) {
    const Real larger = gpu::Max()(max, other.max);
    sum = sum * gpu::Exp(max - larger) + other.sum * gpu::Exp(other.max - larger);
    max = larger;
  }

  // `reduce(value, identity, op)` combines a value over the threads of a line.
  template <typename Reduce>
  __device__ LogitStats Total(Reduce reduce) const {
    const Real largest = reduce(max, None().max, gpu::Max());
    return {largest, reduce(static_cast<Real>(sum) * gpu::Exp(max - largest), Real{0}, gpu::Sum())};
  }

  Real max;
  double sum;
};

template <typename Real>
struct GradientStats {
  __device__ static GradientStats None() { return {0}; }

  __device__ void Add(const GradientStats& other) { sum += other.sum; }

  template <typename Reduce>
  __device__ GradientStats Total(Reduce reduce) const {
    return {reduce(static_cast<Real>(sum), Real{0}, gpu::Sum())};
  }

  double sum;
};

template <typename T, int N>
class ForwardFragment {
 public:
  using Element = T;
  using Real = gpu::Accumulator<T>;
  using Stats = LogitStats<Real>;
  static constexpr int kPack = N;
  static constexpr int kPacks = kFragmentSize<T> / N;

  __device__ __forceinline__ void Load(const SoftmaxArrays<T>& arrays, const FragmentPlace& place) {
    gpu::Pack<T, N> packs[kPacks];
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      for (T& value : packs[i].values) value = gpu::Narrow<T>(-gpu::Infinity<Real>());
      if (place.Has(i)) packs[i] = gpu::LoadPack<N>(arrays.in + place.Offset(i));
    }
#pragma unroll
    for (int i = 0; i < kPacks * N; ++i) values_[i] = gpu::Widen(packs[i / N][i % N]);
  }

  // Softmax keeps the exponentials, so that Store has only to scale them.
  __device__ __forceinline__ Stats Measure(bool log, const FragmentPlace& place) {
    max_ = Stats::None().max;
#pragma unroll
    for (int i = 0; i < kPacks * N; ++i) max_ = values_[i] > max_ ? values_[i] : max_;
    Real sum = 0;
#pragma unroll
    for (int i = 0; i < kPacks * N; ++i) {
      if (!place.Has(i / N)) break;
      const Real power = gpu::Exp(values_[i] - max_);
      sum += power;
      if (!log) values_[i] = power;
    }
    return {max_, sum};
  }

  __device__ __forceinline__ void Store(bool log, const SoftmaxArrays<T>& arrays,
                                        const FragmentPlace& place, const Stats& line) const {
    const auto sum = static_cast<Real>(line.sum);
    const Real norm = log ? gpu::Log(sum) : gpu::Exp(max_ - line.max) / sum;
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      if (!place.Has(i)) break;
      gpu::Pack<T, N> y;
#pragma unroll
      for (int j = 0; j < N; ++j) {
        const Real value = values_[i * N + j];
        y[j] = gpu::Narrow<T>(log ? value - line.max - norm : value * norm);
      }
      gpu::StorePack(arrays.out + place.Offset(i), y);
    }
  }

 private:
  Real values_[kPacks * N];
  Real max_;
};

template <typename T, int N>
class BackwardFragment {
 public:
  using Element = T;
  using Real = gpu::Accumulator<T>;
  using Stats = GradientStats<Real>;
  static constexpr int kPack = N;
  static constexpr int kPacks = kFragmentSize<T> / 2 / N;  // of each input

  __device__ __forceinline__ void Load(const SoftmaxArrays<T>& arrays, const FragmentPlace& place) {
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      y_[i] = dy_[i] = {};
      if (!place.Has(i)) continue;
      y_[i] = gpu::LoadPack<N>(arrays.in + place.Offset(i));
      dy_[i] = gpu::LoadPack<N>(arrays.dy + place.Offset(i));
    }
  }

  __device__ __forceinline__ Stats Measure(bool log, const FragmentPlace& /*place*/) const {
    Real sum = 0;
#pragma unroll
    for (int i = 0; i < kPacks * N; ++i) {
      sum += gpu::Widen(dy_[i / N][i % N]) * (log ? Real{1} : gpu::Widen(y_[i / N][i % N]));
    }
    return {sum};
  }

  __device__ __forceinline__ void Store(bool log, const SoftmaxArrays<T>& arrays,
                                        const FragmentPlace& place, const Stats& line) const {
    const auto sum = static_cast<Real>(line.sum);
#pragma unroll
    for (int i = 0; i < kPacks; ++i) {
      if (!place.Has(i)) break;
      gpu::Pack<T, N> dx;
#pragma unroll
      for (int j = 0; j < N; ++j) {
        const Real y = gpu::Widen(y_[i][j]);
        const Real dy = gpu::Widen(dy_[i][j]);
        dx[j] = gpu::Narrow<T>(log ? dy - gpu::Exp(y) * sum : y * (dy - sum));
      }
      gpu::StorePack(arrays.out + place.Offset(i), dx);
    }
  }

 private:
  gpu::Pack<T, N> y_[kPacks];
  gpu::Pack<T, N> dy_[kPacks];
};

}  // namespace scull::math::detail
