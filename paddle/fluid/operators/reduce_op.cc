#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/framework/type_codes.h"
#include "paddle/fluid/operators/math/reduce.h"

namespace scull::operators {
namespace {

// Before this release, a reduction to one number had the shape [1].
constexpr int64_t kFirstWithScalars = 2'005'000;

// `mean` has no attributes, and takes all axes.
math::ReduceOptions ReadOptions(const OpBuilder& op) {
  if (op.type().starts_with("mean")) return {.mean = true};
  const Attributes& attributes = op.attributes();
  const bool all = attributes.Get("reduce_all", false);
  return {.axes = all ? Shape() : Shape(attributes.Get<std::vector<int64_t>>("dim", {0})),
          .keep_dims = attributes.Get("keep_dim", false),
          .mean = op.type().starts_with("reduce_mean")};
}

template <typename Context>
class ReduceOp {
 public:
  ReduceOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        out_(op.Out("Out")),
        out_dtype_(op.attributes().Get<int>("out_dtype", -1)),
        has_scalars_(op.version() >= kFirstWithScalars),
        reduce_(ReadOptions(op)) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    if (out_dtype_ >= 0 && TypeOfCode(out_dtype_) != x.dtype()) {
      Fail(ErrorCode::kUnsupported, "an out_dtype other than the type of {} is not supported", x);
    }
    Tensor* const out = frame[out_];
    reduce_(context, x, out);
    if (out->rank() == 0 && !has_scalars_) *out = out->Reshape({1});
  }

 private:
  Input x_;
  Output out_;
  int out_dtype_;
  bool has_scalars_;
  math::ReduceFunctor<Context> reduce_;
};

template <typename Context>
class ReduceGradOp {
 public:
  ReduceGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        dout_(op.In("Out@GRAD")),
        dx_(op.Out("X@GRAD")),
        options_(ReadOptions(op)) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    const Tensor& dout = frame[dout_];
    const int axes = options_.axes.rank();
    const bool scalar = !options_.keep_dims && (axes == 0 || axes >= x.rank());
    math::ReduceGradFunctor<Context>{options_}(context, x, scalar ? dout.Reshape({}) : dout,
                                               frame[dx_]);
  }

 private:
  Input x_;
  Input dout_;
  Output dx_;
  math::ReduceOptions options_;
};

}  // namespace

void RegisterReduceOp(Registry& registry) {
  for (const char* type : {"reduce_sum", "reduce_mean", "mean"}) {
    registry.Add<ReduceOp>(type);
    registry.AddGradient<ReduceGradOp>(type);
  }
}

}  // namespace scull::operators
