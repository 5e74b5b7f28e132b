// What python/scull/ops/_call.py is built on.
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "paddle/fluid/platform/device_context_manager.h"
#include "paddle/fluid/platform/gpu/scoped_device.h"
#include "paddle/fluid/pybind/arrays.h"
#include "paddle/fluid/pybind/kernel.h"

namespace scull::python {
namespace {

using Names = std::vector<std::string>;

// Shared by all calls with that many threads. The GIL guards the map, which is never destroyed,
// since a daemon thread may be in a kernel at exit.
const DeviceContext& ContextFor(Place place, int threads) {
  static auto* const managers = new std::map<int, DeviceContextManager>;
  if (place.is_gpu()) threads = 0;
  return managers->try_emplace(threads, CpuOptions{.threads = threads}).first->second.Get(place);
}

void Construct(Kernel* self, const std::string& type,
               const std::map<std::string, Attribute>& attributes, const Names& inputs,
               const Names& outputs, const std::map<std::string, Array>& constants,
               std::string_view device) {
  KernelSpec spec = {.type = type, .inputs = inputs, .outputs = outputs};
  for (const auto& [name, value] : attributes) spec.attributes.Set(name, value);
  for (const auto& [slot, array] : constants) spec.constants[slot] = Borrow(array, slot);
  new (self) Kernel(ContextFor(Place::Parse(device), /*threads=*/0), std::move(spec));
}

nb::list Run(const Kernel& kernel, const std::vector<Operand>& operands, int threads) {
  const DeviceContext& context = ContextFor(kernel.place(), threads);
  std::vector<Tensor> tensors;
  tensors.reserve(operands.size());
  for (const Operand& operand : operands) tensors.push_back(Borrow(operand, "an argument"));
  {
    const nb::gil_scoped_release unlocked;
    tensors = kernel.Run(context, tensors);
  }
  nb::list results;
  for (const Tensor& tensor : tensors) {
    results.append(tensor.defined() ? Export(tensor) : nb::make_tuple(nb::none(), nb::none()));
  }
  return results;
}

nb::object GradientRule(std::string_view type) {
  const Gradient* const rule = Kernel::GradientOf(type);
  if (rule == nullptr) return nb::none();
  return nb::make_tuple(rule->of, rule->from, rule->keeps);
}

// For DLPack, by which a tensor's owner makes this stream wait for its own work.
uintptr_t StreamOf(std::string_view device) {
  [[maybe_unused]] const DeviceContext& context = ContextFor(Place::Parse(device), /*threads=*/0);
#if SCULL_WITH_GPU
  if (context.place().is_gpu()) {
    return reinterpret_cast<uintptr_t>(static_cast<const GpuContext&>(context).stream());
  }
#endif
  return 0;
}

// Not Synchronize, which would throw the fault of another thread's kernel.
void WaitForStreamOf(std::string_view device) {
  [[maybe_unused]] const DeviceContext& context = ContextFor(Place::Parse(device), /*threads=*/0);
#if SCULL_WITH_GPU
  if (context.place().is_gpu()) {
    const nb::gil_scoped_release unlocked;
    const gpu::ScopedDevice current(context.place());
    gpu::runtime::WaitForStream(static_cast<const GpuContext&>(context).stream());
  }
#endif
}

std::vector<int64_t> ShapeOf(const Array& array) {
  return {array.shape_ptr(), array.shape_ptr() + array.ndim()};
}

bool IsBFloat16(nb::handle value) {
  Array array;
  return nb::try_cast(value, array, /*convert=*/false) &&
         array.dtype().code == static_cast<uint8_t>(nb::dlpack::dtype_code::Bfloat);
}

}  // namespace

void BindOps(nb::module_& module) {
  nb::class_<Kernel>(module, "Kernel").def("__init__", &Construct).def("run", &Run);
  module.def("gradient_rule", &GradientRule);
  module.def("stream_of", &StreamOf);
  module.def("wait_for_stream_of", &WaitForStreamOf);
  module.def("shape_of", &ShapeOf);
  module.def("is_bfloat16", &IsBFloat16);
}

}  // namespace scull::python
