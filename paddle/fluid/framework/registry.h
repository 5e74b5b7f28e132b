// Internal.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "paddle/fluid/framework/operator.h"
#include "paddle/fluid/platform/build_config.h"
#include "paddle/fluid/platform/cpu_context.h"

#if SCULL_WITH_GPU
#include "paddle/fluid/platform/gpu/gpu_context.h"
#endif

namespace scull {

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

  bool Has(std::string_view type) const { return factories_.contains(type); }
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
};

}  // namespace scull
