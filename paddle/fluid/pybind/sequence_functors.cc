#include "paddle/fluid/operators/math/beam_search_decode.h"
#include "paddle/fluid/operators/math/context_project.h"
#include "paddle/fluid/operators/math/rnn.h"
#include "paddle/fluid/operators/math/sequence2batch.h"
#include "paddle/fluid/operators/math/sequence_scale.h"
#include "paddle/fluid/pybind/functor_table.h"

namespace scull::python {
namespace {

// Each of these two is the other's gradient. X has the offsets of the sequences in both.
template <typename Context>
void ToBatch(const Context& context, const Call& call, const Tensor& rows, Tensor* out) {
  const math::LodTensor2BatchFunctor<Context> regroup({.reverse = call.Flag("reverse")});
  regroup(context, rows.WithLod(call.In("X").lod()), out);
}

template <typename Context>
void ToSequences(const Context& context, const Call& call, const Tensor& rows, Tensor* out) {
  const math::Batch2LodTensorFunctor<Context> regroup({.reverse = call.Flag("reverse")});
  regroup(context, rows, call.In("X").lod(), out);
}

void AddBatching(FunctorTable& table) {
  table.Add("sequence2batch", [](const auto& context, const Call& call) {
    ToBatch(context, call, call.In("X"), call.Out("Out"));
  });
  table.AddGradient("sequence2batch", {}, [](const auto& context, const Call& call) {
    ToSequences(context, call, call.In("Out@GRAD"), call.Out("X@GRAD"));
  });
  table.Add("batch2sequence", [](const auto& context, const Call& call) {
    ToSequences(context, call, call.In("X"), call.Out("Out"));
  });
  table.AddGradient("batch2sequence", {}, [](const auto& context, const Call& call) {
    ToBatch(context, call, call.In("Out@GRAD"), call.Out("X@GRAD"));
  });
}

math::ContextWindow WindowOf(const Call& call) {
  return {call.attributes().Get<int>("start"), call.attributes().Get<int>("length")};
}

void AddRowFunctors(FunctorTable& table) {
  table.Add("context_project", []<typename Context>(const Context& context, const Call& call) {
    math::ContextProjectFunctor<Context>{WindowOf(call)}(
        context, call.In("X"), call.OptionalIn("Padding"), call.Out("Out"));
  });
  table.AddGradient("context_project", {.of = {"X", "Padding"}},
                    []<typename Context>(const Context& context, const Call& call) {
                      math::ContextProjectGradFunctor<Context>{WindowOf(call)}(
                          context, call.In("X"), call.In("Out@GRAD"), call.OptionalOut("X@GRAD"),
                          call.OptionalOut("Padding@GRAD"));
                    });
  table.Add("sequence_scale", []<typename Context>(const Context& context, const Call& call) {
    math::SequenceScaleFunctor<Context>()(context, call.In("X"), call.In("Factors"),
                                          call.Out("Out"));
  });
  table.AddGradient(
      "sequence_scale", {}, []<typename Context>(const Context& context, const Call& call) {
        math::SequenceScaleFunctor<Context>()(context,
                                              call.In("Out@GRAD").WithLod(call.In("X").lod()),
                                              call.In("Factors"), call.Out("X@GRAD"));
      });
  // The operator of this job takes tensor arrays, which Python cannot make.
  table.Add("decode_beams", [](const DeviceContext& context, const Call& call) {
    std::vector<Tensor> ids = call.Ins("Ids");
    std::vector<Tensor> scores = call.Ins("Scores");
    for (Tensor& step : ids) step = OnHost(context, step);
    for (Tensor& step : scores) step = OnHost(context, step);
    math::BeamSearchDecode(context, ids, scores, call.Integer("end_id"), call.Out("SentenceIds"),
                           call.Out("SentenceScores"));
  });
}

// The weights, or their gradients, as PyTorch lists them: two or four for each pass.
template <typename Pointee, typename At>
std::vector<math::RnnTensors<Pointee>> Passes(const Call& call, size_t count, const At& at) {
  const size_t each = call.Flag("bias") ? 4 : 2;
  SCULL_ENFORCE(count % each == 0, "each direction of a layer has {} weights, got {} in all", each,
                count);
  std::vector<math::RnnTensors<Pointee>> passes(count / each);
  for (size_t i = 0; i < passes.size(); ++i) {
    passes[i] = {at(each * i), at(each * i + 1), each == 4 ? at(each * i + 2) : nullptr,
                 each == 4 ? at(each * i + 3) : nullptr};
  }
  return passes;
}

// What the stack and its gradient both read. Unlike the operator `rnn`, it takes ragged input, and
// needs neither biases nor initial states.
struct RnnCall {
  explicit RnnCall(const Call& call)
      : options{call.Choice("cell", math::RnnCell::kRelu), call.Flag("bidirectional")},
        inputs{call.In("X"), call.OptionalIn("Lengths"), call.OptionalIn("H0"),
               call.OptionalIn("C0")},
        weights(call.Ins("Weights")),
        parameters(
            Passes<const Tensor>(call, weights.size(), [this](size_t i) { return &weights[i]; })) {}

  math::RnnOptions options;
  math::RnnInputs inputs;
  std::vector<Tensor> weights;
  std::vector<math::RnnParameters> parameters;
};

void AddRnn(FunctorTable& table) {
  table.Add("rnn_stack", []<typename Context>(const Context& context, const Call& call) {
    const RnnCall rnn(call);
    math::RnnFunctor<Context>{rnn.options}(
        context, rnn.inputs, rnn.parameters,
        {call.Out("Y"), call.Out("LastHidden"), call.OptionalOut("LastCell")},
        call.OptionalOut("Saved"));
  });
  const Gradient rule = {.of = {"X", "Weights", "H0", "C0"},
                         .from = {"Y", "LastHidden", "LastCell"},
                         .keeps = {"Saved"}};
  table.AddGradient(
      "rnn_stack", rule, []<typename Context>(const Context& context, const Call& call) {
        const RnnCall rnn(call);
        const std::vector<Tensor*> d_weights = call.Outs("Weights@GRAD");
        const auto d_parameters =
            Passes<Tensor>(call, d_weights.size(), [&](size_t i) { return d_weights[i]; });
        math::RnnGradFunctor<Context>{rnn.options}(
            context, rnn.inputs, rnn.parameters, call.In("Saved"),
            {call.OptionalIn("Y@GRAD"), call.OptionalIn("LastHidden@GRAD"),
             call.OptionalIn("LastCell@GRAD")},
            {call.OptionalOut("X@GRAD"), call.OptionalOut("H0@GRAD"), call.OptionalOut("C0@GRAD"),
             d_parameters});
      });
}

}  // namespace

void AddSequenceFunctors(FunctorTable& table) {
  AddBatching(table);
  AddRowFunctors(table);
  AddRnn(table);
}

}  // namespace scull::python
