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
        bands_(g.windows(), lanes, CountBands()),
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
  static constexpr int kStagedChannels = 16;

  // Where the images and groups are few, the threads get equal numbers of bands.
  int64_t CountBands() const {
    const int64_t bands = this->BandsFor(g.depth());
    const int64_t even = RoundUp(bands, this->threads);
    const bool wide_enough = g.windows() >= 2 * lanes * even;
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
    for (int channel = 0; channel < g.group_channels(); channel += kStagedChannels) {
      const Matrix<T> rows = {staged, std::min(kStagedChannels, g.group_channels() - channel),
                              band.size(), bands_.widest()};
      for (int tap = 0; tap < g.taps(); ++tap) {
        taps.ReadColumns(tap, band, x_ + this->InputOffset(image, group, channel), rows);
        this->Pack(rows, columns, int64_t{channel} * g.taps() + tap, g.taps());
      }
    }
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
