// Internal: one call of scull.ops, built once and run many times.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "paddle/fluid/pybind/functor_table.h"

namespace scull::python {

struct KernelSpec {
  std::string type;  // in the registry or the FunctorTable
  Attributes attributes;
  // A slot for each tensor. One that holds a list is named again and again.
  std::vector<std::string> inputs;
  std::vector<std::string> outputs;
  // Inputs that the operator packs once, by slot.
  std::map<std::string, Tensor> constants;
};

// A plan of one node, built for one device. Unlike an Executor it has no memory of its own, so it
// may run on many threads at once, and it leaves its results on the device.
class Kernel {
 public:
  Kernel(const DeviceContext& context, KernelSpec spec);

  Place place() const { return place_; }

  // Takes a context of that device. Inputs that are elsewhere, or strided, are copied. The outputs
  // own their memory and are complete on return.
  std::vector<Tensor> Run(const DeviceContext& context, std::span<const Tensor> inputs) const;

  // Null if the type has none.
  static const Gradient* GradientOf(std::string_view type);

 private:
  [[noreturn]] void Rethrow(const Error& error) const;

  Place place_;
  size_t input_count_;
  size_t output_count_;
  Graph graph_;  // its values are the inputs, the outputs and the constants, in that order
  Node node_;
  FunctorTable::Body functor_;
  std::unique_ptr<Operator> operator_;  // if there is no functor
};

}  // namespace scull::python
