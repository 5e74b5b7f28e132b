// The threads along x share a line. Where the classes are not the last axis, one thread takes each
// line, and its neighbours the neighbouring ones.
#include "paddle/fluid/operators/math/detail/cross_entropy.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/logit_line_gpu.h"

namespace scull::math::detail {
namespace {

// Whether the line has a loss.
template <typename T>
__device__ bool Counts(const CrossEntropyArrays<T>& a, int64_t line, gpu::FaultSink faults) {
  if (!a.HasBadLabel(line)) return !a.Ignores(line);
  faults.Report(a.lines.length, a.hard[line], line);
  return false;
}

template <typename T, int N>
__global__ void __launch_bounds__(kMostThreadsInRow, 1)
    Loss(CrossEntropyArrays<T> a, bool from_logits, gpu::FaultSink faults) {
  using Real = gpu::Accumulator<T>;
  const int64_t stride = a.lines.inner;
  for (int64_t line = FirstRow(); line < a.count(); line += RowStep()) {
    const int64_t first = a.First(line);
    const T* const x = a.x + first;
    Real loss = 0;
    Real matched = 0;
    if (Counts(a, line, faults)) {
      LogNormalizer<Real> normalizer = {};
      if (from_logits) normalizer = MeasureLogits<N>(x, a.lines.length, stride);
      const auto log = [&](Real value) {
        return from_logits ? normalizer.LogProbability(value) : FiniteLog(gpu::Log(value));
      };
      if (a.soft == nullptr) {
        matched = gpu::Widen(x[a.hard[line] * stride]);
        loss = -log(matched);
      } else {
        double sum = 0;
        for (int64_t k = threadIdx.x * N; k < a.lines.length; k += blockDim.x * N) {
          const auto values = gpu::LoadPack<N>(x + k * stride);
          const auto weights = gpu::LoadPack<N>(a.soft + first + k * stride);
          Real terms = 0;
#pragma unroll
          for (int i = 0; i < N; ++i) {
            const Real weight = gpu::Widen(weights[i]);
            if (weight != 0) terms += weight * log(gpu::Widen(values[i]));
          }
          sum -= terms;
        }
        loss = BlockRowReduce(static_cast<Real>(sum), Real{0}, gpu::Sum());
      }
    }
    if (threadIdx.x != 0) continue;
    a.out[line] = gpu::Narrow<T>(loss);
    if (a.matched != nullptr) a.matched[line] = gpu::Narrow<T>(matched);
  }
}

template <int N, typename T, typename Real = gpu::Accumulator<T>>
__device__ __forceinline__ Real SumWeights(const T* weights, SoftmaxLines lines) {
  double sum = 0;
  for (int64_t k = threadIdx.x * N; k < lines.length; k += blockDim.x * N) {
    const auto pack = gpu::LoadPack<N>(weights + k * lines.inner);
    Real terms = 0;
#pragma unroll
    for (int i = 0; i < N; ++i) terms += gpu::Widen(pack[i]);
    sum += terms;
  }
  return BlockRowReduce(static_cast<Real>(sum), Real{0}, gpu::Sum());
}

template <typename T, int N>
__global__ void __launch_bounds__(kMostThreadsInRow, 1)
    Gradient(CrossEntropyArrays<T> a, bool from_logits, gpu::FaultSink faults) {
  using Real = gpu::Accumulator<T>;
  const int64_t stride = a.lines.inner;
  const bool soft = a.soft != nullptr;
  for (int64_t line = FirstRow(); line < a.count(); line += RowStep()) {
    const int64_t first = a.First(line);
    const bool counts = Counts(a, line, faults);
    const bool dense = counts && from_logits;
    const int64_t label = counts && !soft ? a.hard[line] : -1;
    const Real dloss = gpu::Widen(a.dloss[line]);
    LogNormalizer<Real> normalizer = {};
    if (dense) normalizer = MeasureLogits<N>(a.x + first, a.lines.length, stride);
    if (dense && soft) normalizer.inverse_sum *= SumWeights<N>(a.soft + first, a.lines);

    for (int64_t k = threadIdx.x * N; k < a.lines.length; k += blockDim.x * N) {
      const int64_t at = first + k * stride;
      gpu::Pack<T, N> values = {};
      gpu::Pack<T, N> weights = {};
      if (dense || soft || (label >= k && label < k + N)) values = gpu::LoadPack<N>(a.x + at);
      if (soft) weights = gpu::LoadPack<N>(a.soft + at);
#pragma unroll
      for (int i = 0; i < N; ++i) {
        const Real value = gpu::Widen(values[i]);
        const Real weight = k + i == label ? Real{1} : gpu::Widen(weights[i]);
        values[i] = gpu::Narrow<T>(dense         ? dloss * (normalizer.Probability(value) - weight)
                                   : weight != 0 ? -dloss * weight / value
                                                 : Real{0});
      }
      gpu::StorePack(a.out + at, values);
    }
  }
}

template <typename T>
void Run(const GpuContext& context, bool from_logits, const CrossEntropyArrays<T>& a) {
  constexpr int kPack = gpu::kPackSize<T>;
  const bool gradient = a.dloss != nullptr;
  const bool rows = a.lines.inner == 1;
  const bool packed = rows && gpu::CanPack<kPack>(a.x, a.lines.length) &&
                      gpu::CanPack<kPack>(a.soft) && (!gradient || gpu::CanPack<kPack>(a.out));
  const bool whole_lines = from_logits || gradient || a.soft != nullptr;
  const auto kernel = gradient ? (packed ? &Gradient<T, kPack> : &Gradient<T, 1>)
                               : (packed ? &Loss<T, kPack> : &Loss<T, 1>);
  LaunchOverRows(context, kernel, a.count(),
                 rows && whole_lines ? CeilDiv(a.lines.length, kFragmentSize<T>) : 1, a,
                 from_logits, context.Faults(kBadClassMessage));
}

}  // namespace

void CrossEntropy(const GpuContext& context, const CrossEntropyCall& call) {
  VisitGpuFloat(call.x.dtype(),
                [&]<typename T>() { Run(context, call.options.from_logits, call.Arrays<T>()); });
}

}  // namespace scull::math::detail
