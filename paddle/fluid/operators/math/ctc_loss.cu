// The wide work, on rows of logits, is spread over the whole device. In between, a block walks the
// states of a sequence, with a thread for each.
#include <algorithm>

#include "paddle/fluid/operators/math/detail/ctc_loss.h"
#include "paddle/fluid/operators/math/detail/logit_line_gpu.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/sequence_runs.h"

namespace scull::math::detail {
namespace {

constexpr int kMaxThreads = 512;
// In `next_equal`: no later position has this class.
constexpr int64_t kNone = -1;

// Positions of one label that have the same class form a list.
struct Repeat {
  int64_t next_equal;
  bool is_first;
};

template <typename T>
struct Problem {
  // The sequence and the step of a row of logits.
  __device__ void Locate(int64_t row, int64_t& i, int64_t& t) const {
    const SequenceLayout& layout = a.sequences;
    const bool ragged = layout.offsets != nullptr;
    i = ragged ? RowOffsets{layout.offsets, layout.count, a.logits.rows}.SequenceOf(row)
               : row % layout.count;
    t = ragged ? row - layout.offsets[i] : row / layout.count;
  }
  __device__ T* Shares(int64_t i, int64_t t, int move) const {
    return shares[3 * a.sequences.Row(i, t) + move];
  }

  CtcArrays<T> a;
  LogNormalizer<T>* normalizers;  // of each row
  Matrix<double> alpha;           // two rows for each block
  // For the gradient only.
  Matrix<T> shares;     // three rows for each row of logits
  Matrix<T> occupancy;  // one
  Repeat* repeats;      // like the labels
  bool* aligned;        // for each sequence
  gpu::FaultSink bad_length;
  gpu::FaultSink bad_label;
};

template <typename T, int N>
__global__ void __launch_bounds__(kMostThreadsInRow, 1) MeasureRows(Problem<T> p) {
  for (int64_t row = FirstRow(); row < p.a.logits.rows; row += RowStep()) {
    int64_t i, t;
    p.Locate(row, i, t);
    if (t >= p.a.sequences.Length(i)) continue;
    const LogNormalizer<T> normalizer = MeasureLogits<N>(p.a.logits[row], p.a.logits.columns, 1);
    if (threadIdx.x == 0) p.normalizers[row] = normalizer;
  }
}

// Whether the label is sound and has enough steps. It reports what is wrong.
template <typename T>
__device__ bool CanAlign(const Problem<T>& p, int64_t i) {
  const CtcArrays<T>& a = p.a;
  if (!a.sequences.Fits(i)) p.bad_length.Report(a.sequences.padded_length, a.sequences.lengths[i]);
  if (!a.labels.Fits(i)) p.bad_length.Report(a.labels.padded_length, a.labels.lengths[i]);
  const int64_t steps = a.sequences.Length(i);
  int64_t needed = 0;
  for (int64_t m = threadIdx.x; m < a.labels.Length(i); m += blockDim.x) {
    needed += m > 0 && a.Label(i, m) == a.Label(i, m - 1) ? 2 : 1;
    if (a.IsClass(a.Label(i, m))) continue;
    p.bad_label.Report(a.logits.columns, a.Label(i, m));
    needed += steps;
  }
  return BlockRowReduce(needed, int64_t{0}, gpu::Sum()) <= steps;
}

// The paths that enter a state, as a logarithm, and each move's share of them. Only the logarithms
// grow with the sequence, so only they need to be doubles.
template <typename T>
__device__ __forceinline__ double Enter(const double* alpha, int64_t s, bool may_skip,
                                        T (&shares)[3]) {
  const double none = -gpu::Infinity<double>();
  const double ways[3] = {alpha[s], s > 0 ? alpha[s - 1] : none, may_skip ? alpha[s - 2] : none};
  const double max = gpu::Max()(ways[0], gpu::Max()(ways[1], ways[2]));
  for (int move = 0; move < 3; ++move) {
    shares[move] = max == none ? 0 : gpu::Exp(static_cast<T>(ways[move] - max));
  }
  const T sum = gpu::Max()(shares[0] + shares[1] + shares[2], T{1});
  for (T& share : shares) share /= sum;
  return max + gpu::Log(sum);
}

// Returns the last row of alpha.
template <typename T>
__device__ const double* Forward(const Problem<T>& p, int64_t i, int64_t steps, int64_t states) {
  const Matrix<double> alpha = p.alpha.Rows(2 * int64_t{blockIdx.x}, 2);
  for (int64_t s = threadIdx.x; s < states; s += blockDim.x) {
    alpha[0][s] = s == 0 ? 0 : -gpu::Infinity<double>();
  }
  __syncthreads();
  for (int64_t t = 0; t < steps; ++t) {
    const int64_t row = p.a.sequences.Row(i, t);
    for (int64_t s = threadIdx.x; s < states; s += blockDim.x) {
      const T emitted = p.normalizers[row].LogProbability(p.a.logits[row][p.a.ClassOf(i, s)]);
      T shares[3];
      alpha[1 - t % 2][s] = Enter(alpha[t % 2], s, p.a.MaySkipInto(i, s), shares) + emitted;
      if (p.a.dloss == nullptr) continue;
      for (int move = 0; move < 3; ++move) p.Shares(i, t, move)[s] = shares[move];
    }
    __syncthreads();
  }
  return alpha[steps % 2];
}

template <typename T>
__device__ void Backward(const Problem<T>& p, int64_t i, int64_t steps, int64_t states,
                         const T (&final_shares)[3]) {
  for (int64_t t = steps - 1; t >= 0; --t) {
    for (int64_t s = threadIdx.x; s < states; s += blockDim.x) {
      T sum = 0;
      if (t + 1 == steps) {
        sum = s + 1 == states ? final_shares[0] : s + 2 == states ? final_shares[1] : 0;
      } else {
        const T* const later = p.occupancy[p.a.sequences.Row(i, t + 1)];
        for (int move = 0; move < 3 && s + move < states; ++move) {
          sum += later[s + move] * p.Shares(i, t + 1, move)[s + move];
        }
      }
      p.occupancy[p.a.sequences.Row(i, t)][s] = sum;
    }
    __syncthreads();
  }
}

template <typename T>
__device__ void ListRepeats(const Problem<T>& p, int64_t i, int64_t length) {
  for (int64_t m = threadIdx.x; m < length; m += blockDim.x) {
    Repeat repeat = {kNone, true};
    for (int64_t other = length - 1; other >= 0; --other) {
      if (p.a.Label(i, other) != p.a.Label(i, m)) continue;
      if (other > m) repeat.next_equal = other;
      if (other < m) repeat.is_first = false;
    }
    p.repeats[p.a.labels.Row(i, m)] = repeat;
  }
}

template <typename T>
__global__ void __launch_bounds__(kMaxThreads, 1) Walk(Problem<T> p) {
  const bool gradient = p.a.dloss != nullptr;
  for (int64_t i = blockIdx.x; i < p.a.sequences.count; i += gridDim.x) {
    const int64_t steps = p.a.sequences.Length(i);
    const int64_t states = 2 * p.a.labels.Length(i) + 1;
    const bool aligned = CanAlign(p, i);
    T loss = static_cast<T>(p.a.loss_if_too_long);
    if (aligned) {
      T shares[3];
      loss = static_cast<T>(0 - Enter(Forward(p, i, steps, states), states - 1, false, shares));
      __syncthreads();
      if (gradient) {
        Backward(p, i, steps, states, shares);
        ListRepeats(p, i, states / 2);
      }
    }
    if (threadIdx.x != 0) continue;
    if (gradient) {
      p.aligned[i] = aligned;
    } else {
      p.a.out[i][0] = loss;
    }
  }
}

// Subtracts the occupancy of each class that the label has, and of the blank.
template <typename T>
__device__ void SubtractOccupancy(const Problem<T>& p, int64_t i, const T* occupancy, T* dx) {
  const int64_t length = p.a.labels.Length(i);
  const Repeat* const repeats = p.repeats + p.a.labels.Row(i);
  T blanks = 0;
  for (int64_t m = threadIdx.x; m <= length; m += blockDim.x) {
    blanks += occupancy[2 * m];
    if (m == length || !repeats[m].is_first) continue;
    T sum = 0;
    for (int64_t at = m; at != kNone; at = repeats[at].next_equal) sum += occupancy[2 * at + 1];
    dx[p.a.Label(i, m)] -= p.a.Scale(i) * sum;
  }
  blanks = BlockRowReduce(blanks, T{0}, gpu::Sum());
  if (threadIdx.x == 0) dx[p.a.blank] -= p.a.Scale(i) * blanks;
}

template <typename T, int N>
__global__ void __launch_bounds__(kMostThreadsInRow, 1) WriteGradient(Problem<T> p) {
  for (int64_t row = FirstRow(); row < p.a.logits.rows; row += RowStep()) {
    int64_t i, t;
    p.Locate(row, i, t);
    const bool counts = p.aligned[i] && t < p.a.sequences.Length(i);
    const LogNormalizer<T> normalizer = counts ? p.normalizers[row] : LogNormalizer<T>{};
    const T scale = counts ? p.a.Scale(i) : 0;
    for (int64_t k = threadIdx.x * N; k < p.a.logits.columns; k += blockDim.x * N) {
      gpu::Pack<T, N> pack = {};
      if (counts) {
        pack = gpu::LoadPack<N>(p.a.logits[row] + k);
        for (T& value : pack.values) value = scale * normalizer.Probability(value);
      }
      gpu::StorePack(p.a.out[row] + k, pack);
    }
    if (!counts) continue;
    if (static_cast<int>(blockDim.x) > gpu::WarpSize()) {
      __syncthreads();
    } else {
      gpu::SyncWarp(blockDim.x);
    }
    SubtractOccupancy(p, i, p.occupancy[row], p.a.out[row]);
  }
}

template <typename T>
void Run(const GpuContext& context, const CtcCall& call) {
  constexpr int kPack = gpu::kPackSize<T>;
  Scratch scratch(context);
  Problem<T> p{};
  p.a = call.Arrays<T>(context, scratch);
  const Matrix<const T> logits = p.a.logits;
  const Tensor& label = call.in.label;
  const int64_t states =
      2 * (call.padded() ? label.dim(1) : LongestSequence(label.lod().back())) + 1;
  const int64_t blocks = gpu::LimitBlocks(context, p.a.sequences.count);
  const bool gradient = call.dloss != nullptr;
  p.normalizers = scratch.Take<LogNormalizer<T>>(logits.rows);
  p.alpha = TakeMatrix<double>(scratch, 2 * blocks, states);
  if (gradient) {
    p.shares = TakeMatrix<T>(scratch, 3 * logits.rows, states);
    p.occupancy = TakeMatrix<T>(scratch, logits.rows, states);
    p.repeats = scratch.Take<Repeat>(label.numel());
    p.aligned = scratch.Take<bool>(p.a.sequences.count);
  }
  p.bad_length = context.Faults("ctc_loss: a length must be in [0, {}], got {}");
  p.bad_label = context.Faults(kBadCtcLabelMessage);

  const bool packed = gpu::CanPack<kPack>(logits.data, logits.stride) &&
                      logits.columns % kPack == 0 &&
                      (!gradient || gpu::CanPack<kPack>(p.a.out.data));
  const int64_t row_threads = CeilDiv(logits.columns, kFragmentSize<T>);
  LaunchOverRows(context, packed ? &MeasureRows<T, kPack> : &MeasureRows<T, 1>, logits.rows,
                 row_threads, p);
  gpu::Launch(context, Walk<T>, blocks,
              std::min<int64_t>(RoundUp(states, context.warp_size()), kMaxThreads), 0, p);
  if (!gradient) return;
  LaunchOverRows(context, packed ? &WriteGradient<T, kPack> : &WriteGradient<T, 1>, logits.rows,
                 std::max(row_threads, states / 8), p);
}

}  // namespace

void CtcLoss(const GpuContext& context, const CtcCall& call) {
  VisitFloat(call.out->dtype(), [&]<typename T>() { Run<T>(context, call); });
}

}  // namespace scull::math::detail
