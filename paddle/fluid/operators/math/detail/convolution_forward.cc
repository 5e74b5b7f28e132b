// A task is a band of windows of one group of one image, and where those are few a part of the
// output channels. Each element of y is one sum of the GEMM, so the cuts do not change its bits.
#include "paddle/fluid/operators/math/detail/convolution_tasks.h"

namespace scull::math::detail {
namespace {

template <typename T>
class Forward : ConvolutionTasks<T> {
  using Base = ConvolutionTasks<T>;
  using Base::g, Base::lanes, Base::taps;

 public:
  Forward(const CpuContext& cpu, const ConvolutionGeometry& geometry, const T* x, T* y)
      : Base(cpu, geometry),
        x_(x),
        y_(y),
        bands_(g.windows(), this->tile_width(), CountBands()),
        parts_(this->ChannelParts(g.group_outputs(), g.images * g.groups * bands_.count())) {}

  // y = filter x columns. The filter is read as it lies, and the columns are made as panels.
  void Planar(const T* filter) {
    const int64_t stride = this->PanelStride(g.depth());
    const Matrix<T> packed = this->TakeForThreads(bands_.widest() / lanes * stride);
    const Matrix<T> staged = this->TakeForThreads(kStagedChannels * bands_.widest());
    const Matrix<const T> weights = {filter, g.outputs, g.depth(), g.depth()};
    ForEachTask([&](int64_t image, int64_t group, IndexRange band, IndexRange part, int thread) {
      const Panels<T> columns = {packed[thread], g.depth(), stride};
      PackColumns(image, group, band, staged[thread], columns);
      this->Multiply(weights.Rows(group * g.group_outputs() + part.begin, part.size()),
                     AsConst(columns),
                     this->BandOf(y_, g.outputs, image, group, band).Rows(part.begin, part.size()));
    });
  }

  // y = rows x filter', with a row's elements in the order of tap and channel.
  void ChannelsLast(const Tensor& filter) {
    const Tensor ordered =
        g.taps() == 1 ? filter
                      : ReorderFilter(this->context, g, filter, {0, 1, 3, 2}, this->scratch);
    PackedWeight weights(this->scratch.allocator());
    weights.Pack(this->context, ordered.Reshape({g.outputs, g.depth()}),
                 {.groups = g.groups, .transpose = true});
    const Matrix<T> staged = this->TakeForThreads(g.pointwise() ? 0 : bands_.widest() * g.depth());
    ForEachTask([&](int64_t image, int64_t group, IndexRange band, IndexRange part, int thread) {
      this->Multiply(
          Rows(image, group, band, staged[thread]),
          weights.panels<T>().From((group * weights.padded_width() + part.begin) / lanes),
          this->BandOf(y_, g.outputs, image, group, band).Columns(part.begin, part.size()));
    });
  }

 private:
  // So many channels of one tap pass through the first-level cache on their way to the panels.
  static constexpr int64_t kStagedChannels = 16;

  // Where the images and groups are few, the threads get equal numbers of bands.
  int64_t CountBands() const {
    const int64_t bands = this->BandsFor(g.depth());
    const int64_t even = RoundUp(bands, this->threads);
    const bool wide_enough = g.windows() >= this->tile_width() * even;
    return g.images * g.groups % this->threads != 0 && wide_enough ? even : bands;
  }

  void ForEachTask(FunctionRef<void(int64_t, int64_t, IndexRange, IndexRange, int)> body) const {
    this->Run(g.images * g.groups * parts_.count() * bands_.count(), [&](int64_t task, int thread) {
      const IndexRange band = bands_[TakeCoordinate(task, bands_.count())];
      const IndexRange part = parts_[TakeCoordinate(task, parts_.count())];
      body(task / g.groups, task % g.groups, band, part, thread);
    });
  }

  void PackColumns(int64_t image, int64_t group, IndexRange band, T* staged,
                   Panels<T> columns) const {
    if (g.pointwise()) return this->Pack(this->BandOf(x_, g.channels, image, group, band), columns);
    const int64_t start = this->InputOffset(image, group);
    for (int tap = 0; tap < g.taps(); ++tap) {
      const IndexRange shifted =
          taps.shifts() ? PackShifted(start, tap, band, staged, columns) : IndexRange{0, 0};
      for (const IndexRange rest :
           {IndexRange{0, shifted.begin}, IndexRange{shifted.end, g.group_channels()}}) {
        for (int64_t channel = rest.begin; channel < rest.end; channel += kStagedChannels) {
          const Matrix<T> rows = {staged, std::min(kStagedChannels, rest.end - channel),
                                  band.size(), bands_.widest()};
          taps.ReadColumns(tap, band, x_ + start + channel * g.channel_step(), rows);
          this->Pack(rows, columns, channel * g.taps() + tap, g.taps());
        }
      }
    }
  }

  // Packs straight from x, and masks what a tap must not see. Returns the channels that it took:
  // all but those for which that would read past an end of x.
  IndexRange PackShifted(int64_t start, int tap, IndexRange band, T* keep,
                         Panels<T> columns) const {
    const int64_t pixels = g.pixels();
    const int64_t first = start + band.begin + taps.Shift(tap, band, keep);
    const int64_t last_start = g.images * g.image_size() - band.size();
    IndexRange channels = {0, g.group_channels()};
    if (first < 0) ++channels.begin;
    if (first + (channels.end - 1) * pixels > last_start) --channels.end;
    if (channels.size() <= 0) return {0, 0};
    this->Pack({x_ + first + channels.begin * pixels, channels.size(), band.size(), pixels},
               columns, int64_t{channels.begin} * g.taps() + tap, g.taps(), keep);
    return channels;
  }

  Matrix<const T> Rows(int64_t image, int64_t group, IndexRange band, T* staged) const {
    if (g.pointwise()) return this->BandOf(x_, g.channels, image, group, band);
    const Matrix<T> rows = {staged, band.size(), g.depth(), g.depth()};
    for (int tap = 0; tap < g.taps(); ++tap) {
      taps.ReadRows(tap, band, x_ + this->InputOffset(image, group),
                    rows.Columns(int64_t{tap} * g.group_channels(), g.group_channels()));
    }
    return rows;
  }

  const T* x_;
  T* y_;
  VectorParts bands_;
  VectorParts parts_;
};

}  // namespace

void Convolve(const CpuContext& context, const ConvolutionGeometry& g, const Tensor& x,
              const Tensor& filter, Tensor* y) {
  VisitFloat(x.dtype(), [&]<typename T>() {
    Forward<T> forward(context, g, x.data<T>(), y->data<T>());
    if (g.channels_last) return forward.ChannelsLast(filter);
    forward.Planar(filter.data<T>());
  });
}

}  // namespace scull::math::detail
