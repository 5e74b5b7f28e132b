// A block decodes a sequence. Steps depend on each other, so the kernel is bound by latency: it
// keeps what it can in shared memory, and fetches from global memory for many steps at a time.
#include <algorithm>

#include "paddle/fluid/operators/math/detail/crf_decoding.h"
#include "paddle/fluid/platform/gpu/device.h"

namespace scull::math {
namespace {

constexpr int kMaxThreads = 512;
constexpr int64_t kSharedBytes = 48 * 1024;
constexpr int64_t kWindowElements = 1024;

template <typename T>
struct Problem {
  Matrix<const T> emission;
  const T* transition;
  int64_t sequences;
  const int64_t* offsets;  // null for padded sequences
  const int64_t* lengths;
  int64_t padded_length;
  const int64_t* label;
  int64_t* path;

  int tags;
  int window_steps;  // how many are fetched at a time
  int32_t* back;     // the best predecessor of each tag in each row
  T* spilled;        // the blocks' workspaces, if shared memory is too small
  bool share_transition;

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

// The lowest i with the largest scores[i] + steps[i * stride], found by the lanes along x.
template <typename T>
__device__ Choice<T> Choose(const T* scores, const T* steps, int64_t stride, int tags) {
  Choice<T> best = {-gpu::Infinity<T>(), 0};
#pragma unroll 4
  for (int i = threadIdx.x; i < tags; i += blockDim.x) {
    const T sum = scores[i] + steps[i * stride];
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
__device__ int Forward(const Problem<T>& problem, const T* transition, int64_t first, int64_t last,
                       T* workspace) {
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
                                   ? Choice<T>{transition[tag], 0}
                                   : Choose(scores, transition + 2 * tags + tag, tags, tags);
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
  return Choose(scores, transition + tags, 1, tags).tag;
}

template <typename T>
__device__ void TraceBack(const Problem<T>& problem, int64_t first, int64_t last, int tag,
                          T* workspace) {
  const int tags = problem.tags;
  auto* const window = reinterpret_cast<int32_t*>(workspace + 2 * tags);
  for (int64_t end = last; end > first; end -= problem.window_steps) {
    const int steps = static_cast<int>(std::min(int64_t{problem.window_steps}, end - first));
    Fetch(problem.back + (end - steps) * tags, tags, steps, tags, window);
    for (int t = steps - 1; t >= 0 && gpu::ThreadInBlock() == 0; --t) {
      problem.path[end - steps + t] = tag;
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
  const T* transition = problem.transition;
  if (problem.share_transition) {
    T* const copy = workspace + problem.workspace_size();
    Fetch(transition, problem.tags, problem.tags + 2, problem.tags, copy);
    transition = copy;
  }

  const bool padded = problem.offsets == nullptr;
  for (int64_t i = blockIdx.x; i < problem.sequences; i += gridDim.x) {
    const int64_t first = padded ? i * problem.padded_length : problem.offsets[i];
    const int64_t room = padded ? problem.padded_length : problem.offsets[i + 1] - first;
    int64_t steps = padded ? problem.lengths[i] : room;
    if (steps < 0 || steps > room) {
      faults.Report(room, steps);
      steps = 0;
    }
    if (steps > 0) {
      const int tag = Forward(problem, transition, first, first + steps, workspace);
      TraceBack(problem, first, first + steps, tag, workspace);
    }
    for (int64_t t = gpu::ThreadInBlock(); t < room; t += BlockThreads()) {
      int64_t& result = problem.path[first + t];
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
  const int64_t blocks = gpu::LimitBlocks(context, problem.sequences);
  problem.tags = static_cast<int>(tags);  // it fits, since the transitions number its square
  problem.window_steps = static_cast<int>(CeilDiv(kWindowElements, tags));
  problem.back = scratch.Take<int32_t>(problem.emission.rows * tags);

  constexpr int64_t kRoom = kSharedBytes / sizeof(T);
  int64_t shared = problem.workspace_size();
  problem.share_transition = shared + (tags + 2) * tags <= kRoom;
  if (problem.share_transition) shared += (tags + 2) * tags;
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

void detail::CrfDecode(const GpuContext& context, const Tensor& emission, const Tensor& transition,
                       const Tensor* length, const Tensor* label, Tensor* path) {
  Scratch scratch(context);
  VisitFloat(emission.dtype(), [&]<typename T>() {
    Problem<T> problem{};
    problem.emission = emission.matrix<T>();
    problem.transition = transition.data<T>();
    if (length != nullptr) {
      problem.sequences = emission.dim(0);
      problem.lengths = length->data<int64_t>();
      problem.padded_length = emission.dim(1);
    } else {
      problem.sequences = std::ssize(emission.lod().back()) - 1;
      problem.offsets = emission.lod().OnDevice(0, context, scratch);
    }
    if (label != nullptr) problem.label = label->data<int64_t>();
    problem.path = path->data<int64_t>();
    LaunchDecode(context, problem, scratch);
  });
}

}  // namespace scull::math
