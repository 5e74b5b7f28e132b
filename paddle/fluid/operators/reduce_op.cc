#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/axis_input.h"
#include "paddle/fluid/operators/cast_input.h"
#include "paddle/fluid/operators/dtype_attribute.h"
#include "paddle/fluid/operators/math/reduce.h"
#include "paddle/fluid/operators/operator_table.h"
#include "paddle/fluid/operators/shape_input.h"
#include "paddle/fluid/operators/shape_rules.h"

namespace scull::operators {
namespace {

using math::ReduceKind;

// From this release on, int32 is summed as int64.
constexpr int64_t kFirstWithWideSums = 2'004'000;

struct Row {
  const char* type;
  ReduceKind kind;
  bool always_all = false;
};

constexpr Row kRows[] = {{"reduce_sum", ReduceKind::kSum},      {"reduce_mean", ReduceKind::kMean},
                         {"reduce_prod", ReduceKind::kProduct}, {"reduce_max", ReduceKind::kMax},
                         {"reduce_min", ReduceKind::kMin},      {"mean", ReduceKind::kMean, true}};

class OptionsInput {
 public:
  explicit OptionsInput(OpBuilder& op)
      : axes_(op, "AxesTensorList", "AxesTensor", "dim", /*fallback=*/{0}),
        all_(RowOf(kRows, op).always_all || op.attributes().Get("reduce_all", false)),
        keep_dims_(op.attributes().Get("keep_dim", false)),
        kind_(RowOf(kRows, op).kind) {}

  math::ReduceOptions Get(const DeviceContext& context, const Frame& frame) const {
    return {all_ ? Shape() : axes_.Get(context, frame), keep_dims_, kind_};
  }

 private:
  ShapeInput axes_;
  bool all_;
  bool keep_dims_;
  ReduceKind kind_;
};

// X is cast to out_dtype first. The attribute in_dtype only repeats what X knows.
template <typename Context>
class ReduceOp {
 public:
  ReduceOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        out_(op.Out("Out")),
        options_(op),
        out_dtype_(DtypeAttribute(op.attributes(), "out_dtype")),
        widens_int32_(op.version() >= kFirstWithWideSums),
        scalar_(ScalarShape(op)) {}

  void Run(const Context& context, const Frame& frame) const {
    const math::ReduceOptions options = options_.Get(context, frame);
    const DataType given = frame[x_].dtype();
    const bool widens = options.kind == ReduceKind::kSum &&
                        (given == DataType::kBool || (given == DataType::kInt32 && widens_int32_));
    const CastInput x(context, frame[x_], out_dtype_.value_or(widens ? DataType::kInt64 : given));
    Tensor* const out = frame[out_];
    math::ReduceFunctor<Context>{options}(context, x.get(), out);
    if (out->rank() == 0) *out = out->Reshape(scalar_);
  }

 private:
  Input x_;
  Output out_;
  OptionsInput options_;
  std::optional<DataType> out_dtype_;
  bool widens_int32_;
  Shape scalar_;
};

template <typename Context>
class ReduceGradOp {
 public:
  ReduceGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), dout_(op.In("Out@GRAD")), dx_(op.Out("X@GRAD")), options_(op) {}

  void Run(const Context& context, const Frame& frame) const {
    const math::ReduceOptions options = options_.Get(context, frame);
    const Tensor& x = frame[x_];
    const CastInput dout(context, frame[dout_], x.dtype());
    const int axes = options.axes.rank();
    const bool scalar = x.rank() == 0 || (!options.keep_dims && (axes == 0 || axes >= x.rank()));
    math::ReduceGradFunctor<Context>{options}(
        context, x, scalar ? dout.get().Reshape({}) : dout.get(), frame[dx_]);
  }

 private:
  Input x_;
  Input dout_;
  Output dx_;
  OptionsInput options_;
};

template <typename Context>
class ArgExtremeOp {
 public:
  ArgExtremeOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        out_(op.Out("Out")),
        axis_(op, op.Ins("axis").empty() ? "AxisTensor" : "axis"),
        flatten_(op.attributes().Get("flatten", false)),
        scalar_(ScalarShape(op)),
        dtype_(DtypeAttribute(op.attributes()).value_or(DataType::kInt64)),
        options_{.keep_dims = op.attributes().Get("keepdims", false),
                 .smallest = op.type() == "arg_min"} {
    SCULL_ENFORCE(dtype_ == DataType::kInt32 || dtype_ == DataType::kInt64,
                  "dtype must be int32 or int64, got {}", dtype_);
  }

  void Run(const Context& context, const Frame& frame) const {
    math::ArgExtremeOptions options = options_;
    if (!flatten_) options.axis = axis_.Get(context, frame);
    const math::ArgExtremeFunctor<Context> find(options);
    const Tensor& x = frame[x_];
    Tensor* const out = frame[out_];
    if (dtype_ == DataType::kInt64) {
      find(context, x, out);
    } else {
      Scratch scratch(context);
      Tensor wide(scratch.allocator());
      find(context, x, &wide);
      SCULL_ENFORCE(x.numel() == 0 || x.numel() / wide.numel() <= INT32_MAX,
                    "int32 cannot hold the positions in {}", x);
      math::CastFunctor<Context>{dtype_}(context, wide, out);
    }
    if (out->rank() == 0) *out = out->Reshape(scalar_);
  }

 private:
  Input x_;
  Output out_;
  AxisInput axis_;
  bool flatten_;
  Shape scalar_;
  DataType dtype_;
  math::ArgExtremeOptions options_;
};

}  // namespace

void RegisterReduceOp(Registry& registry) {
  for (const Row& row : kRows) {
    registry.Add<ReduceOp>(row.type);
    registry.AddGradient<ReduceGradOp>(row.type);
  }
  registry.Add<ArgExtremeOp>("arg_max");
  registry.Add<ArgExtremeOp>("arg_min");
}

}  // namespace scull::operators
