#include "paddle/fluid/framework/tensor.h"

#include <algorithm>

#include "paddle/fluid/platform/allocation_limit.h"

namespace scull {
namespace {

// An empty tensor takes no memory, but a kernel may still walk along its other axes.
[[gnu::cold]] void CheckEmpty(const Shape& shape, int64_t bytes_if_filled) {
  try {
    AllocationLimit::Check(bytes_if_filled);
  } catch (const Error& error) {
    Fail(error.code(), "with each 0 in the shape {} counted as 1, {}", shape, error.what());
  }
}

// A zero counts as one in the overflow check, so that every product of some dimensions is safe.
int64_t CheckedBytes(DataType dtype, const Shape& shape) {
  int64_t bound = SizeOf(dtype);
  for (const int64_t dim : shape) {
    SCULL_ENFORCE(dim >= 0, "a tensor cannot have the shape {}", shape);
    SCULL_ENFORCE(!__builtin_mul_overflow(bound, std::max<int64_t>(dim, 1), &bound),
                  "a tensor of shape {} is too large to address", shape);
  }
  const int64_t bytes = shape.numel() * SizeOf(dtype);
  if (bytes == 0) CheckEmpty(shape, bound);
  return bytes;
}

}  // namespace

Tensor::Tensor(DataType dtype, const Shape& shape) { Resize(AlignedAllocator(), dtype, shape); }

Tensor::Tensor(const DeviceContext& context, DataType dtype, const Shape& shape) {
  Resize(context, dtype, shape);
}

Tensor Tensor::Borrow(void* data, DataType dtype, const Shape& shape, Place place,
                      int64_t row_stride) {
  const int64_t bytes = CheckedBytes(dtype, shape);
  SCULL_ENFORCE(data != nullptr || bytes == 0, "cannot borrow {}{} from a null pointer", dtype,
                shape);
  SCULL_ENFORCE(reinterpret_cast<uintptr_t>(data) % SizeOf(dtype) == 0,
                "cannot borrow {}{} from memory that is not aligned to its elements", dtype, shape);
  Tensor tensor;
  tensor.data_ = static_cast<std::byte*>(data);
  tensor.shape_ = shape;
  tensor.row_stride_ = row_stride != 0 ? row_stride : tensor.columns();
  SCULL_ENFORCE(tensor.row_stride_ >= tensor.columns(),
                "a row stride of {} is less than the rows' width of {}", row_stride,
                tensor.columns());
  tensor.place_ = place;
  tensor.dtype_ = dtype;
  tensor.defined_ = tensor.fixed_ = true;
  return tensor;
}

void Tensor::set_lod(Lod lod) {
  SCULL_ENFORCE(lod.empty() || rank() > 0, "a scalar cannot have a LoD");
  lod.CheckCovers(dim(0));
  lod_ = std::move(lod);
}

Tensor Tensor::WithLod(Lod lod) const {
  Tensor copy = *this;
  copy.set_lod(std::move(lod));
  return copy;
}

Tensor Tensor::Slice(int64_t first, int64_t count) const {
  SCULL_ENFORCE(rank() > 0 && first >= 0 && count >= 0 && count <= dim(0) - first,
                "cannot take {} rows from row {} of {}", count, first, *this);
  Tensor view = *this;
  const int64_t step = rank() > 1 ? shape_.Product(1, rank() - 1) * row_stride_ : 1;
  view.data_ += first * step * SizeOf(dtype_);
  view.shape_[0] = count;
  view.lod_ = {};
  view.fixed_ = true;
  return view;
}

Tensor Tensor::Columns(int64_t first, int64_t count) const {
  SCULL_ENFORCE(rank() > 0 && first >= 0 && count >= 0 && count <= columns() - first,
                "cannot take {} columns from column {} of {}", count, first, *this);
  if (rank() == 1) return Slice(first, count);
  Tensor view = *this;
  view.data_ += first * SizeOf(dtype_);
  view.shape_[rank() - 1] = count;
  view.fixed_ = true;
  return view;
}

Tensor Tensor::Reshape(const Shape& shape) const {
  SCULL_ENFORCE(defined_ && CheckedBytes(dtype_, shape) == bytes(), "cannot reshape {} to {}",
                *this, shape);
  Tensor view = *this;
  view.shape_ = shape;
  if (view.columns() != columns()) {
    SCULL_ENFORCE(contiguous(), "cannot reshape {} to {}: its rows are not contiguous", *this,
                  shape);
    view.row_stride_ = view.columns();
  }
  if (shape.rank() == 0 || shape[0] != dim(0)) view.lod_ = {};
  view.fixed_ = true;
  return view;
}

void Tensor::Resize(const DeviceContext& context, DataType dtype, const Shape& shape) {
  Resize(context.allocator(), dtype, shape);
}

void Tensor::Resize(Allocator& fallback, DataType dtype, const Shape& shape) {
  const Place place = fallback.place();
  if (defined_ && dtype == dtype_ && shape == shape_ && place == place_) return;
  SCULL_ENFORCE(!fixed_, "expected {}{} on {}, got a view or borrowed memory of {} on {}", dtype,
                shape, place, *this, place_);
  const auto bytes = static_cast<size_t>(CheckedBytes(dtype, shape));
  if (!allocation_.unique() || allocation_.bytes() < bytes || place != place_) {
    Allocator& source =
        allocator_ != nullptr && allocator_->place() == place ? *allocator_ : fallback;
    allocation_ = source.Allocate(bytes);
    data_ = allocation_.data();
  }
  shape_ = shape;
  row_stride_ = columns();
  lod_ = {};
  place_ = place;
  dtype_ = dtype;
  defined_ = true;
}

void Tensor::CopyTo(const DeviceContext& context, Place place, Tensor* out) const {
  SCULL_ENFORCE(defined_, "cannot copy a tensor that has no elements yet");
  for (const Place end : {place_, place}) {
    SCULL_ENFORCE(end.is_cpu() || end == context.place(),
                  "a context on {} cannot copy from {} to {}", context.place(), place_, place);
  }
  SCULL_ENFORCE(!Overlaps(*out), "cannot copy a tensor onto itself");
  out->Resize(place.is_cpu() ? AlignedAllocator() : context.allocator(), dtype_, shape_);
  out->lod_ = lod_;
  const int64_t size = SizeOf(dtype_);
  if (contiguous() && out->contiguous()) {
    context.Copy({out->data_, place, data_, place_, bytes()});
  } else {
    context.Copy({out->data_, place, data_, place_, columns() * size, rows(),
                  out->row_stride_ * size, row_stride_ * size});
  }
}

Tensor Tensor::CopyTo(const DeviceContext& context, Place place) const {
  Tensor copy;
  CopyTo(context, place, &copy);
  return copy;
}

bool Tensor::Overlaps(const Tensor& other) const {
  if (!defined_ || !other.defined_ || place_ != other.place_) return false;
  if (numel() == 0 || other.numel() == 0) return false;
  const auto address = [](const Tensor& tensor) {
    return reinterpret_cast<intptr_t>(tensor.data_);
  };
  const Tensor& low = address(*this) <= address(other) ? *this : other;
  const Tensor& high = &low == this ? other : *this;
  const int64_t distance = address(high) - address(low);
  const int64_t stride = low.row_stride_ * SizeOf(low.dtype_);
  const int64_t width = low.columns() * SizeOf(low.dtype_);
  if (distance >= (low.rows() - 1) * stride + width) return false;
  // Column ranges of one matrix interleave without touching.
  const int64_t size = SizeOf(high.dtype_);
  const int64_t column = distance % stride;
  return stride != high.row_stride_ * size || column < width ||
         column + high.columns() * size > stride;
}

void* Tensor::Typed(DataType dtype) const {
  SCULL_ENFORCE(defined_ && dtype == dtype_, "expected {} elements, got {}", dtype, *this);
  return data_;
}

void* Tensor::Contiguous(DataType dtype) const {
  SCULL_ENFORCE(contiguous(), "expected contiguous rows, got {} with a row stride of {}", *this,
                row_stride_);
  return Typed(dtype);
}

std::string ToString(const Tensor& tensor) {
  if (!tensor.defined()) return "an undefined tensor";
  return fmt::format("{}{}", tensor.dtype(), tensor.shape());
}

}  // namespace scull
