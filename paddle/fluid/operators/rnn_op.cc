#include <optional>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/rnn.h"
#include "paddle/fluid/operators/random_source.h"

namespace scull::operators {
namespace {

using math::RnnCell;

RnnCell ParseMode(const std::string& mode) {
  if (mode == "LSTM") return RnnCell::kLstm;
  if (mode == "GRU") return RnnCell::kGru;
  if (mode == "RNN_TANH") return RnnCell::kTanh;
  SCULL_ENFORCE(mode == "RNN_RELU", "mode must be LSTM, GRU, RNN_TANH or RNN_RELU, got '{}'", mode);
  return RnnCell::kRelu;
}

// Null past the end of the slot: one of states has h, and only for the LSTM then c.
const Tensor* TensorAt(const Frame& frame, const std::vector<Input>& slot, size_t index) {
  return index < slot.size() ? &frame[slot[index]] : nullptr;
}

Tensor* TensorAt(const Frame& frame, const std::vector<Output>& slot, size_t index) {
  return index < slot.size() ? frame[slot[index]] : nullptr;
}

// A WeightList has all pairs of weights, and then all pairs of biases. `at` gives its tensors.
template <typename Pointee, typename At>
std::span<math::RnnTensors<Pointee>> Regroup(size_t count, const At& at, Scratch& scratch) {
  const auto passes = scratch.TakeHost<math::RnnTensors<Pointee>>(static_cast<int64_t>(count / 4));
  const size_t biases = count / 2;
  for (size_t i = 0; i < passes.size(); ++i) {
    passes[i] = {at(2 * i), at(2 * i + 1), at(biases + 2 * i), at(biases + 2 * i + 1)};
  }
  return passes;
}

template <typename Pointee, typename Handle>
std::span<const math::RnnTensors<Pointee>> Regroup(const Frame& frame,
                                                   const std::vector<Handle>& list,
                                                   Scratch& scratch) {
  return Regroup<Pointee>(
      list.size(), [&](size_t i) { return TensorAt(frame, list, i); }, scratch);
}

// What the operator and its gradient both read. The sizes come from the weights.
struct Form {
  explicit Form(OpBuilder& op)
      : options{ParseMode(op.attributes().Get<std::string>("mode", "LSTM")),
                op.attributes().Get("is_bidirec", false)},
        x(op.In("Input")),
        lengths(op.OptionalIn("SequenceLength")),
        initial(op.Ins("PreState")),
        layers(op.attributes().Get("num_layers", 1)) {
    SCULL_ENFORCE(layers > 0, "num_layers must be positive, got {}", layers);
    const size_t states = options.cell == RnnCell::kLstm ? 2 : 1;
    SCULL_ENFORCE(initial.size() == states, "PreState must name {} variable(s), got {}", states,
                  initial.size());
    if (layers > 1 && !op.attributes().Get("is_test", false)) {
      dropout = op.attributes().Get("dropout_prob", 0.0);
    }
    SCULL_ENFORCE(dropout >= 0 && dropout <= 1, "dropout_prob must be from 0 to 1, got {}",
                  dropout);
  }

  template <typename Weight>
  std::vector<Weight> Counted(std::vector<Weight> weights) const {
    const int64_t count = layers * (options.bidirectional ? 8 : 4);
    SCULL_ENFORCE(std::ssize(weights) == count, "WeightList must name {} variables, got {}", count,
                  weights.size());
    return weights;
  }

  math::RnnInputs Inputs(const Frame& frame, RandomStream stream) const {
    SCULL_ENFORCE(frame[x].rank() == 3, "Input must have rank 3, got {}", frame[x]);
    return {frame[x], frame[lengths], TensorAt(frame, initial, 0), TensorAt(frame, initial, 1),
            dropout,  stream};
  }

  math::RnnOptions options;
  Input x;
  OptionalInput lengths;
  std::vector<Input> initial;
  int64_t layers;
  double dropout = 0;
};

template <typename Context>
class RnnOp {
 public:
  RnnOp(const Context& context, OpBuilder& op)
      : form_(op),
        y_(op.Out("Out")),
        last_(op.Outs("State")),
        saved_(op.OptionalOut("Saved")),
        source_(op, y_) {
    SCULL_ENFORCE(last_.size() <= form_.initial.size(),
                  "State must not name more variables than PreState");
    if (!op.AllConstant({"WeightList"})) {
      weights_ = form_.Counted(op.Ins("WeightList"));
      return;
    }
    const std::vector<const Tensor*> constants = form_.Counted(op.Constants("WeightList"));
    const auto at = [&](size_t i) { return constants[i]; };
    Scratch scratch(context);
    const auto passes = Regroup<const Tensor>(constants.size(), at, scratch);
    const auto scales = [&](size_t i) {
      const Tensor& given = op.Declared("WeightList", i)->scales;
      return given.defined() ? &given : nullptr;
    };
    for (size_t i = 0; i < passes.size(); ++i) {
      passes[i].input_weight_scales = scales(2 * i);
      passes[i].hidden_weight_scales = scales(2 * i + 1);
    }
    packed_.emplace(context, form_.options, passes);
  }

  void Run(const Context& context, const Frame& frame) const {
    const RandomStream stream = form_.dropout > 0 ? source_.Next(frame) : RandomStream();
    source_.Keep(context, frame, stream);
    const auto run = [&](const auto& weights) {
      math::RnnFunctor<Context>(form_.options)(
          context, form_.Inputs(frame, stream), weights,
          {frame[y_], TensorAt(frame, last_, 0), TensorAt(frame, last_, 1)}, frame[saved_]);
    };
    if (packed_) return run(*packed_);
    Scratch scratch(context);
    run(Regroup<const Tensor>(frame, weights_, scratch));
  }

 private:
  Form form_;
  Output y_;
  std::vector<Output> last_;
  OptionalOutput saved_;
  DropoutSource source_;
  std::optional<math::RnnWeights> packed_;
  std::vector<Input> weights_;  // unless they are packed
};

template <typename Context>
class RnnGradOp {
 public:
  RnnGradOp(const Context& /*context*/, OpBuilder& op)
      : form_(op),
        weights_(form_.Counted(op.Ins("WeightList"))),
        saved_(op.In("Saved")),
        stream_(op.In(kStreamSlot)),
        d_y_(op.In("Out@GRAD")),
        d_last_(op.Ins("State@GRAD")),
        d_x_(op.OptionalOut("Input@GRAD")),
        d_initial_(op.Outs("PreState@GRAD")),
        d_weights_(op.Outs("WeightList@GRAD")) {}

  void Run(const Context& context, const Frame& frame) const {
    Scratch scratch(context);
    math::RnnGradFunctor<Context>(form_.options)(
        context, form_.Inputs(frame, KeptStream(context, frame[stream_])),
        Regroup<const Tensor>(frame, weights_, scratch), frame[saved_],
        {&frame[d_y_], TensorAt(frame, d_last_, 0), TensorAt(frame, d_last_, 1)},
        {frame[d_x_], TensorAt(frame, d_initial_, 0), TensorAt(frame, d_initial_, 1),
         Regroup<Tensor>(frame, d_weights_, scratch)});
  }

 private:
  Form form_;
  std::vector<Input> weights_;
  Input saved_;
  Input stream_;
  Input d_y_;
  std::vector<Input> d_last_;
  OptionalOutput d_x_;
  std::vector<Output> d_initial_;
  std::vector<Output> d_weights_;
};

}  // namespace

void RegisterRnnOp(Registry& registry) {
  registry.Add<RnnOp>("rnn");
  registry.AddGradient<RnnGradOp>("rnn", {.of = {"Input", "PreState", "WeightList"},
                                          .from = {"Out", "State"},
                                          .keeps = {"Saved", kStreamSlot}});
}

}  // namespace scull::operators
