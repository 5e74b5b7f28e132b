// matmul and matmul_v2. A product with a parameter matrix does not get here unless the passes are
// off: fuse_fc makes it an fc, which packs the matrix once.
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/flat_gradient.h"
#include "paddle/fluid/operators/math/blas.h"
#include "paddle/fluid/operators/shape_rules.h"

namespace scull::operators {
namespace {

class Factors {
 public:
  explicit Factors(OpBuilder& op)
      : x_(op.In("X")), y_(op.In("Y")), is_v1_(!op.type().starts_with("matmul_v2")) {
    const Attributes& attributes = op.attributes();
    options_ = {.transpose_x = attributes.Get(is_v1_ ? "transpose_X" : "trans_x", false),
                .transpose_y = attributes.Get(is_v1_ ? "transpose_Y" : "trans_y", false),
                .alpha = is_v1_ ? attributes.Get("alpha", 1.0) : 1};
    if (attributes.Get("head_number", 1) != 1) {
      Fail(ErrorCode::kUnsupported, "head_number must be 1");
    }
    for (const char* name : {"fused_reshape_X", "fused_reshape_Y", "fused_reshape_Out"}) {
      if (attributes.Get<std::vector<int64_t>>(name, {}).empty()) continue;
      Fail(ErrorCode::kUnsupported, "{} must be empty", name);
    }
  }

  const math::MatMulOptions& options() const { return options_; }
  const Tensor& x(const Frame& frame) const { return frame[x_]; }
  const Tensor& y(const Frame& frame) const { return frame[y_]; }

  // As the functor takes them. It ignores a vector's flag, and matmul does not: there a vector X is
  // a row and a vector Y a column, which are then transposed.
  Tensor Left(const Frame& frame) const { return AsMatrix(x(frame), options_.transpose_x, 0); }
  Tensor Right(const Frame& frame) const { return AsMatrix(y(frame), options_.transpose_y, 1); }

 private:
  Tensor AsMatrix(const Tensor& factor, bool transposed, int unit_axis) const {
    if (!is_v1_ || !transposed || factor.rank() != 1) return factor;
    return factor.Reshape(WithUnitAxis(factor.shape(), unit_axis));
  }

  Input x_;
  Input y_;
  bool is_v1_;
  math::MatMulOptions options_;
};

template <typename Context>
class MatMulOp {
 public:
  MatMulOp(const Context& /*context*/, OpBuilder& op)
      : factors_(op), out_(op.Out("Out")), scalar_(ScalarShape(op)) {}

  void Run(const Context& context, const Frame& frame) const {
    Tensor* const out = frame[out_];
    const math::MatMulFunctor<Context> multiply(factors_.options());
    multiply(context, factors_.Left(frame), factors_.Right(frame), out);
    if (out->rank() == 0) *out = out->Reshape(scalar_);
  }

 private:
  Factors factors_;
  Output out_;
  Shape scalar_;
};

template <typename Context>
class MatMulGradOp {
 public:
  MatMulGradOp(const Context& /*context*/, OpBuilder& op)
      : factors_(op),
        dout_(op.In("Out@GRAD")),
        dx_(op.OptionalOut("X@GRAD")),
        dy_(op.OptionalOut("Y@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor x = factors_.Left(frame);
    const Tensor y = factors_.Right(frame);
    const Tensor dout = x.rank() == 1 && y.rank() == 1 ? frame[dout_].Reshape({}) : frame[dout_];
    FlatGradient dx(context, frame[dx_], &factors_.x(frame), x.shape());
    FlatGradient dy(context, frame[dy_], &factors_.y(frame), y.shape());
    math::MatMulGradFunctor<Context>(factors_.options())(context, x, y, dout, dx.get(), dy.get());
  }

 private:
  Factors factors_;
  Input dout_;
  OptionalOutput dx_;
  OptionalOutput dy_;
};

}  // namespace

void RegisterMatmulOp(Registry& registry) {
  for (const char* type : {"matmul", "matmul_v2"}) {
    registry.Add<MatMulOp>(type);
    registry.AddGradient<MatMulGradOp>(type, {.of = {"X", "Y"}});
  }
}

}  // namespace scull::operators
