// Internal.
#pragma once

#include <map>
#include <memory>
#include <set>
#include <string>

#include "paddle/fluid/framework/operator.h"
#include "paddle/fluid/platform/build_config.h"
#include "paddle/fluid/platform/cpu_context.h"

#if SCULL_WITH_GPU
#include "paddle/fluid/platform/gpu/gpu_context.h"
#endif

namespace scull {

// How to differentiate an operator. Its gradient operator, TYPE_grad, gets the same attributes and
//
//   as inputs    all forward inputs, the outputs in `keeps`, and SLOT@GRAD for each slot in `from`
//   as outputs   SLOT@GRAD for each slot in `of`; absent if no value of that slot needs one
//
// An incoming gradient is dense, and zero where no seed reaches; its LoD is not to be relied on. An
// outgoing one has the type and shape of its value.
struct Gradient {
  std::vector<std::string> of = {"X"};
  std::vector<std::string> from = {"Out"};
  // Forward outputs that it reads. One that the file does not list is added to the forward node.
  std::vector<std::string> keeps;
  // Those of `of` whose gradient is SelectedRows if the attribute is_sparse is set.
  std::vector<std::string> sparse;
};

// Operators by type.
class Registry {
 public:
  // `Op` is a class template as operator.h describes. It runs on every device of this build.
  template <template <typename> typename Op>
  void Add(std::string_view type) {
    Insert(type, [](const DeviceContext& context, OpBuilder& builder) -> std::unique_ptr<Operator> {
#if SCULL_WITH_GPU
      if (context.place().is_gpu()) return std::make_unique<On<GpuContext, Op>>(context, builder);
#endif
      return std::make_unique<On<CpuContext, Op>>(context, builder);
    });
  }

  // Adds `Op` as TYPE_grad.
  template <template <typename> typename Op>
  void AddGradient(const std::string& type, Gradient gradient = {}) {
    Add<Op>(type + "_grad");
    gradients_.emplace(type, std::move(gradient));
  }
  // Notes that in a GPU plan this operator copies its inputs to the host and works there.
  void MarkAsHostOnly(std::string_view type) { host_only_.emplace(type); }

  // Null if it has none.
  const Gradient* GradientOf(std::string_view type) const;
  bool IsHostOnly(std::string_view type) const { return host_only_.contains(type); }
  bool Has(std::string_view type) const { return factories_.contains(type); }
  // Without the gradient operators.
  std::vector<std::string> Types() const;
  std::unique_ptr<Operator> Create(const DeviceContext& context, OpBuilder& builder) const;

 private:
  using Factory = std::unique_ptr<Operator> (*)(const DeviceContext&, OpBuilder&);

  template <typename Context, template <typename> typename Op>
  class On final : public Operator {
   public:
    On(const DeviceContext& context, OpBuilder& builder)
        : op_(static_cast<const Context&>(context), builder) {}

    void Run(const DeviceContext& context, const Frame& frame) const override {
      op_.Run(static_cast<const Context&>(context), frame);
    }

   private:
    Op<Context> op_;
  };

  void Insert(std::string_view type, Factory factory);

  std::map<std::string, Factory, std::less<>> factories_;
  std::map<std::string, Gradient, std::less<>> gradients_;
  std::set<std::string, std::less<>> host_only_;
};

}  // namespace scull
