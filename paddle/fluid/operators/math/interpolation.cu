#include "paddle/fluid/operators/math/detail/interpolation.h"
#include "paddle/fluid/operators/math/detail/planes_gpu.h"

namespace scull::math::detail {
namespace {

template <typename T>
__device__ __forceinline__ T Mix(T a, T b, T weight) {
  return (1 - weight) * a + weight * b;
}

template <typename T, int N>
__global__ void __launch_bounds__(gpu::kElementwiseThreads, kFewBlocks)
    InterpolateKernel(ResizeGeometry g, Matrix<const T> x, Matrix<T> out) {
  using Wide = gpu::Accumulator<T>;
  const int64_t packs = g.channels / N;
  for (int64_t pixel : gpu::GridStride(out.rows * packs)) {
    const int64_t channel = PopCoordinate(pixel, packs) * N;
    int64_t plane = pixel;
    const Neighbours column = g.width.At(PopCoordinate(plane, g.width.out));
    const Neighbours row = g.height.At(PopCoordinate(plane, g.height.out));
    const int64_t above = (plane * g.height.in + row.lower) * g.width.in;
    const int64_t below = (plane * g.height.in + row.upper) * g.width.in;
    const gpu::Pack<T, N> a = gpu::LoadPack<N>(x[above + column.lower] + channel);
    if (g.width.nearest) {
      gpu::StorePack(out[pixel] + channel, a);
      continue;
    }
    const gpu::Pack<T, N> b = gpu::LoadPack<N>(x[above + column.upper] + channel);
    const gpu::Pack<T, N> c = gpu::LoadPack<N>(x[below + column.lower] + channel);
    const gpu::Pack<T, N> d = gpu::LoadPack<N>(x[below + column.upper] + channel);
    gpu::Pack<Wide, N> results;
#pragma unroll
    for (int i = 0; i < N; ++i) {
      results[i] =
          Mix<Wide>(Mix<Wide>(gpu::Widen(a[i]), gpu::Widen(b[i]), column.weight),
                    Mix<Wide>(gpu::Widen(c[i]), gpu::Widen(d[i]), column.weight), row.weight);
    }
    StoreNarrowed<T, N>(out[pixel] + channel, results);
  }
}

// The readers of each row, and then of each column.
__global__ void FindReaders(ResizeGeometry g, Interval* readers) {
  for (const int64_t i : gpu::GridStride(g.height.in + g.width.in)) {
    readers[i] = i < g.height.in ? g.height.Readers(i) : g.width.Readers(i - g.height.in);
  }
}

template <typename T, int N>
__global__ void __launch_bounds__(gpu::kElementwiseThreads, kFewBlocks)
    InterpolateGradKernel(ResizeGeometry g, const Interval* readers, Matrix<const T> dout,
                          Matrix<T> dx) {
  using Wide = gpu::Accumulator<T>;
  const int64_t packs = g.channels / N;
  for (int64_t pixel : gpu::GridStride(dx.rows * packs)) {
    const int64_t channel = PopCoordinate(pixel, packs) * N;
    int64_t plane = pixel;
    const int64_t w = PopCoordinate(plane, g.width.in);
    const int64_t h = PopCoordinate(plane, g.height.in);
    const Interval rows = readers[h];
    const Interval columns = readers[g.height.in + w];
    gpu::Pack<Wide, N> sums = {};
    for (int64_t oh = rows.begin; oh < rows.end; ++oh) {
      const Wide row_weight = g.height.At(oh).WeightOf<Wide>(h);
      const int64_t first = (plane * g.height.out + oh) * g.width.out;
      for (int64_t ow = columns.begin; ow < columns.end; ++ow) {
        const Wide weight = row_weight * g.width.At(ow).WeightOf<Wide>(w);
        const gpu::Pack<T, N> terms = gpu::LoadPack<N>(dout[first + ow] + channel);
#pragma unroll
        for (int i = 0; i < N; ++i) sums[i] += weight * gpu::Widen(terms[i]);
      }
    }
    StoreNarrowed<T, N>(dx[pixel] + channel, sums);
  }
}

}  // namespace

void Interpolate(const GpuContext& context, const ResizeGeometry& g, const Tensor& x, Tensor* out) {
  VisitPixelPacks(x, out, g.channels, [&]<typename T, int N>(Matrix<const T> from, Matrix<T> to) {
    gpu::LaunchElementwise(context, InterpolateKernel<T, N>, out->numel() / N, g, from, to);
  });
}

void InterpolateGrad(const GpuContext& context, const ResizeGeometry& g, const Tensor& dout,
                     Tensor* dx) {
  Scratch scratch(context);
  auto* const readers = scratch.Take<Interval>(g.height.in + g.width.in);
  gpu::LaunchElementwise(context, FindReaders, g.height.in + g.width.in, g, readers);
  VisitPixelPacks(dout, dx, g.channels, [&]<typename T, int N>(Matrix<const T> from, Matrix<T> to) {
    gpu::LaunchElementwise(context, InterpolateGradKernel<T, N>, dx->numel() / N, g, readers, from,
                           to);
  });
}

}  // namespace scull::math::detail
