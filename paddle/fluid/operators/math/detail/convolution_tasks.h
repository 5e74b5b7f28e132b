// Internal: how the CPU cuts a convolution into matrix products that stay in a core's cache.
#pragma once

#include <algorithm>

#include "paddle/fluid/operators/math/detail/convolution.h"
#include "paddle/fluid/operators/math/detail/gemm.h"
#include "paddle/fluid/operators/math/detail/matrices.h"
#include "paddle/fluid/operators/math/detail/volume_taps.h"

namespace scull::math::detail {

// Windows or channels, cut into nearly equal parts of whole vectors, or of runs of vectors with
// `lanes` in all. No part is empty.
class VectorParts {
 public:
  VectorParts(int total, int64_t lanes, int64_t wanted)
      : total_(total),
        lanes_(lanes),
        vectors_(CeilDiv(total, lanes)),
        count_(std::clamp<int64_t>(wanted, 1, vectors_)) {}

  int64_t count() const { return count_; }
  // In whole vectors, so the last part may be shorter than either.
  int64_t widest() const { return CeilDiv(vectors_, count_) * lanes_; }
  int64_t narrowest() const { return vectors_ / count_ * lanes_; }

  IndexRange operator[](int64_t part) const { return {Start(part), Start(part + 1)}; }

 private:
  int Start(int64_t part) const {
    // The larger parts come last, where a vector may be incomplete.
    const int64_t vectors = vectors_ - PartStart(vectors_, count_, count_ - part);
    return static_cast<int>(std::min(total_, vectors * lanes_));
  }

  int64_t total_;
  int64_t lanes_;
  int64_t vectors_;
  int64_t count_;
};

// The tools of one call, of which `scratch` is the memory.
template <typename T>
struct ConvolutionTasks {
  ConvolutionTasks(const CpuContext& cpu, const ConvolutionGeometry& geometry)
      : context(cpu),
        g(geometry),
        scratch(cpu),
        taps(cpu, geometry),
        lanes(jit::Get<jit::GemmKernels<T>>(cpu).lanes),
        threads(cpu.ThreadsFor(g.images * GemmCost(g.outputs, g.windows(), g.depth()))) {}

  // How many bands an image needs if each window takes `elements` of the cache.
  int64_t BandsFor(int64_t elements) const {
    constexpr int64_t kBandElements = 65536;
    constexpr int64_t kMostTiles = 16;
    const int64_t tiles = kBandElements / (elements * tile_width());
    return CeilDiv(g.windows(), tile_width() * std::clamp<int64_t>(tiles, 1, kMostTiles));
  }

  // The GEMM is fastest on multiples of this many columns.
  int64_t tile_width() const { return 3 * lanes; }

  // Cuts `channels` so that, with `tasks` for each part, all threads have work.
  VectorParts ChannelParts(int channels, int64_t tasks) const {
    return {channels, lanes, tasks >= 4 * int64_t{threads} || tasks % threads == 0 ? 1 : threads};
  }

  // A row for each thread.
  Matrix<T> TakeForThreads(int64_t count) {
    return TakeMatrix<T>(scratch, threads > 1 ? context.threads() : 1, RoundUp(count, lanes));
  }

  void Run(int64_t count, ThreadPool::Task task) const {
    if (threads > 1) return context.RunTasks(count, task);
    for (int64_t i = 0; i < count; ++i) task(i, 0);
  }

  // An odd number of vectors, so that neighbouring panels do not compete for cache sets.
  int64_t PanelStride(int64_t depth) const { return (depth | 1) * lanes; }

  // Copies `rows` to rows `first`, `first + step`, ... of the panels. For `keep`, see to_panels.
  void Pack(Matrix<const T> rows, Panels<T> panels, int64_t first = 0, int64_t step = 1,
            const T* keep = nullptr) const {
    jit::Get<jit::Im2ColKernels<T>>(context).to_panels(rows, keep, panels.data + first * lanes,
                                                       panels.stride, step * lanes);
  }

  void Multiply(Matrix<const T> a, Panels<const T> b, Matrix<T> c,
                Matrix<const T> addend = {}) const {
    Gemm<T>(context, {a, b, c, addend}, /*threaded=*/false);
  }

  // Where a channel of a group starts in x.
  int64_t InputOffset(int64_t image, int64_t group, int channel = 0) const {
    return image * g.image_size() + (group * g.group_channels() + channel) * g.channel_step();
  }

  // A band of one group, as channels x windows, or if they are last as windows x channels. Of x
  // only if the convolution is pointwise.
  template <typename Element>
  Matrix<Element> BandOf(Element* data, int64_t channels, int64_t image, int64_t group,
                         IndexRange band) const {
    const int64_t count = channels / g.groups;
    const int64_t windows = g.windows();
    data += image * channels * windows;
    if (g.channels_last) {
      return {data + band.begin * channels + group * count, band.size(), count, channels};
    }
    return {data + group * count * windows + band.begin, count, band.size(), windows};
  }

  const CpuContext& context;
  const ConvolutionGeometry& g;
  Scratch scratch;
  const VolumeTaps<T> taps;
  const int64_t lanes;
  const int threads;
};

template <typename T>
Panels<const T> AsConst(Panels<T> panels) {
  return {panels.data, panels.depth, panels.stride};
}

// Takes the fastest-varying coordinate off a task's number.
inline int64_t TakeCoordinate(int64_t& task, int64_t extent) {
  const int64_t coordinate = task % extent;
  task /= extent;
  return coordinate;
}

}  // namespace scull::math::detail
