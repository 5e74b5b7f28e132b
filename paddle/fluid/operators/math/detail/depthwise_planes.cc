// The depthwise convolution of planes, on the CPU. A band of a plane is copied into a buffer in the
// first-level cache, with its padding, so that the register tiles meet no edge. With a stride s
// across, a line of the buffer has s phases: first every s-th pixel, then those after them, and so
// on. A tap then reads neighbours.
#include <algorithm>

#include "paddle/fluid/operators/math/detail/depthwise_conv.h"
#include "paddle/fluid/operators/math/jit/depthwise_conv_kernels.h"
#include "paddle/fluid/operators/math/jit/im2col_kernels.h"

namespace scull::math::detail {
namespace {

constexpr int64_t kBandElements = 5120;
constexpr int64_t kMostBufferElements = int64_t{1} << 20;
constexpr int kMostStride = 8;
constexpr int64_t kTileLines = 2 * jit::kDepthwiseLineStep;

template <typename T>
class PaddedPlanes {
 public:
  PaddedPlanes(const CpuContext& context, const DepthwiseGeometry& g)
      : context_(context),
        g_(g),
        kernels_(jit::Get<jit::DepthwiseConvKernels<T>>(context)),
        multiplier_(g.multiplier()),
        phase_pixels_(g.x.windows + Span(g.x) / g.x.stride),
        phase_pitch_(PhasePitch()),
        pitch_(phase_pitch_ * g.x.stride) {
    const int64_t fitting = (kBandElements / pitch_ - Span(g.y)) / g.y.stride;
    const int64_t bands = CeilDiv(g.y.windows, std::max(fitting, kTileLines));
    band_lines_ = RoundUp(CeilDiv(g.y.windows, bands), kTileLines);
  }

  bool fits() const { return BufferLines(band_lines_) < kMostBufferElements / pitch_; }

  void Run(const T* x, const T* weights, T* y) const {
    Scratch scratch(context_);
    const int64_t* offsets = TapOffsets(scratch);
    const int64_t bands = CeilDiv(g_.y.windows, band_lines_);
    const int64_t items = g_.images * g_.channels * bands;
    const int threads =
        context_.ThreadsFor(g_.images * g_.outputs * g_.windows() * (2 + int64_t{g_.taps()} / 8));
    // A vector more, for the zeros after the last line.
    const int64_t size = BufferLines(band_lines_) * pitch_ + kernels_.lanes;
    T* buffers = scratch.Take<T>(size * (threads > 1 ? context_.threads() : 1));
    const int64_t tasks = threads > 1 ? std::min(items, int64_t{4} * threads) : 1;

    const auto run = [&](int64_t task, int thread) {
      T* buffer = buffers + thread * size;
      std::fill_n(buffer, size, T{});
      jit::PaddedPlane<T> padded = {buffer,      pitch_,      offsets,      g_.y.kernel,
                                    g_.x.kernel, g_.y.stride, g_.y.dilation};
      const int64_t first = PartStart(items, tasks, task);
      // Counting spares the divisions, which would take as long as a small plane does.
      Band band = {first / bands, first % bands * band_lines_};
      int64_t channel = band.plane % g_.channels;
      for (int64_t left = PartStart(items, tasks, task + 1) - first; left > 0; --left) {
        const bool last = band.line + band_lines_ >= g_.y.windows;
        const Band next =
            last ? Band{band.plane + 1, 0} : Band{band.plane, band.line + band_lines_};
        Stage(x + band.plane * g_.pixels(), band.line, Lines(band), /*clear=*/bands > 1, buffer);
        if (left > 1) LookAhead(next, x, y, &padded.next);
        for (int64_t i = 0; i < multiplier_; ++i) {
          kernels_.convolve(
              padded, weights + g_.Weight(channel * multiplier_ + i, 0), g_.tap_step(),
              {y + Results(band) + i * g_.windows(), Lines(band), g_.x.windows, g_.x.windows});
        }
        if (last && ++channel == g_.channels) channel = 0;
        band = next;
      }
    };
    if (tasks == 1) return run(0, 0);
    context_.RunTasks(tasks, run);
  }

 private:
  // Of a plane of x, from a line of windows on.
  struct Band {
    int64_t plane;
    int64_t line;
  };

  int64_t Lines(Band band) const { return std::min(band_lines_, g_.y.windows - band.line); }
  int64_t Results(Band band) const {
    return band.plane * multiplier_ * g_.windows() + band.line * g_.x.windows;
  }

  void LookAhead(Band band, const T* x, const T* y, jit::Lookahead* next) const {
    const int64_t top = std::min<int64_t>(band.line * g_.y.stride, g_.y.size);
    next->results = reinterpret_cast<const std::byte*>(y + Results(band));
    next->bytes = Lines(band) * g_.x.windows * sizeof(T);
    next->pixels =
        reinterpret_cast<const std::byte*>(x + band.plane * g_.pixels() + top * g_.x.size);
    next->pixel_bytes = (g_.y.size - top) * g_.x.size * sizeof(T);
    next->spread = static_cast<size_t>(g_.y.stride) * g_.x.stride;
  }

  // From the first tap to the last.
  static int64_t Span(const WindowAxis& axis) { return int64_t{axis.kernel - 1} * axis.dilation; }

  int64_t BufferLines(int64_t window_lines) const {
    return (window_lines - 1) * g_.y.stride + Span(g_.y) + 1;
  }

  int64_t PhasePitch() const {
    const int64_t lanes = kernels_.lanes;
    const int64_t pitch = RoundUp(phase_pixels_, lanes);
    // The strided copy would take lines that lie equally far apart on both sides for a single one.
    const bool merges = g_.x.stride > 1 && pitch * g_.x.stride * g_.x.stride == g_.x.size;
    return merges ? pitch + lanes : pitch;
  }

  const int64_t* TapOffsets(Scratch& scratch) const {
    const std::span<int64_t> offsets = scratch.TakeHost<int64_t>(g_.taps());
    for (int tap = 0; tap < g_.taps(); ++tap) {
      const int64_t down = int64_t{tap / g_.x.kernel} * g_.y.dilation;
      const int64_t across = int64_t{tap % g_.x.kernel} * g_.x.dilation;
      offsets[tap] = down * pitch_ + across % g_.x.stride * phase_pitch_ + across / g_.x.stride;
    }
    return offsets.data();
  }

  // The padding at the sides is never written. That above and below is, if another band came first.
  void Stage(const T* plane, int64_t window_line, int64_t window_lines, bool clear,
             T* buffer) const {
    const WindowAxis& x = g_.x;
    const int64_t top = window_line * g_.y.stride - g_.y.pad;
    const auto lines = static_cast<int>(BufferLines(window_lines));
    const IndexRange down = Landing({0, g_.y.size}, top, 1, {0, lines});
    if (clear) {
      std::fill(buffer, buffer + down.begin * pitch_, T{});
      std::fill(buffer + down.end * pitch_, buffer + lines * pitch_, T{});
    }
    for (int64_t phase = 0; phase < x.stride && down.size() > 0; ++phase) {
      const IndexRange across =
          Landing({0, x.size}, phase - x.pad, x.stride, {0, static_cast<int>(phase_pixels_)});
      if (across.size() == 0) continue;
      const T* from =
          plane + (top + down.begin) * x.size + phase - x.pad + int64_t{across.begin} * x.stride;
      T* to = buffer + down.begin * pitch_ + phase * phase_pitch_ + across.begin;
      if (x.stride == 1) {
        kernels_.copy_rows({from, down.size(), across.size(), x.size}, to, pitch_);
      } else {
        jit::Get<jit::Im2ColKernels<T>>(context_).read(
            {down.size(), across.size(), pitch_, x.size, x.stride}, from, to);
      }
    }
  }

  const CpuContext& context_;
  const DepthwiseGeometry& g_;
  const jit::DepthwiseConvKernels<T>& kernels_;
  int64_t multiplier_;
  int64_t phase_pixels_;
  int64_t phase_pitch_;
  int64_t pitch_;
  int64_t band_lines_;
};

}  // namespace

bool ConvolvePaddedPlanes(const CpuContext& context, const DepthwiseGeometry& g, const Tensor& x,
                          const Tensor& weights, Tensor* y) {
  if (g.y.stride > kMostStride || g.x.stride > kMostStride) return false;
  bool fits = false;
  VisitFloat(x.dtype(), [&]<typename T>() {
    const PaddedPlanes<T> planes(context, g);
    fits = planes.fits();
    if (fits) planes.Run(x.data<T>(), weights.data<T>(), y->data<T>());
  });
  return fits;
}

}  // namespace scull::math::detail
