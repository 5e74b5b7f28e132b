#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/dtype_attribute.h"
#include "paddle/fluid/operators/math/cast.h"

namespace scull::operators {
namespace {

template <typename Context>
void CastOrShare(const Context& context, const Tensor& x, DataType dtype, Tensor* out) {
  if (x.dtype() != dtype) return math::CastFunctor<Context>{dtype}(context, x, out);
  *out = x.Reshape(x.shape());
}

// The attribute in_dtype only repeats what X knows.
template <typename Context>
class CastOp {
 public:
  CastOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), out_(op.Out("Out")), dtype_(DtypeAttribute(op.attributes(), "out_dtype")) {
    SCULL_ENFORCE(dtype_.has_value(), "out_dtype must name a type");
  }

  void Run(const Context& context, const Frame& frame) const {
    CastOrShare(context, frame[x_], *dtype_, frame[out_]);
  }

 private:
  Input x_;
  Output out_;
  std::optional<DataType> dtype_;
};

template <typename Context>
class CastGradOp {
 public:
  CastGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), dout_(op.In("Out@GRAD")), dx_(op.Out("X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    CastOrShare(context, frame[dout_], frame[x_].dtype(), frame[dx_]);
  }

 private:
  Input x_;
  Input dout_;
  Output dx_;
};

}  // namespace

void RegisterCastOp(Registry& registry) {
  registry.Add<CastOp>("cast");
  registry.AddGradient<CastGradOp>("cast");
}

}  // namespace scull::operators
