// Public.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <type_traits>

#include "paddle/fluid/framework/data_type.h"
#include "paddle/fluid/framework/lod.h"
#include "paddle/fluid/framework/shape.h"
#include "paddle/fluid/platform/device_context.h"

namespace scull {

// Rows that lie `stride` elements apart. Kernels on every device take it by value.
template <typename T>
struct Matrix {
  T* data = nullptr;
  int64_t rows = 0;
  int64_t columns = 0;
  int64_t stride = 0;

  constexpr T* operator[](int64_t row) const { return data + row * stride; }
  constexpr Matrix Rows(int64_t first, int64_t count) const {
    return {data + first * stride, count, columns, stride};
  }
  constexpr Matrix Columns(int64_t first, int64_t count) const {
    return {data + first, rows, count, stride};
  }
  constexpr operator Matrix<const T>() const {  // NOLINT(google-explicit-constructor)
    return {data, rows, columns, stride};
  }
};

// A row-major array on some device, with the LoD of its first dimension.
//
// It owns its memory or borrows it. Copying a Tensor shares the memory; CopyTo copies the elements.
// The last dimension is a row, and rows may lie further apart than their width (see Columns).
class Tensor {
 public:
  // No elements yet: a functor gives its output a type, a shape and memory.
  Tensor() = default;
  // The same, but Resize will take memory from `allocator`, which must outlive it.
  explicit Tensor(Allocator& allocator) : allocator_(&allocator) {}
  // Uninitialised elements on the host, or on a context's device.
  Tensor(DataType dtype, const Shape& shape);
  Tensor(const DeviceContext& context, DataType dtype, const Shape& shape);

  // The caller's memory, which must outlive the tensor and its copies. A stride of 0 means packed.
  static Tensor Borrow(void* data, DataType dtype, const Shape& shape, Place place = Place::Cpu(),
                       int64_t row_stride = 0);
  // Memory that is const may only be used as an input.
  template <typename T>
  static Tensor Borrow(T* data, const Shape& shape, Place place = Place::Cpu()) {
    using Element = std::remove_const_t<T>;
    return Borrow(const_cast<Element*>(data), kDataTypeOf<Element>, shape, place);
  }

  bool defined() const { return defined_; }
  DataType dtype() const { return dtype_; }
  Place place() const { return place_; }
  const Shape& shape() const { return shape_; }
  int rank() const { return shape_.rank(); }
  int64_t dim(int axis) const { return shape_[axis]; }
  int64_t numel() const { return shape_.numel(); }
  int64_t bytes() const { return numel() * SizeOf(dtype_); }

  int64_t columns() const { return rank() > 0 ? shape_.back() : 1; }
  int64_t rows() const { return shape_.Product(0, rank() - 1); }
  int64_t row_stride() const { return row_stride_; }
  bool contiguous() const { return row_stride_ == columns() || rows() <= 1; }

  const Lod& lod() const { return lod_; }
  // Throws unless it is empty or covers dim(0).
  void set_lod(Lod lod);
  Tensor WithLod(Lod lod) const;

  // The elements. These throw if T is not the tensor's type, or if its rows are not contiguous.
  template <typename T>
  const T* data() const {
    return static_cast<const T*>(Contiguous(kDataTypeOf<T>));
  }
  template <typename T>
  T* data() {
    return static_cast<T*>(Contiguous(kDataTypeOf<T>));
  }
  template <typename T>
  std::span<const T> values() const {
    return {data<T>(), static_cast<size_t>(numel())};
  }

  // The elements as rows() x columns(), contiguous or not.
  template <typename T>
  Matrix<const T> matrix() const {
    return {static_cast<const T*>(Typed(kDataTypeOf<T>)), rows(), columns(), row_stride_};
  }
  template <typename T>
  Matrix<T> matrix() {
    return {static_cast<T*>(Typed(kDataTypeOf<T>)), rows(), columns(), row_stride_};
  }

  // The first element, unchecked.
  const std::byte* raw_data() const { return data_; }
  std::byte* raw_data() { return data_; }

  // Views, which share the memory and cannot be resized. Slice cuts dimension 0 and drops the LoD;
  // Columns cuts the last dimension; Reshape keeps the LoD if it keeps dimension 0.
  Tensor Slice(int64_t first, int64_t count) const;
  Tensor Columns(int64_t first, int64_t count) const;
  Tensor Reshape(const Shape& shape) const;

  // Makes this a tensor of that type and shape on the context's device. If it is one already,
  // nothing changes; if not, its elements and LoD are lost, and it reuses its memory where that is
  // large enough and not shared. Throws if it is borrowed or a view and would have to change.
  void Resize(const DeviceContext& context, DataType dtype, const Shape& shape);

  // Copies elements and LoD to `place`, which is the host or the context's device.
  void CopyTo(const DeviceContext& context, Place place, Tensor* out) const;
  Tensor CopyTo(const DeviceContext& context, Place place) const;

  // Whether any element of this lies in the same memory as one of `other`.
  bool Overlaps(const Tensor& other) const;
  // Empty if the memory is borrowed.
  const Allocation& allocation() const { return allocation_; }

 private:
  void Resize(Allocator& fallback, DataType dtype, const Shape& shape);
  void* Typed(DataType dtype) const;
  void* Contiguous(DataType dtype) const;

  std::byte* data_ = nullptr;
  Allocation allocation_;
  Allocator* allocator_ = nullptr;
  Shape shape_;
  int64_t row_stride_ = 1;
  Lod lod_;
  Place place_;
  DataType dtype_ = DataType::kFloat32;
  bool defined_ = false;
  bool fixed_ = false;
};

// Its type and shape: "float32[2, 3]".
std::string ToString(const Tensor& tensor);

}  // namespace scull

template <>
struct fmt::formatter<scull::Tensor> : scull::ToStringFormatter {};
