// sequence_pad and sequence_unpad.
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/sequence_padding.h"

namespace scull::operators {
namespace {

template <typename Context>
class SequencePadOp {
 public:
  SequencePadOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        pad_value_(op.In("PadValue")),
        out_(op.Out("Out")),
        lengths_(op.OptionalOut("Length")),
        pad_({.padded_length = op.attributes().Get<int64_t>("padded_length", -1)}) {}

  void Run(const Context& context, const Frame& frame) const {
    pad_(context, frame[x_], &frame[pad_value_], frame[out_], frame[lengths_]);
  }

 private:
  Input x_;
  Input pad_value_;
  Output out_;
  OptionalOutput lengths_;
  math::PaddingFunctor<Context> pad_;
};

template <typename Context>
class SequencePadGradOp {
 public:
  SequencePadGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), dout_(op.In("Out@GRAD")), dx_(op.Out("X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    unpad_(context, frame[dout_], frame[x_].lod(), frame[dx_]);
  }

 private:
  Input x_;
  Input dout_;
  Output dx_;
  math::UnpaddingFunctor<Context> unpad_;
};

template <typename Context>
class SequenceUnpadOp {
 public:
  SequenceUnpadOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), lengths_(op.In("Length")), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    // Sequences of scalars come out as [T, 1].
    const Tensor padded = x.rank() == 2 ? x.Reshape(x.shape().Append({1})) : x;
    unpad_(context, padded, frame[lengths_], frame[out_]);
  }

 private:
  Input x_;
  Input lengths_;
  Output out_;
  math::UnpaddingFunctor<Context> unpad_;
};

template <typename Context>
class SequenceUnpadGradOp {
 public:
  SequenceUnpadGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), out_(op.In("Out")), dout_(op.In("Out@GRAD")), dx_(op.Out("X@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& x = frame[x_];
    Tensor dout = frame[dout_].WithLod(frame[out_].lod());
    if (x.rank() == 2) dout = dout.Reshape({dout.numel()});
    math::PaddingFunctor<Context>({.padded_length = x.dim(1)})(context, dout, /*pad_value=*/nullptr,
                                                               frame[dx_]);
  }

 private:
  Input x_;
  Input out_;
  Input dout_;
  Output dx_;
};

}  // namespace

void RegisterSequencePaddingOp(Registry& registry) {
  registry.Add<SequencePadOp>("sequence_pad");
  registry.AddGradient<SequencePadGradOp>("sequence_pad");
  registry.Add<SequenceUnpadOp>("sequence_unpad");
  registry.AddGradient<SequenceUnpadGradOp>("sequence_unpad", {.keeps = {"Out"}});
}

}  // namespace scull::operators
