// Both gradients take one product for each tap and band. The bands decide the order of the sums, so
// unlike the forward pass's they do not depend on the number of threads.
#include "paddle/fluid/operators/math/detail/axis_sum.h"
#include "paddle/fluid/operators/math/detail/convolution_tasks.h"
#include "paddle/fluid/operators/math/math_function.h"

namespace scull::math::detail {
namespace {

// [group, tap, channel, output]
const Shape& TapMajorAxes() {
  static const Shape axes = {0, 3, 2, 1};
  return axes;
}

template <typename T>
VectorParts GradientBands(const ConvolutionTasks<T>& tasks) {
  const ConvolutionGeometry& g = tasks.g;
  return {g.windows(), tasks.tile_width(),
          tasks.BandsFor(2 * (int64_t{g.group_channels()} + g.group_outputs()))};
}

// Windows whose numbers differ by more than this share no pixel.
int64_t OverlapDistance(const VolumeWindows& g) {
  const auto along = [](const WindowAxis& axis) -> int64_t {
    return std::min((axis.kernel - 1) * axis.dilation / axis.stride, axis.windows - 1);
  };
  return (along(g.z) * g.y.windows + along(g.y)) * g.x.windows + along(g.x);
}

template <typename T>
class InputGrad : ConvolutionTasks<T> {
  using Base = ConvolutionTasks<T>;
  using Base::g, Base::lanes, Base::taps;

 public:
  InputGrad(const CpuContext& cpu, const ConvolutionGeometry& geometry, const T* dy, T* dx)
      : Base(cpu, geometry),
        dy_(dy),
        dx_(dx),
        bands_(GradientBands<T>(*this)),
        terms_(this->TakeForThreads(g.pointwise() ? 0 : bands_.widest() * g.group_channels())) {}

  void Planar(const Tensor& filter) {
    const int64_t outputs = g.group_outputs();
    const Tensor ordered = ReorderFilter(this->context, g, filter, TapMajorAxes(), this->scratch);
    const int64_t stride = this->PanelStride(outputs);
    const Matrix<T> packed = this->TakeForThreads(bands_.widest() / lanes * stride);
    ForEachTask([&](int64_t image, int64_t group, IndexRange band, IndexRange part, int thread) {
      const Panels<T> dy = {packed[thread], outputs, stride};
      this->Pack(this->BandOf(dy_, g.outputs, image, group, band), dy);
      const Matrix<T> terms =
          g.pointwise()
              ? this->BandOf(dx_, g.channels, image, group, band).Rows(part.begin, part.size())
              : Matrix<T>{terms_[thread], part.size(), band.size(), bands_.widest()};
      for (int tap = 0; tap < g.taps(); ++tap) {
        const int64_t row = (group * g.taps() + tap) * g.group_channels() + part.begin;
        this->Multiply(ordered.matrix<T>().Rows(row, part.size()), AsConst(dy), terms);
        if (g.pointwise()) return;
        taps.AddColumns(tap, band, terms, dx_ + this->InputOffset(image, group, part.begin));
      }
    });
  }

  void ChannelsLast(const Tensor& filter) {
    const Tensor ordered = ReorderFilter(this->context, g, filter, {1, 0, 3, 2}, this->scratch);
    PackedWeight weights(this->scratch.allocator());
    weights.Pack(this->context, ordered.Reshape({g.group_outputs(), int64_t{g.groups} * g.depth()}),
                 {.groups = int64_t{g.groups} * g.taps()});
    ForEachTask([&](int64_t image, int64_t group, IndexRange band, IndexRange part, int thread) {
      const Matrix<T> terms =
          g.pointwise()
              ? this->BandOf(dx_, g.channels, image, group, band).Columns(part.begin, part.size())
              : Matrix<T>{terms_[thread], band.size(), part.size(), part.size()};
      for (int tap = 0; tap < g.taps(); ++tap) {
        const int64_t column = (group * g.taps() + tap) * weights.padded_width() + part.begin;
        this->Multiply(this->BandOf(dy_, g.outputs, image, group, band),
                       weights.panels<T>().From(column / lanes), terms);
        if (g.pointwise()) return;
        taps.AddRows(tap, band, terms, dx_ + this->InputOffset(image, group, part.begin));
      }
    });
  }

 private:
  // Neighbouring bands add to the same pixels. So they run in rounds, in each of which the bands
  // are too far apart for that.
  void ForEachTask(FunctionRef<void(int64_t, int64_t, IndexRange, IndexRange, int)> body) const {
    const int64_t rounds =
        std::min(bands_.count(), 1 + CeilDiv(OverlapDistance(g), bands_.narrowest()));
    for (int64_t round = 0; round < rounds; ++round) {
      const int64_t bands = CeilDiv(bands_.count() - round, rounds);
      const VectorParts parts = this->ChannelParts(g.group_channels(), g.images * g.groups * bands);
      this->Run(g.images * g.groups * parts.count() * bands, [&](int64_t task, int thread) {
        const IndexRange band = bands_[round + rounds * TakeCoordinate(task, bands)];
        const IndexRange part = parts[TakeCoordinate(task, parts.count())];
        body(task / g.groups, task % g.groups, band, part, thread);
      });
    }
  }

  const T* dy_;
  T* dx_;
  VectorParts bands_;
  Matrix<T> terms_;
};

template <typename T>
void PackTransposed(Matrix<const T> rows, int64_t lanes, Panels<T> panels) {
  for (int64_t first = 0; first < rows.rows; first += lanes) {
    const int64_t count = std::min(lanes, rows.rows - first);
    T* to = panels.From(first / lanes).data;
    if (count < lanes) std::fill_n(to, rows.columns * lanes, T{});
    for (int64_t column = 0; column < rows.columns; ++column, to += lanes) {
      for (int64_t lane = 0; lane < count; ++lane) to[lane] = rows[first + lane][column];
    }
  }
}

// dfilter' = columns x dy'. The bands of all images are dealt out to shards, each with a sum of its
// own, which gives work to the threads and keeps the sums short.
template <typename T>
void FilterGrad(const CpuContext& context, const ConvolutionGeometry& g, const T* x, const T* dy,
                Tensor* dfilter) {
  constexpr int64_t kMostShards = 32;
  constexpr int64_t kShardElements = int64_t{1} << 21;  // of all together
  ConvolutionTasks<T> tasks(context, g);
  const VectorParts bands = GradientBands(tasks);
  const int64_t all_bands = g.images * bands.count();
  const int64_t size = dfilter->numel();
  const int64_t shards =
      std::clamp<int64_t>(kShardElements / size, 1, std::min(all_bands, kMostShards));
  const VectorParts parts = tasks.ChannelParts(g.group_channels(), shards * g.groups);

  Tensor sums(tasks.scratch.allocator());
  sums.Resize(context, dfilter->dtype(), {shards, g.groups, g.depth(), g.group_outputs()});
  const int64_t stride = tasks.PanelStride(bands.widest());
  const Matrix<T> packed = tasks.TakeForThreads(CeilDiv(g.group_outputs(), tasks.lanes) * stride);
  const Matrix<T> staged = tasks.TakeForThreads(parts.widest() * bands.widest());
  tasks.Run(shards * g.groups * parts.count(), [&](int64_t task, int thread) {
    const IndexRange part = parts[TakeCoordinate(task, parts.count())];
    const int64_t group = task % g.groups;
    const int64_t first = PartStart(all_bands, shards, task / g.groups);
    for (int64_t i = first; i < PartStart(all_bands, shards, task / g.groups + 1); ++i) {
      const int64_t image = i / bands.count();
      const IndexRange band = bands[i % bands.count()];
      const Panels<T> panels = {packed[thread], band.size(), stride};
      const Matrix<const T> band_dy = tasks.BandOf(dy, g.outputs, image, group, band);
      if (g.channels_last) {
        tasks.Pack(band_dy, panels);
      } else {
        PackTransposed(band_dy, tasks.lanes, panels);
      }
      const Matrix<T> columns = {staged[thread], part.size(), band.size(), bands.widest()};
      for (int tap = 0; tap < g.taps(); ++tap) {
        tasks.taps.ReadColumns(tap, band, x + tasks.InputOffset(image, group, part.begin), columns);
        const Matrix<T> sum = sums.matrix<T>().Rows(
            (task * g.taps() + tap) * g.group_channels() + part.begin, part.size());
        tasks.Multiply(columns, AsConst(panels), sum, i > first ? sum : Matrix<T>());
      }
    }
  });

  Tensor total(tasks.scratch.allocator());
  total.Resize(context, dfilter->dtype(), {size});
  SumAxis(context, {.count = shards, .inner = size}, sums, &total);
  RestoreFilter(context, g, total, TapMajorAxes(), dfilter);
}

}  // namespace

void ConvolveInputGrad(const CpuContext& context, const ConvolutionGeometry& g, const Tensor& dy,
                       const Tensor& filter, Tensor* dx) {
  if (!g.pointwise()) SetConstantFunctor<CpuContext>(0.0)(context, dx);
  VisitFloat(dy.dtype(), [&]<typename T>() {
    InputGrad<T> gradient(context, g, dy.data<T>(), dx->data<T>());
    if (g.channels_last) return gradient.ChannelsLast(filter);
    gradient.Planar(filter);
  });
}

void ConvolveFilterGrad(const CpuContext& context, const ConvolutionGeometry& g, const Tensor& x,
                        const Tensor& dy, Tensor* dfilter) {
  VisitFloat(x.dtype(),
             [&]<typename T>() { FilterGrad(context, g, x.data<T>(), dy.data<T>(), dfilter); });
}

}  // namespace scull::math::detail
