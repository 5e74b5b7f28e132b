#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/ids_input.h"
#include "paddle/fluid/operators/math/sequence_pooling.h"
#include "paddle/fluid/operators/quantized_slots.h"

namespace scull::operators {
namespace {

using math::SequencePoolType;

SequencePoolType ParseType(const std::string& name) {
  if (name == "AVERAGE") return SequencePoolType::kAverage;
  if (name == "SUM") return SequencePoolType::kSum;
  if (name == "SQRT") return SequencePoolType::kSqrt;
  if (name == "MAX") return SequencePoolType::kMax;
  if (name == "FIRST") return SequencePoolType::kFirst;
  if (name == "LAST") return SequencePoolType::kLast;
  Fail(ErrorCode::kInvalidArgument,
       "pooltype must be AVERAGE, SUM, SQRT, MAX, FIRST or LAST, got '{}'", name);
}

math::SequencePoolOptions OptionsOf(const Attributes& attributes) {
  return {.type = ParseType(attributes.Get<std::string>("pooltype", "AVERAGE")),
          .pad_value = attributes.Get("pad_value", 0.0)};
}

// The output MaxIndex. The gradient asks for it whatever the type is; for all but MAX it is empty.
class MaxIndex {
 public:
  explicit MaxIndex(OpBuilder& op)
      : index_(op.OptionalOut("MaxIndex")), filled_(IsExtreme(OptionsOf(op.attributes()).type)) {}

  // What to pass to the functor.
  Tensor* Prepare(const DeviceContext& context, const Frame& frame) const {
    Tensor* index = frame[index_];
    if (filled_ || index == nullptr) return index;
    index->Resize(context, DataType::kInt32, {0});
    return nullptr;
  }

 private:
  OptionalOutput index_;
  bool filled_;
};

template <typename Context>
class SequencePoolOp {
 public:
  SequencePoolOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")), out_(op.Out("Out")), index_(op), pool_(OptionsOf(op.attributes())) {}

  void Run(const Context& context, const Frame& frame) const {
    pool_(context, frame[x_], frame[out_], index_.Prepare(context, frame));
  }

 private:
  Input x_;
  Output out_;
  MaxIndex index_;
  math::SequencePoolFunctor<Context> pool_;
};

template <typename Context>
class SequencePoolGradOp {
 public:
  SequencePoolGradOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        dout_(op.In("Out@GRAD")),
        dx_(op.Out("X@GRAD")),
        grad_(OptionsOf(op.attributes())) {
    if (IsExtreme(OptionsOf(op.attributes()).type)) index_ = op.OptionalIn("MaxIndex");
  }

  void Run(const Context& context, const Frame& frame) const {
    grad_(context, frame[x_], frame[index_], frame[dout_], frame[dx_]);
  }

 private:
  Input x_;
  OptionalInput index_;
  Input dout_;
  Output dx_;
  math::SequencePoolGradFunctor<Context> grad_;
};

// What fuse_lookup_pool makes: the inputs and padding_idx of a look-up, and the outputs and
// attributes of sequence_pool. With ids_end_in_one, the last axis of Ids is dropped.
template <typename Context>
class LookupPoolOp {
 public:
  LookupPoolOp(const Context& context, OpBuilder& op)
      : table_(op.In("W")),
        scales_(TableScalesOf(context, op, "W")),
        ids_(op.In("Ids")),
        out_(op.Out("Out")),
        index_(op),
        ids_end_in_one_(op.attributes().Get("ids_end_in_one", false)),
        pool_({.pool = OptionsOf(op.attributes()),
               .padding_idx = op.attributes().Get<int64_t>("padding_idx", -1)}) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor ids = PlainIds(frame[ids_], ids_end_in_one_);
    Tensor* const index = index_.Prepare(context, frame);
    if (scales_.defined()) return pool_(context, frame[table_], scales_, ids, frame[out_], index);
    pool_(context, frame[table_], ids, frame[out_], index);
  }

 private:
  Input table_;
  Tensor scales_;
  Input ids_;
  Output out_;
  MaxIndex index_;
  bool ids_end_in_one_;
  math::LookupPoolFunctor<Context> pool_;
};

}  // namespace

void RegisterSequencePoolOp(Registry& registry) {
  registry.Add<SequencePoolOp>("sequence_pool");
  registry.AddGradient<SequencePoolGradOp>("sequence_pool", {.keeps = {"MaxIndex"}});
  registry.Add<LookupPoolOp>("lookup_pool");
}

}  // namespace scull::operators
