// Internal: how every functor checks its arguments and shapes its outputs.
#pragma once

#include <array>
#include <initializer_list>
#include <string_view>

#include "paddle/fluid/framework/tensor.h"

namespace scull {

// Says "softmax: x must have rank 2, got float32[3]" for each way an argument can be wrong.
//
//   ArgumentCheck check(context, "fc");
//   check.Input("x", x).Float().Rank(2);
//   check.Input("bias", bias).Type(x.dtype()).Numel(n);  // skipped if `bias` is a null pointer
//   check.Output("y", y, x.dtype(), {x.dim(0), n}, {.lod = x.lod()});
//
// A tensor must be on the context's device and contiguous, unless its Rules say otherwise. An
// output must not overlap an input or an earlier output.
class ArgumentCheck {
 public:
  struct Rules {
    bool strided = false;  // its rows may lie apart
    bool host = false;     // an input that may also be on the host; see HostValues
    Lod lod;               // the output's LoD
    // Inputs that the output may be identical to, element for element.
    std::array<const Tensor*, 2> in_place = {};
  };

  // Each of these throws if its condition fails, and does nothing for an absent argument.
  class Argument {
   public:
    // float32 or float64.
    const Argument& Float() const;
    // Those, or on a GPU float16 or bfloat16.
    const Argument& FloatOrHalf() const;
    const Argument& Type(DataType dtype) const { return Types({dtype}); }
    const Argument& Types(std::initializer_list<DataType> dtypes) const;
    const Argument& Rank(int rank) const;
    const Argument& MinRank(int rank) const;
    // A dimension of -1 matches any size.
    const Argument& Dims(const Shape& shape) const;
    const Argument& Numel(int64_t numel) const;
    // The type and shape of `other`.
    const Argument& Like(const Tensor& other) const {
      return Type(other.dtype()).Dims(other.shape());
    }
    const Argument& LodLevels(int levels) const;
    // Any other condition. `what` completes "x must ...".
    const Argument& Must(bool holds, std::string_view what) const {
      if (!holds && tensor_ != nullptr) Reject(what);
      return *this;
    }

   private:
    friend class ArgumentCheck;
    [[noreturn]] void Reject(std::string_view what) const;

    const char* functor_ = nullptr;
    const char* name_ = nullptr;
    const Tensor* tensor_ = nullptr;
  };

  ArgumentCheck(const DeviceContext& context, const char* functor)
      : context_(context), functor_(functor) {}

  Argument Input(const char* name, const Tensor* tensor, const Rules& rules);
  Argument Input(const char* name, const Tensor* tensor) { return Input(name, tensor, Rules()); }
  Argument Input(const char* name, const Tensor& tensor, const Rules& rules) {
    return Input(name, &tensor, rules);
  }
  Argument Input(const char* name, const Tensor& tensor) { return Input(name, &tensor); }
  // Output looks at each input again, so none may be a temporary.
  Argument Input(const char* name, const Tensor&& tensor, const Rules& rules) = delete;
  Argument Input(const char* name, const Tensor&& tensor) = delete;

  // Resizes the output and sets its LoD.
  void Output(const char* name, Tensor* tensor, DataType dtype, const Shape& shape,
              const Rules& rules);
  void Output(const char* name, Tensor* tensor, DataType dtype, const Shape& shape) {
    Output(name, tensor, dtype, shape, Rules());
  }
  // The same, but a null pointer means that the caller does not want it.
  void OptionalOutput(const char* name, Tensor* tensor, DataType dtype, const Shape& shape,
                      const Rules& rules) {
    if (tensor != nullptr) Output(name, tensor, dtype, shape, rules);
  }
  void OptionalOutput(const char* name, Tensor* tensor, DataType dtype, const Shape& shape) {
    OptionalOutput(name, tensor, dtype, shape, Rules());
  }

  // An axis of `tensor` as a number from 0; a negative one counts from the end.
  int Axis(int axis, const Tensor& tensor) const;

 private:
  // Arguments past this many, as in a long concatenation, are not remembered for the overlap check.
  static constexpr int kRemembered = 24;

  const DeviceContext& context_;
  const char* functor_;
  std::array<Argument, kRemembered> seen_;
  int count_ = 0;
};

// A contiguous tensor's elements on the host. From a GPU, that waits for the device.
template <typename T>
std::span<const T> HostValues(const DeviceContext& context, const Tensor& tensor,
                              Scratch& scratch) {
  if (tensor.place().is_cpu()) return tensor.values<T>();
  const std::span<T> copy = scratch.TakeHost<T>(tensor.numel());
  context.Copy({copy.data(), Place::Cpu(), tensor.data<T>(), tensor.place(), tensor.bytes()});
  return copy;
}

}  // namespace scull
