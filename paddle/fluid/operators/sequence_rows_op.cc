// sequence_expand, sequence_expand_as, sequence_concat, sequence_reverse and sequence_mask.
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/framework/type_codes.h"
#include "paddle/fluid/operators/math/sequence_rows.h"
#include "paddle/fluid/operators/scalar_input.h"
#include "paddle/fluid/operators/tensor_lists.h"

namespace scull::operators {
namespace {

math::SequenceExpandOptions ReadExpandOptions(const OpBuilder& op) {
  return {.level = op.attributes().Get("ref_level", -1),
          .as_reference = op.type().starts_with("sequence_expand_as")};
}

template <typename Context>
class SequenceExpandOp {
 public:
  SequenceExpandOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), y_(op.In("Y")), out_(op.Out("Out")), expand_(ReadExpandOptions(op)) {}

  void Run(const Context& context, const Frame& frame) const {
    expand_(context, frame[x_], frame[y_].lod(), frame[out_]);
  }

 private:
  Input x_;
  Input y_;
  Output out_;
  math::SequenceExpandFunctor<Context> expand_;
};

template <typename Context>
class SequenceExpandGradOp {
 public:
  SequenceExpandGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        y_(op.In("Y")),
        dout_(op.In("Out@GRAD")),
        dx_(op.Out("X@GRAD")),
        gradient_(ReadExpandOptions(op)) {}

  void Run(const Context& context, const Frame& frame) const {
    gradient_(context, frame[x_], frame[y_].lod(), frame[dout_], frame[dx_]);
  }

 private:
  Input x_;
  Input y_;
  Input dout_;
  Output dx_;
  math::SequenceExpandGradFunctor<Context> gradient_;
};

template <typename Context>
class SequenceConcatOp {
 public:
  SequenceConcatOp(const Context& /*context*/, OpBuilder& op)
      : parts_(op.Ins("X")), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    Scratch scratch(context);
    math::SequenceConcatFunctor<Context>()(context, TensorList(frame, parts_, scratch),
                                           frame[out_]);
  }

 private:
  std::vector<Input> parts_;
  Output out_;
};

template <typename Context>
class SequenceConcatGradOp {
 public:
  SequenceConcatGradOp(const Context& /*context*/, OpBuilder& op)
      : parts_(op.Ins("X")), dout_(op.In("Out@GRAD")), dparts_(op.Outs("X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    Scratch scratch(context);
    math::SequenceConcatGradFunctor<Context>()(context, TensorList(frame, parts_, scratch),
                                               frame[dout_], TensorList(frame, dparts_, scratch));
  }

 private:
  std::vector<Input> parts_;
  Input dout_;
  std::vector<Output> dparts_;
};

template <typename Context>
class SequenceReverseOp {
 public:
  SequenceReverseOp(const Context& /*context*/, OpBuilder& op) : x_(op.In("X")), y_(op.Out("Y")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::SequenceReverseFunctor<Context>()(context, frame[x_], frame[y_]);
  }

 private:
  Input x_;
  Output y_;
};

template <typename Context>
class SequenceReverseGradOp {
 public:
  SequenceReverseGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), dy_(op.In("Y@GRAD")), dx_(op.Out("X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::SequenceReverseFunctor<Context>()(context, frame[dy_].WithLod(frame[x_].lod()),
                                            frame[dx_]);
  }

 private:
  Input x_;
  Input dy_;
  Output dx_;
};

math::SequenceMaskOptions ReadMaskOptions(const OpBuilder& op) {
  const auto code = op.attributes().Get<int64_t>("out_dtype");
  const std::optional<DataType> dtype = TypeOfCode(code);
  if (!dtype) Fail(ErrorCode::kUnsupported, "out_dtype {} is not a type that scull has", code);
  return {.width = op.attributes().Get<int64_t>("maxlen", -1), .dtype = *dtype};
}

template <typename Context>
class SequenceMaskOp {
 public:
  SequenceMaskOp(const Context& /*context*/, OpBuilder& op)
      : lengths_(op.In("X")),
        width_(op.OptionalIn("MaxLenTensor")),
        mask_(op.Out("Y")),
        options_(ReadMaskOptions(op)) {}

  void Run(const Context& context, const Frame& frame) const {
    math::SequenceMaskOptions options = options_;
    if (const Tensor* width = frame[width_]) {
      options.width = ScalarInput<int64_t, int32_t, int64_t>(context, "MaxLenTensor", *width);
    }
    const math::SequenceMaskFunctor<Context> mask(options);
    mask(context, frame[lengths_], frame[mask_]);
  }

 private:
  Input lengths_;
  OptionalInput width_;
  Output mask_;
  math::SequenceMaskOptions options_;
};

}  // namespace

void RegisterSequenceRowsOp(Registry& registry) {
  for (const char* type : {"sequence_expand", "sequence_expand_as"}) {
    registry.Add<SequenceExpandOp>(type);
    registry.AddGradient<SequenceExpandGradOp>(type);
  }
  registry.Add<SequenceConcatOp>("sequence_concat");
  registry.AddGradient<SequenceConcatGradOp>("sequence_concat");
  registry.Add<SequenceReverseOp>("sequence_reverse");
  registry.AddGradient<SequenceReverseGradOp>("sequence_reverse", {.from = {"Y"}});
  registry.Add<SequenceMaskOp>("sequence_mask");
}

}  // namespace scull::operators
