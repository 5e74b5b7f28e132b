// Internal: tensors to and from Python, without a copy. python/scull/_arrays.py is the other half.
#pragma once

#include <nanobind/ndarray.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>

#include <optional>
#include <string_view>
#include <utility>

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/pybind/bindings.h"

namespace scull::python {

// Anything with the buffer protocol or DLPack. It keeps that object alive.
using Array = nb::ndarray<nb::ro>;
// An array and its offsets, as scull._arrays.unpack gives them.
using Operand = std::pair<Array, std::optional<Lod>>;

// The array's own memory, so it must outlive the tensor. Its rows may lie apart, but any other
// stride is an error, as is a type or device that this build lacks. Errors start with `name`.
Tensor Borrow(const Array& array, std::string_view name);
Tensor Borrow(const Operand& operand, std::string_view name);

// An array that shares ownership of the tensor's memory: NumPy's if it can hold it, and otherwise
// (on a GPU, or for bfloat16) an object with __dlpack__. Work on a GPU must have finished.
nb::object ExportArray(const Tensor& tensor);
// The same with its offsets or None, as scull._arrays.pack takes them.
nb::tuple Export(const Tensor& tensor);

}  // namespace scull::python
