#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/operators/math/bert_encoder_functor.h"
#include "paddle/fluid/operators/math/blas.h"
#include "paddle/fluid/operators/math/cpu_vec.h"
#include "paddle/fluid/operators/math/fc_softmax.h"
#include "paddle/fluid/operators/math/math_function.h"
#include "paddle/fluid/operators/math/quantize.h"
#include "paddle/fluid/operators/math/strided_copy.h"
#include "paddle/fluid/operators/math/tree2col.h"
#include "paddle/fluid/operators/math/vol2col.h"
#include "paddle/fluid/pybind/functor_table.h"

namespace scull::python {
namespace {

// BLAS adds to its output, so that starts as a copy of C. Gives beta, which is 0 without a C.
double StartFromC(const DeviceContext& context, const Call& call) {
  const Tensor* const c = call.OptionalIn("C");
  if (c == nullptr) return 0;
  c->CopyTo(context, context.place(), call.Out("Out"));
  return call.Real("beta");
}

void AddBlas(FunctorTable& table) {
  table.Add("gemm", []<typename Context>(const Context& context, const Call& call) {
    const math::GemmFunctor<Context> gemm({call.Flag("trans_a"), call.Flag("trans_b"),
                                           call.Real("alpha"), StartFromC(context, call)});
    gemm(context, call.In("A"), call.In("B"), call.Out("Out"));
  });
  table.Add("gemv", []<typename Context>(const Context& context, const Call& call) {
    const math::GemvFunctor<Context> gemv(
        {call.Flag("transpose"), call.Real("alpha"), StartFromC(context, call)});
    gemv(context, call.In("A"), call.In("X"), call.Out("Out"));
  });
  table.Add("trsm", []<typename Context>(const Context& context, const Call& call) {
    const math::TrsmFunctor<Context> trsm(
        {call.Flag("right"), call.Flag("upper"), call.Flag("transpose"), call.Flag("unit")});
    trsm(context, call.In("A"), call.In("B"), call.Out("Out"));
  });
  table.Add("axpy", []<typename Context>(const Context& context, const Call& call) {
    call.In("Y").CopyTo(context, context.place(), call.Out("Out"));
    math::AxpyFunctor<Context>{call.Real("alpha")}(context, call.In("X"), call.Out("Out"));
  });
  table.Add("dot", []<typename Context>(const Context& context, const Call& call) {
    math::DotFunctor<Context>()(context, call.In("X"), call.In("Y"), call.Out("Out"));
  });
  table.Add("asum", []<typename Context>(const Context& context, const Call& call) {
    math::AsumFunctor<Context>()(context, call.In("X"), call.Out("Out"));
  });
}

void AddArithmetic(FunctorTable& table) {
  table.Add("colwise_sum", []<typename Context>(const Context& context, const Call& call) {
    math::ColwiseSumFunctor<Context>()(context, call.In("X"), call.Out("Out"));
  });
  table.Add("rowwise_sum", []<typename Context>(const Context& context, const Call& call) {
    if (call.Flag("mean")) {
      return math::RowwiseMeanFunctor<Context>()(context, call.In("X"), call.Out("Out"));
    }
    math::RowwiseSumFunctor<Context>()(context, call.In("X"), call.Out("Out"));
  });
  table.Add("vec_cross", [](const CpuContext& context, const Call& call) {
    const Tensor& weight = call.In("Weight");
    const Tensor& x = call.In("X");
    const Tensor& y = call.In("Y");
    Tensor* const out = call.Out("Out");
    ArgumentCheck check(context, "vec_cross");
    check.Input("weight", weight).Type(x.dtype()).Dims(x.shape());
    check.Input("y", y).Type(x.dtype()).Dims(x.shape());
    check.Output("out", out, x.dtype(), x.shape(), {.lod = x.lod()});
    VisitType<float, double>(x.dtype(), [&]<typename T>() {
      math::VecCross<T>(context, weight.values<T>(), x.values<T>(), y.values<T>(),
                        {out->data<T>(), static_cast<size_t>(out->numel())});
    });
  });
}

void AddLayers(FunctorTable& table) {
  table.Add("packed_fc_softmax", []<typename Context>(const Context& context, const Call& call) {
    const math::FcWeights weights(context, call.In("W"), call.OptionalIn("Bias"));
    const math::FcSoftmaxFunctor<Context> layer({.log = call.Flag("log")});
    layer(context, call.In("X"), weights, call.Out("Out"));
  });
  table.Add("attention", []<typename Context>(const Context& context, const Call& call) {
    const math::MultiHeadAttentionFunctor<Context> attend(
        {call.Integer("heads"), call.Real("alpha")});
    attend(context, call.In("QKV"), call.OptionalIn("Bias"), call.Out("Out"));
  });
}

void AddInt8(FunctorTable& table) {
  table.Add("quantize", []<typename Context>(const Context& context, const Call& call) {
    const math::QuantizeFunctor<Context> quantize(call.Choice("per", math::ScalePer::kRow));
    quantize(context, call.In("X"), call.Out("Values"), call.Out("Scales"));
  });
  table.Add("dequantize", []<typename Context>(const Context& context, const Call& call) {
    const math::DequantizeFunctor<Context> dequantize(call.Choice("per", math::ScalePer::kRow));
    dequantize(context, call.In("Values"), call.In("Scales"), call.Out("Out"));
  });
  table.Add("quantized_fc", []<typename Context>(const Context& context, const Call& call) {
    const math::FcWeights weights(context, math::QuantizedWeight{call.In("W"), call.In("Scales")},
                                  call.OptionalIn("Bias"));
    const math::FcFunctor<Context> layer(
        {call.Flag("relu") ? math::Activation::kRelu : math::Activation::kIdentity});
    layer(context, call.In("X"), weights, call.Out("Out"));
  });
}

math::StridedView ViewOf(const Call& call) {
  return {call.Integers("shape"), call.Integers("strides"), call.Integer("offset")};
}

math::Vol2ColOptions WindowsOf(const Call& call) {
  const auto side = [&](const char* name, int axis) {
    const Shape sides = call.Integers(name);
    SCULL_ENFORCE(sides.rank() == 3, "{} must have 3 values, got {}", name, sides);
    return sides[axis];
  };
  math::Vol2ColOptions options;
  for (int axis = 0; axis < 3; ++axis) {
    const int64_t padding = side("padding", axis);
    options.kernel[axis] = side("kernel", axis);
    options.axes[axis] = {side("stride", axis), side("dilation", axis), padding, padding};
  }
  return options;
}

math::TreeWindow TreeWindowOf(const Call& call) { return {call.Integer("max_depth")}; }

void AddWindows(FunctorTable& table) {
  table.Add("strided_copy", []<typename Context>(const Context& context, const Call& call) {
    math::StridedCopyFunctor<Context>{ViewOf(call)}(context, call.In("X"), call.Out("Out"));
  });
  table.AddGradient("strided_copy", {},
                    []<typename Context>(const Context& context, const Call& call) {
                      math::StridedCopyGradFunctor<Context>{ViewOf(call)}(
                          context, call.In("X"), call.In("Out@GRAD"), call.Out("X@GRAD"));
                    });
  table.Add("vol2col", []<typename Context>(const Context& context, const Call& call) {
    math::Vol2ColFunctor<Context>{WindowsOf(call)}(context, call.In("X"), call.Out("Out"));
  });
  table.AddGradient("vol2col", {}, []<typename Context>(const Context& context, const Call& call) {
    math::Col2VolFunctor<Context>{WindowsOf(call)}(context, call.In("Out@GRAD"),
                                                   call.In("X").shape(), call.Out("X@GRAD"));
  });
  table.Add("tree2col", []<typename Context>(const Context& context, const Call& call) {
    math::Tree2ColFunctor<Context>{TreeWindowOf(call)}(context, call.In("X"), call.In("Edges"),
                                                       call.Out("Out"));
  });
  table.AddGradient("tree2col", {}, []<typename Context>(const Context& context, const Call& call) {
    math::Col2TreeFunctor<Context>{TreeWindowOf(call)}(context, call.In("Out@GRAD"),
                                                       call.In("Edges"), call.Out("X@GRAD"));
  });
}

}  // namespace

void AddDenseFunctors(FunctorTable& table) {
  AddBlas(table);
  AddArithmetic(table);
  AddLayers(table);
  AddInt8(table);
  AddWindows(table);
}

}  // namespace scull::python
