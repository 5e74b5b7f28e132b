// Internal: the functors that scull.ops offers and no operator reaches.
//
// Each is a lambda that finds its tensors by the names of their slots. It is called, and
// differentiated, as an operator of the registry is.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "paddle/fluid/framework/registry.h"

namespace scull::python {

// One node's tensors and attributes during a run.
class Call {
 public:
  Call(const Node& node, const Frame& frame) : node_(node), frame_(frame) {}

  const Tensor& In(std::string_view slot) const;
  const Tensor* OptionalIn(std::string_view slot) const;
  std::vector<Tensor> Ins(std::string_view slot) const;
  Tensor* Out(std::string_view slot) const;
  Tensor* OptionalOut(std::string_view slot) const;
  std::vector<Tensor*> Outs(std::string_view slot) const;

  const Attributes& attributes() const { return node_.attributes; }
  bool Flag(std::string_view name) const { return attributes().Get<bool>(name); }
  int64_t Integer(std::string_view name) const { return attributes().Get<int64_t>(name); }
  double Real(std::string_view name) const { return attributes().Get<double>(name); }
  Shape Integers(std::string_view name) const;

  // An enumerator by its number.
  template <typename Enum>
  Enum Choice(std::string_view name, Enum last) const {
    const int64_t code = Integer(name);
    SCULL_ENFORCE(code >= 0 && code <= static_cast<int64_t>(last), "{} cannot be {}", name, code);
    return static_cast<Enum>(code);
  }

 private:
  const Node& node_;
  const Frame& frame_;
};

class FunctorTable {
 public:
  using Body = void (*)(const DeviceContext&, const Call&);

  static const FunctorTable& Get();

  // The lambda captures nothing, and takes a context and a Call. One that takes only a CpuContext
  // refuses a GPU.
  template <typename Lambda>
  void Add(const std::string& type, Lambda /*lambda*/) {
    bodies_[type] = [](const DeviceContext& context, const Call& call) {
#if SCULL_WITH_GPU
      if (context.place().is_gpu()) {
        if constexpr (std::is_invocable_v<Lambda, const GpuContext&, const Call&>) {
          return Lambda()(static_cast<const GpuContext&>(context), call);
        }
        Fail(ErrorCode::kUnsupported, "it runs only on the CPU");
      }
#endif
      Lambda()(static_cast<const CpuContext&>(context), call);
    };
  }

  // Adds the lambda as TYPE_grad.
  template <typename Lambda>
  void AddGradient(const std::string& type, Gradient gradient, Lambda lambda) {
    Add(type + "_grad", lambda);
    gradients_[type] = std::move(gradient);
  }

  // Null if there is none.
  Body Find(std::string_view type) const;
  const Gradient* GradientOf(std::string_view type) const;

 private:
  std::map<std::string, Body, std::less<>> bodies_;
  std::map<std::string, Gradient, std::less<>> gradients_;
};

// The tensor itself if it is on the host, and else a copy.
Tensor OnHost(const DeviceContext& context, const Tensor& tensor);

void AddDenseFunctors(FunctorTable& table);
void AddSequenceFunctors(FunctorTable& table);
void AddSparseFunctors(FunctorTable& table);
void AddTrainingFunctors(FunctorTable& table);

}  // namespace scull::python
