#include "paddle/fluid/pybind/arrays.h"

#include <algorithm>
#include <cstdint>
#include <memory>

#include "paddle/fluid/platform/gpu/back_end.h"

namespace scull::python {
namespace {

using Code = nb::dlpack::dtype_code;

struct TypeEntry {
  DataType type;
  Code code;

  nb::dlpack::dtype dlpack() const {
    return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * SizeOf(type)), /*lanes=*/1};
  }
};

constexpr TypeEntry kTypes[] = {
    {DataType::kFloat32, Code::Float},   {DataType::kInt64, Code::Int},
    {DataType::kFloat64, Code::Float},   {DataType::kInt32, Code::Int},
    {DataType::kFloat16, Code::Float},   {DataType::kInt16, Code::Int},
    {DataType::kBFloat16, Code::Bfloat}, {DataType::kInt8, Code::Int},
    {DataType::kUint8, Code::UInt},      {DataType::kBool, Code::Bool},
};

// DLPack's name for this build's GPUs. No other library can reach those of the emulator.
#if SCULL_GPU_CUDA
constexpr int kGpu = nb::device::cuda::value;
#elif SCULL_GPU_HIP
constexpr int kGpu = nb::device::rocm::value;
#else
constexpr int kGpu = 12;  // kDLExtDev
#endif

DataType TypeOf(const Array& array, std::string_view name) {
  const TypeEntry* entry = std::ranges::find(kTypes, array.dtype(), &TypeEntry::dlpack);
  if (entry == std::end(kTypes)) {
    Fail(ErrorCode::kUnsupported, "{} has an unsupported type (DLPack code {}, {} bits)", name,
         array.dtype().code, array.dtype().bits);
  }
  return entry->type;
}

Place PlaceOf(const Array& array, std::string_view name) {
  switch (array.device_type()) {
    case nb::device::cpu::value:
    case nb::device::cuda_host::value:
    case nb::device::rocm_host::value:
      return Place::Cpu();
    case kGpu:
      return Place::Gpu(array.device_id());
    default:
      Fail(ErrorCode::kUnavailable, "{} is on a device (DLPack type {}) that this build cannot use",
           name, array.device_type());
  }
}

// The distance between rows, if one number describes the layout. Axes of size 1 have no stride.
std::optional<int64_t> RowStride(const Array& array, const Shape& shape) {
  const int last = shape.rank() - 1;
  if (last < 0 || shape.numel() == 0) return 0;
  if (shape[last] > 1 && array.stride(last) != 1) return std::nullopt;
  int64_t row_stride = 0;
  int64_t rows = 1;
  for (int axis = last - 1; axis >= 0; --axis) {
    if (shape[axis] == 1) continue;
    if (rows == 1) row_stride = array.stride(axis);
    if (row_stride < shape[last] || array.stride(axis) != rows * row_stride) return std::nullopt;
    rows *= shape[axis];
  }
  return row_stride;
}

template <typename Framework>
nb::object Share(const Tensor& tensor) {
  size_t shape[Shape::kMaxRank] = {};
  int64_t strides[Shape::kMaxRank] = {};
  int64_t stride = 1;
  for (int axis = tensor.rank() - 1; axis >= 0; --axis) {
    shape[axis] = tensor.dim(axis);
    strides[axis] = stride;
    stride *= axis == tensor.rank() - 1 ? tensor.row_stride() : tensor.dim(axis);
  }
  auto memory = std::make_unique<Allocation>(tensor.allocation());
  const nb::capsule owner(memory.get(),
                          [](void* held) noexcept { delete static_cast<Allocation*>(held); });
  static_cast<void>(memory.release());
  const Place place = tensor.place();
  return nb::ndarray<Framework>(
             const_cast<std::byte*>(tensor.raw_data()), tensor.rank(), shape, owner, strides,
             std::ranges::find(kTypes, tensor.dtype(), &TypeEntry::type)->dlpack(),
             place.is_cpu() ? nb::device::cpu::value : kGpu, place.index())
      .cast(nb::rv_policy::reference);
}

}  // namespace

Tensor Borrow(const Array& array, std::string_view name) {
  const DataType type = TypeOf(array, name);
  SCULL_ENFORCE(array.ndim() <= Shape::kMaxRank, "{} has {} dimensions; the most is {}", name,
                array.ndim(), Shape::kMaxRank);
  const Shape shape(std::span(array.shape_ptr(), array.ndim()));
  const std::optional<int64_t> row_stride = RowStride(array, shape);
  SCULL_ENFORCE(row_stride, "{} is not laid out row by row; make it contiguous", name);
  SCULL_ENFORCE(shape.numel() == 0 || reinterpret_cast<uintptr_t>(array.data()) % SizeOf(type) == 0,
                "{} is not aligned to the size of its elements", name);
  return Tensor::Borrow(const_cast<void*>(array.data()), type, shape, PlaceOf(array, name),
                        *row_stride);
}

Tensor Borrow(const Operand& operand, std::string_view name) {
  Tensor tensor = Borrow(operand.first, name);
  if (operand.second) tensor.set_lod(*operand.second);
  return tensor;
}

nb::object ExportArray(const Tensor& tensor) {
  SCULL_ENFORCE(tensor.numel() == 0 || tensor.allocation().data() != nullptr,
                "a tensor that borrows its memory cannot be handed to Python");
  if (tensor.place().is_gpu() || tensor.dtype() == DataType::kBFloat16) {
    return Share<nb::array_api>(tensor);
  }
  const nb::object array = Share<nb::numpy>(tensor);
  // It arrives as long long, whose scalars are not instances of numpy.int64.
  return tensor.dtype() == DataType::kInt64 ? array.attr("view")("int64") : array;
}

nb::tuple Export(const Tensor& tensor) {
  return nb::make_tuple(ExportArray(tensor),
                        tensor.lod().empty() ? nb::none() : nb::cast(Lod(tensor.lod())));
}

}  // namespace scull::python
