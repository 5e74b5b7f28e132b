// Internal: where operators get their random numbers.
#pragma once

#include "paddle/fluid/framework/argument_check.h"
#include "paddle/fluid/framework/generator.h"
#include "paddle/fluid/framework/operator.h"
#include "paddle/fluid/framework/run_state.h"

namespace scull::operators {

// The generator that the run lends, or else one of the operator's own, from the attribute `seed`.
class RandomSource {
 public:
  explicit RandomSource(const OpBuilder& op, uint64_t counter = 0)
      : own_(op.attributes().Get<int64_t>("seed", 0), counter) {}

  Generator& In(const Frame& frame) const {
    return frame.state().generator != nullptr ? *frame.state().generator : own_;
  }

 private:
  mutable Generator own_;  // each run draws anew
};

// An operator that drops elements tells its gradient which ones through this output: a
// RandomStream, as two integers on the host.
inline constexpr char kStreamSlot[] = "RandomStream";

class DropoutSource {
 public:
  // Most nodes have the seed 0, so each starts at a counter of its own.
  DropoutSource(OpBuilder& op, Output result)
      : source_(op, static_cast<uint64_t>(result.id) << 32), kept_(op.OptionalOut(kStreamSlot)) {}

  RandomStream Next(const Frame& frame) const { return source_.In(frame).NextStream(); }

  void Keep(const DeviceContext& context, const Frame& frame, RandomStream stream) const {
    Tensor* const kept = frame[kept_];
    if (kept == nullptr) return;
    if (context.place().is_cpu()) {
      kept->Resize(context, DataType::kInt64, {2});
    } else {
      *kept = Tensor(DataType::kInt64, {2});
    }
    kept->data<int64_t>()[0] = static_cast<int64_t>(stream.seed);
    kept->data<int64_t>()[1] = static_cast<int64_t>(stream.counter);
  }

 private:
  RandomSource source_;
  OptionalOutput kept_;
};

inline RandomStream KeptStream(const DeviceContext& context, const Tensor& kept) {
  ArgumentCheck(context, "dropout").Input(kStreamSlot, kept, {.host = true}).Numel(2);
  Scratch scratch(context);
  const std::span<const int64_t> words = HostValues<int64_t>(context, kept, scratch);
  return {static_cast<uint64_t>(words[0]), static_cast<uint64_t>(words[1])};
}

}  // namespace scull::operators
