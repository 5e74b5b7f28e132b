// Internal: what the devices share of batch_norm_training.
#pragma once

#include <cmath>

#include "paddle/fluid/operators/math/detail/batch_norm.h"
#include "paddle/fluid/operators/math/detail/item_loop.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {

// Over some of a channel's elements, with d = x - the channel's first element, so that a large mean
// cancels before it is squared. The last two are 0 without a dy.
struct ChannelSums {
  SCULL_HOST_DEVICE void Add(double deviation, double gradient) {
    d += deviation;
    d_squared += deviation * deviation;
    dy += gradient;
    dy_d += gradient * deviation;
  }
  SCULL_HOST_DEVICE ChannelSums operator+(const ChannelSums& other) const {
    return {d + other.d, d_squared + other.d_squared, dy + other.dy, dy_d + other.dy_d};
  }

  double d;
  double d_squared;
  double dy;
  double dy_d;
};

// How each channel is cut up: into runs of rows if channels are last, and else of each plane.
struct ChannelPieces : ChannelLayout {
  static constexpr int64_t kRows = 64;
  static constexpr int64_t kColumns = 4096;

  // `count` elements, `step` apart.
  struct Piece {
    int64_t first;
    int64_t count;
    int64_t step;
  };

  constexpr int64_t per_channel() const {
    return inner == 1 ? CeilDiv(outer, kRows) : outer * CeilDiv(inner, kColumns);
  }
  constexpr Piece At(int64_t piece, int64_t channel) const {
    if (inner == 1) {
      const int64_t rest = outer - piece * kRows;
      return {piece * kRows * channels + channel, rest < kRows ? rest : kRows, channels};
    }
    const int64_t per_plane = CeilDiv(inner, kColumns);
    const int64_t column = piece % per_plane * kColumns;
    return {(piece / per_plane * channels + channel) * inner + column,
            inner - column < kColumns ? inner - column : kColumns, 1};
  }
};

// Writes sums as [pieces, channels]. `dy` may be null.
template <typename T>
void SumPieces(const CpuContext& context, ChannelPieces pieces, const T* x, const T* dy,
               ChannelSums* sums);
template <typename T>
void SumPieces(const GpuContext& context, ChannelPieces pieces, const T* x, const T* dy,
               ChannelSums* sums);

// Turns a channel's sums into whichever results are not null, forward or backward, and into the map
// for the pass that follows: y or dx = (x - center) gain + shift, and for dx + dy slope.
template <typename T>
struct SettleChannel {
  SCULL_HOST_DEVICE void operator()(Item item) const {
    const int64_t c = item.index;
    const ChannelSums sum = sums[c];
    const bool empty = layout.outer * layout.inner == 0;
    const double count = empty ? 1 : static_cast<double>(layout.outer * layout.inner);
    const double offset = sum.d / count;
    const double mean = empty ? 0 : x[c * layout.inner] + offset;
    const double spread = sum.d_squared / count - offset * offset;
    const double variance = spread < 0 ? 0 : spread;
    const double inverse = 1 / ::sqrt(variance + epsilon);
    const double factor = scale != nullptr ? scale[c] * inverse : inverse;
    const auto put = [c](T* to, double value) {
      if (to != nullptr) to[c] = static_cast<T>(value);
    };
    put(center, mean);
    if (slope != nullptr) {
      const double along_x = empty ? 0 : (sum.dy_d - offset * sum.dy) * inverse;
      put(d_scale, along_x);
      put(d_bias, sum.dy);
      put(slope, factor);
      put(gain, -factor * inverse * along_x / count);
      put(shift, -factor * sum.dy / count);
      return;
    }
    put(gain, factor);
    put(shift, bias != nullptr ? bias[c] : 0);
    put(batch_mean, mean);
    put(inverse_deviation, inverse);
    const double kept = empty ? 1 : momentum;
    if (new_mean != nullptr) put(new_mean, kept * old_mean[c] + (1 - kept) * mean);
    if (new_variance != nullptr) put(new_variance, kept * old_variance[c] + (1 - kept) * variance);
  }

  ChannelLayout layout;
  double epsilon, momentum;
  const ChannelSums* sums;
  const T *x, *scale, *bias, *old_mean, *old_variance;
  T *center, *gain, *shift, *slope;
  T *batch_mean, *inverse_deviation, *new_mean, *new_variance;
  T *d_scale, *d_bias;
};

}  // namespace scull::math::detail
