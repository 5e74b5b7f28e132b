#include "paddle/fluid/operators/math/detail/planes_gpu.h"
#include "paddle/fluid/operators/math/detail/pooling.h"

namespace scull::math::detail {
namespace {

// The neighbouring lanes that share a large window: `columns` along it, and `rows` down.
struct Team {
  constexpr int size() const { return columns * rows; }

  int columns;
  int rows;
};

Team TeamFor(const PoolGeometry& g) {
  constexpr int64_t kLeastTaps = 4;  // of a lane, along an axis
  Team team = {1, 1};
  const auto grow = [&](const PoolAxis& axis, int& lanes) {
    const int64_t taps = axis.Window(axis.out / 2).size();
    while (team.size() < gpu::kMinWarpSize && 2 * kLeastTaps * lanes <= taps) lanes *= 2;
  };
  grow(g.width, team.columns);
  grow(g.height, team.rows);
  return team;
}

template <typename T>
struct Mean {
  __device__ void Add(T term, int32_t /*position*/) { line += term; }
  __device__ void EndLine() {
    value += line;
    line = 0;
  }
  __device__ void Merge(const Mean& other) { value += other.value; }
  __device__ T Finish(T divisor, int32_t* /*index*/) const { return value / divisor; }

  T value = 0;
  T line = 0;
};

template <typename T>
struct Maximum {
  __device__ void Add(T term, int32_t at) {
    if (position < 0 || BeatsMaximum(term, value)) *this = {term, at};
  }
  __device__ void EndLine() {}
  __device__ void Merge(const Maximum& other) {
    if (other.position < 0) return;
    const bool wins = other.position < position ? !BeatsMaximum(value, other.value)
                                                : position < 0 || BeatsMaximum(other.value, value);
    if (wins) *this = other;
  }
  __device__ T Finish(T /*divisor*/, int32_t* index) const {
    if (index != nullptr) *index = position;
    return value;
  }

  T value = kMaximumOfNothing;
  int32_t position = -1;
};

template <typename T, int N, template <typename> typename Reduction>
__global__ void __launch_bounds__(gpu::kElementwiseThreads, kFewBlocks)
    PoolKernel(PoolGeometry g, Team team, Matrix<const T> x, Matrix<T> out, int32_t* index) {
  using Wide = gpu::Accumulator<T>;
  const int64_t packs = g.channels / N;
  for (int64_t pixel : gpu::GridStride(out.rows * packs * team.size())) {
    const int64_t column = PopCoordinate(pixel, team.columns);
    const int64_t row = PopCoordinate(pixel, team.rows);
    const int64_t channel = PopCoordinate(pixel, packs) * N;
    const PoolWindow at(g, pixel);
    Reduction<Wide> totals[N];
    for (int64_t d = at.depth.begin; d < at.depth.end; ++d) {
      for (int64_t h = at.height.begin + row; h < at.height.end; h += team.rows) {
        for (int64_t w = at.width.begin + column; w < at.width.end; w += team.columns) {
          const auto position = static_cast<int32_t>(g.Position(d, h, w));
          const gpu::Pack<T, N> terms = gpu::LoadPack<N>(x[at.plane_start + position] + channel);
#pragma unroll
          for (int i = 0; i < N; ++i) totals[i].Add(gpu::Widen(terms[i]), position);
        }
#pragma unroll
        for (int i = 0; i < N; ++i) totals[i].EndLine();
      }
    }
    for (int mask = team.size() / 2; mask > 0; mask /= 2) {
#pragma unroll
      for (int i = 0; i < N; ++i) totals[i].Merge(gpu::ShuffleXor(totals[i], mask, team.size()));
    }
    if (column != 0 || row != 0) continue;
    const Wide divisor = g.Divisor<Wide>(at.od, at.oh, at.ow);
    gpu::Pack<Wide, N> results;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      const int64_t element = pixel * g.channels + channel + i;
      results[i] = totals[i].Finish(divisor, index != nullptr ? index + element : nullptr);
    }
    StoreNarrowed<T, N>(out[pixel] + channel, results);
  }
}

// Each pixel gathers from the windows that hold it.
template <typename T, int N>
__global__ void __launch_bounds__(gpu::kElementwiseThreads, kFewBlocks)
    PoolGradKernel(PoolGeometry g, const int32_t* index, Matrix<const T> dout, Matrix<T> dx) {
  using Wide = gpu::Accumulator<T>;
  const int64_t packs = g.channels / N;
  for (int64_t pixel : gpu::GridStride(dx.rows * packs)) {
    const int64_t channel = PopCoordinate(pixel, packs) * N;
    int64_t plane = pixel;
    const Interval width = g.width.Covering(PopCoordinate(plane, g.width.in));
    const Interval height = g.height.Covering(PopCoordinate(plane, g.height.in));
    const Interval depth = g.depth.Covering(PopCoordinate(plane, g.depth.in));
    const int64_t position = pixel - plane * g.in_pixels();
    gpu::Pack<Wide, N> sums = {};
    for (int64_t d = depth.begin; d < depth.end; ++d) {
      for (int64_t h = height.begin; h < height.end; ++h) {
        const int64_t row = ((plane * g.depth.out + d) * g.height.out + h) * g.width.out;
        for (int64_t w = width.begin; w < width.end; ++w) {
          const gpu::Pack<T, N> terms = gpu::LoadPack<N>(dout[row + w] + channel);
          if (index == nullptr) {
            const Wide divisor = g.Divisor<Wide>(d, h, w);
#pragma unroll
            for (int i = 0; i < N; ++i) sums[i] += gpu::Widen(terms[i]) / divisor;
          } else {
            const int32_t* const chosen = index + (row + w) * g.channels + channel;
#pragma unroll
            for (int i = 0; i < N; ++i) sums[i] += chosen[i] == position ? gpu::Widen(terms[i]) : 0;
          }
        }
      }
    }
    StoreNarrowed<T, N>(dx[pixel] + channel, sums);
  }
}

}  // namespace

void Pool(const GpuContext& context, const PoolGeometry& g, const Tensor& x, Tensor* out,
          int32_t* index) {
  const Team team = TeamFor(g);
  VisitPixelPacks(x, out, g.channels, [&]<typename T, int N>(Matrix<const T> from, Matrix<T> to) {
    gpu::LaunchElementwise(context, g.average ? PoolKernel<T, N, Mean> : PoolKernel<T, N, Maximum>,
                           out->numel() / N * team.size(), g, team, from, to, index);
  });
}

void PoolGrad(const GpuContext& context, const PoolGeometry& g, const int32_t* index,
              const Tensor& dout, Tensor* dx) {
  VisitPixelPacks(dout, dx, g.channels, [&]<typename T, int N>(Matrix<const T> from, Matrix<T> to) {
    gpu::LaunchElementwise(context, PoolGradKernel<T, N>, dx->numel() / N, g, index, from, to);
  });
}

}  // namespace scull::math::detail
