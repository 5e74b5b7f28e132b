#include "paddle/fluid/operators/math/detail/packed_weight.h"

#include <algorithm>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/int8_panels.h"
#include "paddle/fluid/operators/math/detail/int8_product.h"
#include "paddle/fluid/operators/math/detail/transpose.h"
#include "paddle/fluid/operators/math/jit/gemm_kernels.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math::detail {
namespace {

// On a GPU, 16 bytes.
int64_t LanesOf(const DeviceContext& context, DataType dtype) {
  int64_t lanes = 16 / SizeOf(dtype);
  if (context.place().is_cpu()) {
    SCULL_ENFORCE(!IsHalf(dtype), "on the CPU, a weight must be float32 or float64, got {}", dtype);
    VisitFloat(dtype, [&]<typename T>() {
      lanes = jit::Get<jit::GemmKernels<T>>(static_cast<const CpuContext&>(context)).lanes;
    });
  }
  return lanes;
}

// Panels a multiple of 1 KiB apart would compete for the same few cache sets.
int64_t PanelStride(int64_t depth, int64_t lanes, DataType dtype) {
  const bool aliases = depth * lanes * SizeOf(dtype) % 1024 == 0;
  return depth * lanes + (aliases ? std::max(lanes, 64 / SizeOf(dtype)) : 0);
}

// Reads the source in the order in which it lies.
template <typename T>
void PackRows(const CpuContext& context, Matrix<const T> source, int64_t groups, Matrix<T> panels) {
  const auto& kernels = jit::Get<jit::GemmKernels<T>>(context);
  const int64_t width = source.columns / groups;
  if (width == 0) return;
  context.ParallelFor(source.rows, 2 * source.columns, [&](int64_t begin, int64_t end) {
    for (int64_t group = 0; group < groups; ++group) {
      kernels.pack(source.Rows(begin, end - begin).Columns(group * width, width),
                   {panels[panels.rows / groups * group] + begin * kernels.lanes, end - begin,
                    panels.stride});
    }
  });
}

// Fills a panel's columns from `rows`.
template <typename T>
void PackTransposed(const CpuContext& context, Matrix<const T> rows, Matrix<T> panel) {
  if (rows.rows < panel.columns) std::fill_n(panel.data, panel.rows * panel.columns, T{0});
  if (panel.rows == 0) return;
  constexpr int64_t kSize = sizeof(T);
  Transpose(context, {kSize, rows.rows, panel.rows, rows.stride * kSize, panel.stride * kSize},
            reinterpret_cast<const std::byte*>(rows.data),
            reinterpret_cast<std::byte*>(panel.data));
}

}  // namespace

void PackedWeight::Pack(const DeviceContext& context, const Tensor& source,
                        const Options& options) {
  quantized_ = source.dtype() == DataType::kInt8;
  lanes_ = LanesOf(context, quantized_ ? DataType::kFloat32 : source.dtype());
  depth_ = options.transpose ? source.columns() : source.rows();
  width_ = (options.transpose ? source.rows() : source.columns()) / options.groups;
  padded_width_ = RoundUp(width_, lanes_);
  if (context.place().is_gpu()) return PackForGpu(context, source, options);
  PackPanels(static_cast<const CpuContext&>(context), source, options);
}

void PackedWeight::PackForGpu(const DeviceContext& context, const Tensor& source,
                              const Options& options) {
#if SCULL_WITH_GPU
  if (quantized_) return PackWords(context, source, options);
#endif
  storage_.Resize(context, source.dtype(), {depth_, options.groups * padded_width_});
  if (padded_width_ != width_) {
    Scratch scratch(context);
    const std::span<std::byte> zeros = scratch.TakeHost<std::byte>(storage_.bytes());
    std::fill(zeros.begin(), zeros.end(), std::byte{0});
    context.Copy(
        {storage_.raw_data(), context.place(), zeros.data(), Place::Cpu(), storage_.bytes()});
  }
  for (int64_t group = 0; group < options.groups; ++group) {
    Tensor part = storage_.Columns(group * padded_width_, width_);
    source.Reshape({depth_, source.columns()})
        .Columns(group * width_, width_)
        .CopyTo(context, context.place(), &part);
  }
}

#if SCULL_WITH_GPU
void PackedWeight::PackWords(const DeviceContext& context, const Tensor& source,
                             const Options& options) {
  storage_.Resize(context, DataType::kFloat32,
                  {int8::WordsOf(depth_) + 1, options.groups * padded_width_});
  Scratch scratch(context);
  const auto on_device = [&](const Tensor& tensor) {
    if (tensor.place() == context.place()) return tensor;
    Tensor copy(scratch.allocator());
    tensor.CopyTo(context, context.place(), &copy);
    return copy;
  };
  const Tensor values = on_device(source), scales = on_device(options.scales);
  for (int64_t group = 0; group < options.groups; ++group) {
    int8::PackWords(static_cast<const GpuContext&>(context),
                    values.matrix<int8_t>().Columns(group * width_, width_),
                    scales.data<float>() + group * width_,
                    storage_.matrix<float>().Columns(group * padded_width_, padded_width_));
  }
}
#endif

void PackedWeight::PackPanels(const CpuContext& context, const Tensor& source,
                              const Options& options) {
  const bool from_int8 = quantized_;
  // For so few columns, quantising a row would take longer than its product with floats.
  if (source.columns() <= 8) quantized_ = false;
  const DataType dtype = from_int8 ? DataType::kFloat32 : source.dtype();
  const int64_t vectors = quantized_ ? int8::PanelVectors(depth_) : depth_;
  const int64_t group_panels = padded_width_ / lanes_;
  storage_.Resize(context, dtype,
                  {options.groups * group_panels, PanelStride(vectors, lanes_, dtype)});
  if (!from_int8 && !options.transpose) {
    return VisitFloat(dtype, [&]<typename T>() {
      PackRows(context, source.matrix<T>(), options.groups, storage_.matrix<T>());
    });
  }
  context.ParallelFor(storage_.rows(), 2 * depth_ * lanes_, [&](int64_t begin, int64_t end) {
    for (int64_t panel = begin; panel < end; ++panel) {
      const int64_t column = panel % group_panels * lanes_;
      const int64_t first = panel / group_panels * width_ + column;
      const int64_t count = std::min(lanes_, width_ - column);
      if (from_int8) {
        (quantized_ ? int8::PackPanel : int8::ExpandPanel)(
            source.matrix<int8_t>().Columns(first, count), options.scales.data<float>() + first,
            {storage_.matrix<float>()[panel], vectors, lanes_, lanes_});
        continue;
      }
      VisitFloat(dtype, [&]<typename T>() {
        PackTransposed(context, source.matrix<T>().Rows(first, count),
                       {storage_.matrix<T>()[panel], vectors, lanes_, lanes_});
      });
    }
  });
}

void PackedWeight::CheckPackedFor(const DeviceContext& context, const char* functor) const {
  SCULL_ENFORCE(
      storage_.place() == context.place() && lanes_ == LanesOf(context, dtype()),
      "{}: the weights were packed for another device or instruction set than this context's",
      functor);
}

}  // namespace scull::math::detail
