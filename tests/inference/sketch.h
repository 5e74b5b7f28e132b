// A model and its inputs, written a node at a time. Each method returns the name of its result.
#pragma once

#include "tests/inference/optimized.h"

namespace scull::test {

class Sketch {
 public:
  using Attributes = ProgramEncoder::AttributeMap;

  Tensor Values(const Shape& shape) { return RandomTensor(random_, shape); }

  std::string Input(const Tensor& values) {
    writer_.Input(NewName(), values.dtype(), values.shape(), values.lod().levels());
    inputs_[last_] = values;
    return last_;
  }
  std::string Input(const Shape& shape) { return Input(Values(shape)); }
  std::string Parameter(const Tensor& values) {
    writer_.Parameter(NewName(), values);
    return last_;
  }
  std::string Parameter(const Shape& shape) { return Parameter(Values(shape)); }

  std::string Op(const std::string& type, const ProgramEncoder::SlotMap& inputs,
                 const Attributes& attributes = {}, const std::string& slot = "Out") {
    writer_.Op(type, inputs, {{slot, {NewName()}}}, attributes);
    return last_;
  }
  std::string Unary(const std::string& type, const std::string& x,
                    const Attributes& attributes = {}) {
    return Op(type, {{"X", {x}}}, attributes);
  }
  std::string Binary(const std::string& type, const std::string& x, const std::string& y,
                     const Attributes& attributes = {}) {
    return Op(type, {{"X", {x}}, {"Y", {y}}}, attributes);
  }
  std::string Linear(const std::string& x, const std::string& weight, int64_t columns) {
    const std::string product = Binary("matmul_v2", x, weight);
    return Binary("elementwise_add", product, Parameter(Shape{columns}));
  }

  ProgramEncoder& writer() { return writer_; }
  const TensorMap& inputs() const { return inputs_; }
  ProgramEncoder Fetching(const std::vector<std::string>& outputs) const {
    ProgramEncoder writer = writer_;
    for (const std::string& output : outputs) writer.Output(output);
    return writer;
  }
  // See Optimized.
  std::string Optimize(const std::vector<std::string>& outputs,
                       const std::vector<std::string>& disabled = {}) const {
    return Optimized(Fetching(outputs), inputs_, disabled, kDevice);
  }

 private:
  const std::string& NewName() { return last_ = "v" + std::to_string(count_++); }

  Random random_;
  ProgramEncoder writer_;
  TensorMap inputs_;
  std::string last_;
  int count_ = 0;
};

}  // namespace scull::test
