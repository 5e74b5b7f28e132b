#include "paddle/fluid/pybind/functor_table.h"

namespace scull::python {

const Tensor& Call::In(std::string_view slot) const {
  const Tensor* const tensor = OptionalIn(slot);
  SCULL_ENFORCE(tensor != nullptr, "the input {} is missing", slot);
  return *tensor;
}

const Tensor* Call::OptionalIn(std::string_view slot) const {
  return frame_[OptionalInput{node_.inputs.Single(slot)}];
}

std::vector<Tensor> Call::Ins(std::string_view slot) const {
  std::vector<Tensor> tensors;
  tensors.reserve(node_.inputs[slot].size());
  for (const ValueId value : node_.inputs[slot]) tensors.push_back(frame_[Input{value}]);
  return tensors;
}

Tensor* Call::Out(std::string_view slot) const {
  Tensor* const tensor = OptionalOut(slot);
  SCULL_ENFORCE(tensor != nullptr, "the output {} is missing", slot);
  return tensor;
}

Tensor* Call::OptionalOut(std::string_view slot) const {
  return frame_[OptionalOutput{node_.outputs.Single(slot)}];
}

std::vector<Tensor*> Call::Outs(std::string_view slot) const {
  std::vector<Tensor*> tensors;
  tensors.reserve(node_.outputs[slot].size());
  for (const ValueId value : node_.outputs[slot]) tensors.push_back(frame_[Output{value}]);
  return tensors;
}

Shape Call::Integers(std::string_view name) const {
  return Shape(attributes().Get<std::vector<int64_t>>(name));
}

const FunctorTable& FunctorTable::Get() {
  static const FunctorTable kTable = [] {
    FunctorTable table;
    AddDenseFunctors(table);
    AddSequenceFunctors(table);
    AddSparseFunctors(table);
    AddTrainingFunctors(table);
    return table;
  }();
  return kTable;
}

FunctorTable::Body FunctorTable::Find(std::string_view type) const {
  const auto found = bodies_.find(type);
  return found != bodies_.end() ? found->second : nullptr;
}

const Gradient* FunctorTable::GradientOf(std::string_view type) const {
  const auto found = gradients_.find(type);
  return found != gradients_.end() ? &found->second : nullptr;
}

Tensor OnHost(const DeviceContext& context, const Tensor& tensor) {
  return tensor.place().is_cpu() ? tensor : tensor.CopyTo(context, Place::Cpu());
}

}  // namespace scull::python
