// Internal: a weight matrix in the form that a device multiplies fastest. The library is `gemm`.
#pragma once

#include <cstdint>

#include "paddle/fluid/framework/tensor.h"

namespace scull::math::detail {

// A matrix cut into panels one vector wide, each stored as [depth][lanes]. A register tile takes
// any run of neighbouring panels, so one packing serves tiles of every shape.
template <typename T>
struct Panels {
  T* data = nullptr;
  int64_t depth = 0;
  int64_t stride = 0;  // from one panel to the next
  // If set, a panel holds int8 weights and their scales instead, as int8_layout.h describes.
  bool quantized = false;

  Panels From(int64_t panel) const { return {data + panel * stride, depth, stride, quantized}; }
};

// The right operand of products, on one device. Its columns form equal groups, such as a recurrent
// cell's gates, and zeros pad each group to whole vectors. The CPU keeps it as Panels for one
// instruction set, a GPU as a row-major matrix, or if it is int8 as int8_product.h describes. A
// matrix of one row, such as a bias, is a plain array on both.
class PackedWeight {
 public:
  struct Options {
    int64_t groups = 1;
    bool transpose = false;  // pack the source's transpose; on the CPU only
    Tensor scales;  // float32, one for each column of an int8 source, which is not transposed
  };

  PackedWeight() = default;
  // One that takes its memory from `allocator`, for the length of a call.
  explicit PackedWeight(Allocator& allocator) : storage_(allocator) {}

  // `source` is of floats or int8, on the host or the context's device. Packing a source of the
  // same shape again allocates nothing.
  void Pack(const DeviceContext& context, const Tensor& source, const Options& options);
  void Pack(const DeviceContext& context, const Tensor& source) {
    Pack(context, source, Options());
  }
  // For an optional weight: an undefined source leaves this undefined.
  void PackIfDefined(const DeviceContext& context, const Tensor& source, const Options& options) {
    if (source.defined()) return Pack(context, source, options);
    *this = {};
  }

  bool defined() const { return storage_.defined(); }
  bool quantized() const { return quantized_; }
  // Of the other operand and the result: float32 if this is quantised.
  DataType dtype() const { return storage_.dtype(); }
  int64_t depth() const { return depth_; }
  // Of one group, without and with its padding.
  int64_t width() const { return width_; }
  int64_t padded_width() const { return padded_width_; }

  // Throws, naming `functor`, unless this was packed for the context's device and vector width.
  void CheckPackedFor(const DeviceContext& context, const char* functor) const;

  template <typename T>
  Panels<const T> panels() const {
    return {storage_.data<T>(), depth_, storage_.columns(), quantized_};
  }
  template <typename T>
  Matrix<const T> matrix() const {
    return storage_.matrix<T>();
  }
  // Null if nothing was packed.
  template <typename T>
  const T* row() const {
    return defined() ? storage_.data<T>() : nullptr;
  }

 private:
  void PackForGpu(const DeviceContext& context, const Tensor& source, const Options& options);
  void PackWords(const DeviceContext& context, const Tensor& source, const Options& options);
  void PackPanels(const CpuContext& context, const Tensor& source, const Options& options);

  Tensor storage_;
  bool quantized_ = false;
  int64_t lanes_ = 0;
  int64_t depth_ = 0;
  int64_t width_ = 0;
  int64_t padded_width_ = 0;
};

}  // namespace scull::math::detail
