// A block decodes a sequence. Steps depend on each other, so the kernel is bound by latency: it
// keeps what it can in shared memory, and fetches from global memory for many steps at a time.
#include <algorithm>

#include "paddle/fluid/operators/math/detail/crf_decoding.h"
#include "paddle/fluid/operators/math/detail/optional_data.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math {
namespace {

using detail::SequenceLayout;

constexpr int kMaxThreads = 512;
constexpr int64_t kSharedBytes = 48 * 1024;
constexpr int64_t kWindowElements = 1024;

template <typename T>
struct Problem {
  Matrix<const T> emission;
  const T* start;  // null for zeros, as is `end`
  const T* end;
  const T* steps;
  SequenceLayout sequences;
  const int64_t* label;
  int64_t* path;
  int64_t path_width;  // of padded sequences
  T* score;

  int tags;
  int window_steps;  // how many are fetched at a time
  int32_t* back;     // the best predecessor of each tag in each row
  T* spilled;        // the blocks' workspaces, if shared memory is too small
  bool share_steps;

  // Two rows of scores, and a window on the emissions and later on `back`.
  SCULL_HOST_DEVICE int64_t workspace_size() const { return int64_t{2 + window_steps} * tags; }
};

template <typename T>
struct Choice {
  T score;
  int tag;
};

struct BetterChoice {
  template <typename T>
  __device__ Choice<T> operator()(Choice<T> a, Choice<T> b) const {
    return a.score > b.score || (a.score == b.score && a.tag < b.tag) ? a : b;
  }
};

// The lowest i with the largest scores[i] + steps[i * stride], found by the lanes along x. Null
// steps are zeros.
template <typename T>
__device__ Choice<T> Choose(const T* scores, const T* steps, int64_t stride, int tags) {
  Choice<T> best = {-gpu::Infinity<T>(), 0};
#pragma unroll 4
  for (int i = threadIdx.x; i < tags; i += blockDim.x) {
    const T sum = scores[i] + (steps != nullptr ? steps[i * stride] : 0);
    if (sum > best.score) best = {sum, i};
  }
  return gpu::WarpReduce(best, BetterChoice(), blockDim.x);
}

__device__ int BlockThreads() { return blockDim.x * blockDim.y; }

// Copies rows into packed ones, and waits for them.
template <typename T>
__device__ void Fetch(const T* from, int64_t stride, int rows, int columns, T* to) {
  for (int i = gpu::ThreadInBlock(); i < rows * columns; i += BlockThreads()) {
    to[i] = from[i / columns * stride + i % columns];
  }
  __syncthreads();
}

// Fills in `back` for the rows [first, last), and returns the best final tag.
template <typename T>
__device__ Choice<T> Forward(const Problem<T>& problem, const T* transition, int64_t first,
                             int64_t last, T* workspace) {
  const int tags = problem.tags;
  T* scores = workspace;
  T* next = workspace + tags;
  T* const window = workspace + 2 * tags;
  for (int64_t begin = first; begin < last; begin += problem.window_steps) {
    const int steps = static_cast<int>(std::min(int64_t{problem.window_steps}, last - begin));
    Fetch(problem.emission[begin], problem.emission.stride, steps, tags, window);
    for (int t = 0; t < steps; ++t) {
      for (int tag = threadIdx.y; tag < tags; tag += blockDim.y) {
        const Choice<T> best = begin + t == first
                                   ? Choice<T>{problem.start != nullptr ? problem.start[tag] : 0, 0}
                                   : Choose(scores, transition + tag, tags, tags);
        if (threadIdx.x != 0) continue;
        next[tag] = best.score + window[t * tags + tag];
        problem.back[(begin + t) * tags + tag] = best.tag;
      }
      __syncthreads();
      T* const spare = scores;
      scores = next;
      next = spare;
    }
  }
  return Choose(scores, problem.end, 1, tags);
}

template <typename T>
__device__ void TraceBack(const Problem<T>& problem, int64_t first, int64_t last, int tag,
                          int64_t* path, T* workspace) {
  const int tags = problem.tags;
  auto* const window = reinterpret_cast<int32_t*>(workspace + 2 * tags);
  for (int64_t end = last; end > first; end -= problem.window_steps) {
    const int steps = static_cast<int>(std::min(int64_t{problem.window_steps}, end - first));
    Fetch(problem.back + (end - steps) * tags, tags, steps, tags, window);
    for (int t = steps - 1; t >= 0 && gpu::ThreadInBlock() == 0; --t) {
      path[end - steps + t - first] = tag;
      tag = window[t * tags + tag];
    }
    __syncthreads();
  }
}

template <typename T>
__global__ void __launch_bounds__(kMaxThreads, 1)
    Decode(Problem<T> problem, gpu::FaultSink faults) {
  T* const workspace = problem.spilled != nullptr
                           ? problem.spilled + blockIdx.x * problem.workspace_size()
                           : gpu::DynamicShared<T>();
  const T* transition = problem.steps;
  if (problem.share_steps) {
    T* const copy = workspace + problem.workspace_size();
    Fetch(transition, problem.tags, problem.tags, problem.tags, copy);
    transition = copy;
  }

  const SequenceLayout& sequences = problem.sequences;
  const bool padded = sequences.offsets == nullptr;
  for (int64_t i = blockIdx.x; i < sequences.count; i += gridDim.x) {
    if (!sequences.Fits(i)) faults.Report(sequences.padded_length, sequences.lengths[i]);
    const int64_t first = sequences.Row(i);
    const int64_t steps = sequences.Length(i);
    const int64_t room = padded ? problem.path_width : steps;
    int64_t* const path = problem.path + (padded ? i * room : first);
    Choice<T> best = {0, 0};
    if (steps > 0) {
      best = Forward(problem, transition, first, first + steps, workspace);
      TraceBack(problem, first, first + steps, best.tag, path, workspace);
    }
    if (problem.score != nullptr && gpu::ThreadInBlock() == 0) problem.score[i] = best.score;
    for (int64_t t = gpu::ThreadInBlock(); t < room; t += BlockThreads()) {
      int64_t& result = path[t];
      if (t >= steps) {
        result = 0;
      } else if (problem.label != nullptr) {
        result = result == problem.label[first + t];
      }
    }
  }
}

template <typename T>
void LaunchDecode(const GpuContext& context, Problem<T> problem, Scratch& scratch) {
  const int64_t tags = problem.emission.columns;
  const int64_t blocks = gpu::LimitBlocks(context, problem.sequences.count);
  problem.tags = static_cast<int>(tags);  // it fits, since the transitions number its square
  problem.window_steps = static_cast<int>(CeilDiv(kWindowElements, tags));
  problem.back = scratch.Take<int32_t>(problem.emission.rows * tags);

  constexpr int64_t kRoom = kSharedBytes / sizeof(T);
  int64_t shared = problem.workspace_size();
  problem.share_steps = shared + tags * tags <= kRoom;
  if (problem.share_steps) shared += tags * tags;
  if (shared > kRoom) {
    problem.spilled = scratch.Take<T>(blocks * shared);
    shared = 0;
  }

  const int64_t lanes_per_tag = tags < 16 ? 1 : 4;
  const int64_t threads =
      std::min<int64_t>(RoundUp(tags * lanes_per_tag, context.warp_size()), kMaxThreads);
  gpu::Launch(context, Decode<T>, blocks, {lanes_per_tag, threads / lanes_per_tag},
              shared * sizeof(T), problem,
              context.Faults("crf_decoding: length must be in [0, {}], got {}"));
}

}  // namespace

void detail::CrfDecode(const GpuContext& context, const CrfDecodeCall& call) {
  Scratch scratch(context);
  VisitFloat(call.emission.dtype(), [&]<typename T>() {
    Problem<T> problem{};
    problem.emission = call.emission.matrix<T>();
    problem.start = call.TransitionRow<T>(call.start_row);
    problem.end = call.TransitionRow<T>(call.end_row);
    problem.steps = call.TransitionRow<T>(call.first_step_row);
    problem.sequences = call.Sequences(context, scratch);
    problem.label = DataOrNull<int64_t>(call.label);
    problem.path = call.path->data<int64_t>();
    problem.path_width = call.path->dim(1);
    problem.score = DataOrNull<T>(call.score);
    LaunchDecode(context, problem, scratch);
  });
}

}  // namespace scull::math
