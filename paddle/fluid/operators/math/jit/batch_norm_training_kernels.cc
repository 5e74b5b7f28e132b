#include "paddle/fluid/operators/math/jit/batch_norm_training_kernels.h"

#define SCULL_SIMD_FILE "paddle/fluid/operators/math/jit/batch_norm_training_kernels.cc"
#include "paddle/fluid/operators/math/jit/targets.h"
#include "paddle/fluid/operators/math/jit/widen-inl.h"

HWY_BEFORE_NAMESPACE();
namespace scull::math::jit::HWY_NAMESPACE {
namespace {

using detail::ChannelSums;
using Piece = detail::ChannelPieces::Piece;
using Wide = Vec<double>;

// ChannelSums of `count` vectors, lane by lane, for `take` to reduce or to store.
template <typename T, typename Take>
HWY_INLINE void SumVectors(Piece vectors, Wide origin, const T* x, const T* dy, const Take& take) {
  Wide d = Splat<double>(0), d_squared = d, gradients = d, products = d;
  for (int64_t i = 0, at = vectors.first; i < vectors.count; ++i, at += vectors.step) {
    const Wide deviation = hn::Sub(LoadWide(x + at), origin);
    d = hn::Add(d, deviation);
    d_squared = hn::MulAdd(deviation, deviation, d_squared);
    if (dy == nullptr) continue;
    const Wide gradient = LoadWide(dy + at);
    gradients = hn::Add(gradients, gradient);
    products = hn::MulAdd(gradient, deviation, products);
  }
  take(d, d_squared, gradients, products);
}

template <typename T>
HWY_INLINE ChannelSums SumScalars(Piece piece, double origin, const T* x, const T* dy) {
  ChannelSums sums = {};
  for (int64_t i = 0, at = piece.first; i < piece.count; ++i, at += piece.step) {
    sums.Add(x[at] - origin, dy != nullptr ? dy[at] : 0);
  }
  return sums;
}

template <typename T>
HWY_FLATTEN ChannelSums SumRun(Piece run, double origin, const T* x, const T* dy) {
  const int64_t lanes = Lanes<double>();
  const int64_t rest = run.count % lanes;
  ChannelSums sums = SumScalars({run.first + run.count - rest, rest, 1}, origin, x, dy);
  SumVectors({run.first, run.count / lanes, lanes}, Splat<double>(origin), x, dy,
             [&](Wide a, Wide b, Wide c, Wide d) HWY_ATTR {
               sums = sums + ChannelSums{TotalOfLanes(a), TotalOfLanes(b), TotalOfLanes(c),
                                         TotalOfLanes(d)};
             });
  return sums;
}

template <typename T>
HWY_FLATTEN void SumRows(Piece rows, const T* x, const T* dy, ChannelSums* sums) {
  const int64_t lanes = Lanes<double>();
  int64_t channel = 0;
  for (; channel + lanes <= rows.step; channel += lanes) {
    SumVectors({rows.first + channel, rows.count, rows.step}, LoadWide(x + channel), x, dy,
               [&](Wide a, Wide b, Wide c, Wide d) HWY_ATTR {
                 hn::StoreInterleaved4(a, b, c, d, Tag<double>(), &sums[channel].d);
               });
  }
  for (; channel < rows.step; ++channel) {
    sums[channel] = SumScalars({rows.first + channel, rows.count, rows.step}, x[channel], x, dy);
  }
}

template <typename T>
const BatchNormTrainingKernels<T>& Table() {
  static constexpr BatchNormTrainingKernels<T> kKernels = {SumRun<T>, SumRows<T>};
  return kKernels;
}

}  // namespace
}  // namespace scull::math::jit::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace scull::math::jit {

template <typename T>
const BatchNormTrainingKernels<T>& BatchNormTrainingKernels<T>::For(Isa isa) {
  return SCULL_CHOOSE_KERNELS(BatchNormTrainingKernels, Table<T>, isa);
}

template struct BatchNormTrainingKernels<float>;
template struct BatchNormTrainingKernels<double>;

}  // namespace scull::math::jit
#endif
