#include <algorithm>
#include <cmath>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/activation_functions.h"
#include "paddle/fluid/operators/math/unary.h"
#include "paddle/fluid/operators/operator_table.h"
#include "paddle/fluid/operators/scalar_input.h"

namespace scull::operators {
namespace {

using Op = math::UnaryOp;

// Before this release, leaky_relu was max(x, alpha x).
constexpr int64_t kFirstWithPlainLeak = 2'000'000;
// From this one on, relu6, swish and hard_swish ignore their attributes.
constexpr int64_t kFirstWithFixedShapes = 2'006'000;

// Where a number of UnaryOptions comes from: the input in `slot`, else the attribute, else `value`.
struct Source {
  double value = 0;
  const char* attribute = nullptr;
  const char* slot = nullptr;
};

struct Row {
  const char* type;
  Op op;
  Source a;
  Source b;
  Source c;
  bool became_fixed = false;
};

constexpr Row kRows[] = {
    {"abs", Op::kAbs},
    {"square", Op::kSquare},
    {"pow", Op::kPow, {1, "factor", "FactorTensor"}},
    {"clip", Op::kClip, {-INFINITY, "min", "Min"}, {INFINITY, "max", "Max"}},
    {"floor", Op::kFloor},
    {"ceil", Op::kCeil},
    {"exp", Op::kExp},
    {"log", Op::kLog},
    {"sqrt", Op::kSqrt},
    {"rsqrt", Op::kRsqrt},
    {"reciprocal", Op::kReciprocal},
    {"relu6", Op::kClip, {0}, {6, "threshold"}, {}, true},
    {"leaky_relu", Op::kLeakyRelu, {0.02, "alpha"}, {1}},
    {"hard_sigmoid", Op::kHardSigmoid, {0.2, "slope"}, {0.5, "offset"}},
    {"hard_swish", Op::kHardSwish, {3, "offset"}, {6, "threshold"}, {6, "scale"}, true},
    {"swish", Op::kSwish, {1, "beta"}, {}, {}, true},
    {"silu", Op::kSwish, {1}},
    {"gelu", Op::kGelu},
};

math::UnaryOptions ReadAttributes(const Row& row, const OpBuilder& op) {
  const bool fixed = row.became_fixed && op.version() >= kFirstWithFixedShapes;
  const auto read = [&](const Source& source) {
    if (fixed || source.attribute == nullptr) return source.value;
    return op.attributes().Get(source.attribute, source.value);
  };
  const double a = read(row.a);
  if (row.op == Op::kGelu && op.attributes().Get("approximate", false)) return {Op::kGeluTanh};
  if (row.op == Op::kLeakyRelu && op.version() < kFirstWithPlainLeak) {
    return {row.op, std::min(a, 1.0), std::max(a, 1.0)};
  }
  return {row.op, a, read(row.b), read(row.c)};
}

OptionalInput IncomingGradient(OpBuilder& op) {
  return {op.is_gradient() ? op.In("Out@GRAD").id : kNoValue};
}

// Also its own gradient operator.
template <typename Context>
class UnaryOp {
 public:
  UnaryOp(const Context& /*context*/, OpBuilder& op)
      : row_(RowOf(kRows, op)),
        x_(op.In("X")),
        a_(row_.a.slot != nullptr ? op.OptionalIn(row_.a.slot) : OptionalInput()),
        b_(row_.b.slot != nullptr ? op.OptionalIn(row_.b.slot) : OptionalInput()),
        dout_(IncomingGradient(op)),
        out_(op.Out(op.is_gradient() ? "X@GRAD" : "Out")),
        options_(ReadAttributes(row_, op)) {}

  void Run(const Context& context, const Frame& frame) const {
    const auto given = [&](const Source& source, const Tensor* tensor, double otherwise) {
      if (tensor == nullptr) return otherwise;
      return ScalarInput<double, float, double, int32_t, int64_t>(context, source.slot, *tensor);
    };
    const math::UnaryOptions options = {options_.op, given(row_.a, frame[a_], options_.a),
                                        given(row_.b, frame[b_], options_.b), options_.c};
    if (const Tensor* dout = frame[dout_]) {
      return math::UnaryGradFunctor<Context>{options}(context, frame[x_], *dout, frame[out_]);
    }
    math::UnaryFunctor<Context>{options}(context, frame[x_], frame[out_]);
  }

 private:
  const Row& row_;
  Input x_;
  OptionalInput a_;
  OptionalInput b_;
  OptionalInput dout_;
  Output out_;
  math::UnaryOptions options_;
};

struct ActivationRow {
  const char* type;
  math::Activation activation;
};

constexpr ActivationRow kActivations[] = {{"relu", math::Activation::kRelu},
                                          {"sigmoid", math::Activation::kSigmoid},
                                          {"tanh", math::Activation::kTanh}};

// Also its own gradient operator, which reads the forward output.
template <typename Context>
class ActivationOp {
 public:
  ActivationOp(const Context& /*context*/, OpBuilder& op)
      : in_(op.In(op.is_gradient() ? "Out" : "X")),
        dout_(IncomingGradient(op)),
        out_(op.Out(op.is_gradient() ? "X@GRAD" : "Out")),
        activation_(RowOf(kActivations, op).activation) {}

  void Run(const Context& context, const Frame& frame) const {
    if (const Tensor* dout = frame[dout_]) {
      const math::ActivationGradFunctor<Context> gradient(activation_);
      return gradient(context, frame[in_], *dout, frame[out_]);
    }
    math::ActivationFunctor<Context>{activation_}(context, frame[in_], frame[out_]);
  }

 private:
  Input in_;
  OptionalInput dout_;
  Output out_;
  math::Activation activation_;
};

}  // namespace

void RegisterUnaryOp(Registry& registry) {
  for (const Row& row : kRows) {
    registry.Add<UnaryOp>(row.type);
    registry.AddGradient<UnaryOp>(row.type);
  }
  for (const ActivationRow& row : kActivations) {
    registry.Add<ActivationOp>(row.type);
    registry.AddGradient<ActivationOp>(row.type, {.keeps = {"Out"}});
  }
}

}  // namespace scull::operators
