// range, cumsum and tril_triu. The gradient of each of the last two is the same operator again.
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/axis_input.h"
#include "paddle/fluid/operators/dtype_attribute.h"
#include "paddle/fluid/operators/math/positions.h"
#include "paddle/fluid/operators/shape_rules.h"

namespace scull::operators {
namespace {

// Only PIR names the type. Otherwise it is that of Start.
template <typename Context>
class RangeOp {
 public:
  RangeOp(const Context& /*context*/, OpBuilder& op)
      : start_(op.In("Start")),
        end_(op.In("End")),
        step_(op.In("Step")),
        out_(op.Out("Out")),
        dtype_(DtypeAttribute(op.attributes())) {}

  void Run(const Context& context, const Frame& frame) const {
    const DataType dtype = dtype_.value_or(frame[start_].dtype());
    const math::RangeFunctor<Context> range(dtype);
    if (IsFloat(dtype)) {
      Count<double, float, double, int32_t, int64_t>(context, frame, range);
    } else {
      Count<int64_t, int32_t, int64_t>(context, frame, range);
    }
  }

 private:
  template <typename Bound, typename... Types>
  void Count(const Context& context, const Frame& frame,
             const math::RangeFunctor<Context>& range) const {
    const auto start = ScalarInput<Bound, Types...>(context, "Start", frame[start_]);
    const auto end = ScalarInput<Bound, Types...>(context, "End", frame[end_]);
    const auto step = ScalarInput<Bound, Types...>(context, "Step", frame[step_]);
    range(context, start, end, step, frame[out_]);
  }

  Input start_;
  Input end_;
  Input step_;
  Output out_;
  std::optional<DataType> dtype_;
};

template <typename Context>
class CumsumOp {
 public:
  CumsumOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        terms_(op.is_gradient() ? op.In("Out@GRAD") : x_),
        axis_(op, "axis"),
        out_(op.Out(op.is_gradient() ? "X@GRAD" : "Out")),
        is_gradient_(op.is_gradient()),
        flatten_(op.attributes().Get("flatten", false)),
        exclusive_(op.attributes().Get("exclusive", false)),
        reverse_(op.attributes().Get("reverse", false) != is_gradient_) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& terms = frame[terms_];
    const Tensor lines = flatten_ || terms.rank() == 0 ? terms.Reshape({terms.numel()}) : terms;
    const int axis = flatten_ ? 0 : AxisAmong(axis_.Get(context, frame), lines.rank());
    Tensor* const out = frame[out_];
    math::CumsumFunctor<Context>{{axis, exclusive_, reverse_}}(context, lines, out);
    if (is_gradient_ || !flatten_) *out = out->Reshape(frame[x_].shape());
  }

 private:
  Input x_;
  Input terms_;
  AxisInput axis_;
  Output out_;
  bool is_gradient_;
  bool flatten_;
  bool exclusive_;
  bool reverse_;
};

template <typename Context>
class TriangleOp {
 public:
  TriangleOp(const Context& /*context*/, OpBuilder& op)
      : triangle_{{op.attributes().Get<int64_t>("diagonal", 0),
                   op.attributes().Get("lower", true)}},
        x_(op.In(op.is_gradient() ? "Out@GRAD" : "X")),
        out_(op.Out(op.is_gradient() ? "X@GRAD" : "Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    triangle_(context, frame[x_], frame[out_]);
  }

 private:
  math::TriangleFunctor<Context> triangle_;
  Input x_;
  Output out_;
};

}  // namespace

void RegisterPositionsOp(Registry& registry) {
  registry.Add<RangeOp>("range");
  registry.Add<CumsumOp>("cumsum");
  registry.AddGradient<CumsumOp>("cumsum");
  registry.Add<TriangleOp>("tril_triu");
  registry.AddGradient<TriangleOp>("tril_triu");
}

}  // namespace scull::operators
