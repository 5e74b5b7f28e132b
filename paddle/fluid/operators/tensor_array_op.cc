// The operators that write and read tensor arrays. Entries share memory with what was written.
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/beam_search_decode.h"
#include "paddle/fluid/operators/scalar_input.h"

namespace scull::operators {
namespace {

int64_t IndexOf(const DeviceContext& context, const Tensor& index) {
  return ScalarInput<int64_t, int32_t, int64_t>(context, "I", index);
}

template <typename Context>
class WriteToArrayOp {
 public:
  WriteToArrayOp(const Context& /*context*/, OpBuilder& op)
      : x_(op.In("X")),
        index_(op.In("I")),
        previous_(op.In(kPreviousSlot, ValueKind::kTensorArray)),
        out_(op.Out("Out", ValueKind::kTensorArray)) {}

  void Run(const Context& context, const Frame& frame) const {
    *frame.Get<TensorArray>(out_) =
        frame.Get<TensorArray>(previous_).With(IndexOf(context, frame[index_]), frame[x_]);
  }

 private:
  Input x_;
  Input index_;
  AnyInput previous_;
  AnyOutput out_;
};

template <typename Context>
class ReadFromArrayOp {
 public:
  ReadFromArrayOp(const Context& /*context*/, OpBuilder& op)
      : array_(op.In("X", ValueKind::kTensorArray)), index_(op.In("I")), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    *frame[out_] = frame.Get<TensorArray>(array_).at(IndexOf(context, frame[index_]));
  }

 private:
  AnyInput array_;
  Input index_;
  Output out_;
};

template <typename Context>
class BeamSearchDecodeOp {
 public:
  BeamSearchDecodeOp(const Context& /*context*/, OpBuilder& op)
      : ids_(op.In("Ids", ValueKind::kTensorArray)),
        scores_(op.In("Scores", ValueKind::kTensorArray)),
        sentence_ids_(op.Out("SentenceIds")),
        sentence_scores_(op.Out("SentenceScores")),
        end_id_(op.attributes().Get<int64_t>("end_id")) {}

  void Run(const Context& context, const Frame& frame) const {
    math::BeamSearchDecode(context, OnHost(context, frame.Get<TensorArray>(ids_)),
                           OnHost(context, frame.Get<TensorArray>(scores_)), end_id_,
                           frame[sentence_ids_], frame[sentence_scores_]);
  }

 private:
  static std::vector<Tensor> OnHost(const Context& context, const TensorArray& array) {
    std::vector<Tensor> steps;
    for (int64_t step = 0; step < array.size(); ++step) {
      steps.push_back(context.place().is_cpu() ? array.at(step)
                                               : array.at(step).CopyTo(context, Place::Cpu()));
    }
    return steps;
  }

  AnyInput ids_;
  AnyInput scores_;
  Output sentence_ids_;
  Output sentence_scores_;
  int64_t end_id_;
};

}  // namespace

void RegisterTensorArrayOp(Registry& registry) {
  registry.Add<WriteToArrayOp>("write_to_array");
  registry.Add<ReadFromArrayOp>("read_from_array");
  registry.Add<BeamSearchDecodeOp>("beam_search_decode");
  registry.MarkAsHostOnly("beam_search_decode");
}

}  // namespace scull::operators
