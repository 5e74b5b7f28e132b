// A block walks a sequence. The transitions' gradient is then a gather: a thread sums one element
// over some of the sequences.
#include <algorithm>

#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/crf_log_lattice.h"
#include "paddle/fluid/operators/math/detail/linear_chain_crf.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math::detail {
namespace {

constexpr int kMaxThreads = 512;
// The most partial sums of the transitions' gradient.
constexpr int64_t kMaxPartialSums = int64_t{1} << 20;

struct BlockTeam {
  __device__ static int group() { return threadIdx.y; }
  __device__ static int groups() { return blockDim.y; }
  __device__ static int lane() { return threadIdx.x; }
  __device__ static int lanes() { return blockDim.x; }
  __device__ static void Sync() { __syncthreads(); }
  template <typename T>
  __device__ static T Max(T value) {
    return gpu::WarpReduce(value, gpu::Max(), lanes());
  }
  template <typename T>
  __device__ static T Sum(T value) {
    return gpu::WarpReduce(value, gpu::Sum(), lanes());
  }
  template <typename T>
  __device__ static T Exp(T value) {
    return gpu::Exp(value);
  }
  template <typename T>
  __device__ static T Log(T value) {
    return gpu::Log(value);
  }
};

template <typename T>
struct Problem {
  __device__ CrfLogLattice<BlockTeam, T, T> Lattice(int64_t first, int64_t steps) const {
    return {in.emission.Rows(first, steps), in.transition, alpha.Rows(first, steps),
            arrival.Rows(first, steps), marginal.Rows(first, steps)};
  }

  CrfArrays<T> in;
  Matrix<T> alpha;
  Matrix<T> arrival;
  Matrix<T> marginal;
  T* loss;  // null for the gradient
  const T* dloss;
  Matrix<T> demission;
  gpu::FaultSink bad_length;
  gpu::FaultSink bad_tag;
};

// The score of the labels' path, by the lanes of one warp.
template <typename T>
__device__ double LabelsScore(const Problem<T>& p, int64_t first, int64_t last) {
  double score = 0;
  for (int64_t row = first + gpu::Lane(); row < last; row += gpu::WarpSize()) {
    if (!p.in.IsTag(row)) {
      p.bad_tag.Report(p.in.emission.columns, p.in.label[row]);
    } else if (row == first || p.in.IsTag(row - 1)) {
      score += p.in.LabelScore(row, first, last);
    }
  }
  return gpu::WarpReduce(score, gpu::Sum());
}

template <typename T>
__global__ void __launch_bounds__(kMaxThreads, 1) Walk(Problem<T> p) {
  const SequenceLayout& sequences = p.in.sequences;
  for (int64_t i = blockIdx.x; i < sequences.count; i += gridDim.x) {
    if (!sequences.Fits(i)) p.bad_length.Report(sequences.padded_length, sequences.lengths[i]);
    const int64_t first = sequences.Row(i);
    const int64_t steps = sequences.Length(i);
    const auto lattice = p.Lattice(first, steps);
    double loss = steps > 0 ? lattice.Forward() : 0;
    if (gpu::WarpInBlock() == 0) loss -= LabelsScore(p, first, first + steps);
    if (p.loss != nullptr) {
      if (gpu::ThreadInBlock() == 0) p.loss[i] = static_cast<T>(loss);
      continue;
    }
    if (steps > 0) lattice.Backward();
    const int64_t tags = p.demission.columns;
    for (int64_t k = gpu::ThreadInBlock(); k < sequences.Room(i) * tags;
         k += int64_t{blockDim.x} * blockDim.y) {
      const int64_t row = first + k / tags;
      const int64_t tag = k % tags;
      p.demission[row][tag] =
          row < first + steps ? p.dloss[i] * (p.marginal[row][tag] - (p.in.label[row] == tag)) : 0;
    }
  }
}

// Row r of `sums` covers the sequences r, r + sums.rows, and so on.
template <typename T>
__global__ void __launch_bounds__(gpu::kElementwiseThreads)
    SumTransitions(Problem<T> p, Matrix<T> sums) {
  const int64_t tags = p.demission.columns;
  for (const int64_t k : gpu::GridStride(sums.rows * sums.columns)) {
    const int64_t from = k % sums.columns / tags - 2;
    const int64_t to = k % tags;
    T sum = 0;
    for (int64_t i = k / sums.columns; i < p.in.sequences.count; i += sums.rows) {
      const int64_t first = p.in.sequences.Row(i);
      const int64_t steps = p.in.sequences.Length(i);
      if (steps == 0) continue;
      if (from < 0) {  // start or end
        sum += p.demission[from == -2 ? first : first + steps - 1][to];
        continue;
      }
      const auto lattice = p.Lattice(first, steps);
      T excess = 0;
      for (int64_t t = 1; t < steps; ++t) {
        const bool labelled = p.in.label[first + t - 1] == from && p.in.label[first + t] == to;
        excess += lattice.StepMarginal(t, from, to) - labelled;
      }
      sum += p.dloss[i] * excess;
    }
    sums.data[k] = sum;
  }
}

template <typename T>
Problem<T> MakeProblem(const GpuContext& context, const CrfInputs& inputs, Scratch& scratch) {
  Problem<T> p{};
  p.in = inputs.Arrays<T>(context, scratch);
  p.alpha = TakeMatrix<T>(scratch, p.in.emission.rows, p.in.emission.columns);
  p.arrival = TakeMatrix<T>(scratch, p.in.emission.rows, p.in.emission.columns);
  p.bad_length = context.Faults("linear_chain_crf: length must be in [0, {}], got {}");
  p.bad_tag = context.Faults(kBadTagMessage);
  return p;
}

template <typename T>
void LaunchWalk(const GpuContext& context, const Problem<T>& p) {
  const int64_t tags = p.in.emission.columns;
  const int64_t lanes = tags < 16 ? 1 : 8;
  const int64_t threads =
      std::min<int64_t>(RoundUp(tags * lanes, context.warp_size()), kMaxThreads);
  gpu::Launch(context, Walk<T>, gpu::LimitBlocks(context, p.in.sequences.count),
              {lanes, threads / lanes}, 0, p);
}

}  // namespace

void CrfLoss(const GpuContext& context, const CrfInputs& inputs, Tensor* loss) {
  Scratch scratch(context);
  VisitFloat(loss->dtype(), [&]<typename T>() {
    Problem<T> p = MakeProblem<T>(context, inputs, scratch);
    p.loss = loss->data<T>();
    LaunchWalk(context, p);
  });
}

void CrfLossGrad(const GpuContext& context, const CrfInputs& inputs, const Tensor& dloss,
                 Tensor* demission, Tensor* dtransition) {
  Scratch scratch(context);
  VisitFloat(dloss.dtype(), [&]<typename T>() {
    Problem<T> p = MakeProblem<T>(context, inputs, scratch);
    p.marginal = TakeMatrix<T>(scratch, p.alpha.rows, p.alpha.columns);
    p.dloss = dloss.data<T>();
    p.demission = demission->matrix<T>();
    LaunchWalk(context, p);
    if (dtransition == nullptr) return;
    const int64_t size = dtransition->numel();
    const int64_t parts = std::min(p.in.sequences.count, CeilDiv(kMaxPartialSums, size));
    Tensor sums(scratch.allocator());
    sums.Resize(context, dloss.dtype(), {parts, size});
    gpu::LaunchElementwise(context, SumTransitions<T>, sums.numel(), p, sums.matrix<T>());
    SumAxis(context, {.count = parts, .inner = size}, sums, dtransition);
  });
}

}  // namespace scull::math::detail
