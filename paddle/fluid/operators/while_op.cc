#include <algorithm>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/framework/run_state.h"
#include "paddle/fluid/operators/condition_input.h"
#include "paddle/fluid/platform/limit_error.h"

namespace scull::operators {
namespace {

void CountIteration(const RunState& state) {
  if (++state.loop_iterations <= state.limits.loop_iterations) return;
  FailAtLimit(ErrorCode::kUnsupported,
              fmt::format("the loops of this run need turn {}", state.loop_iterations),
              "loop_iterations", state.limits.loop_iterations);
}

// Runs its body for as long as Condition, which is one of the carried values, is true. Between
// turns the carried values rest in the node's outputs.
template <typename Context>
class WhileOp {
 public:
  WhileOp(const Context& /*context*/, OpBuilder& op)
      : initial_(op.AnyIns(kCarriedSlot)), carried_(op.AnyOuts(kCarriedSlot)), body_(op.Body()) {
    op.AnyIns("X");  // only lists what the body reads
    const ValueId condition = op.In("Condition").id;
    const auto found = std::find_if(initial_.begin(), initial_.end(),
                                    [&](AnyInput input) { return input.id == condition; });
    SCULL_ENFORCE(found != initial_.end(),
                  "the body never writes Condition, so the loop could not end");
    condition_ = {carried_[found - initial_.begin()].id};
  }

  void Run(const Context& context, const Frame& frame) const {
    for (size_t i = 0; i < carried_.size(); ++i) frame.Assign(carried_[i].id, initial_[i].id);
    while (IsTrue(context, "while", frame[condition_])) {
      CountIteration(frame.state());
      for (size_t i = 0; i < carried_.size(); ++i) {
        frame.Assign(body_.arguments()[i], carried_[i].id);
        frame.Release(carried_[i].id);
      }
      body_.Run(context, frame);
      for (size_t i = 0; i < carried_.size(); ++i) frame.Assign(carried_[i].id, body_.results()[i]);
      body_.Finish(frame);
    }
  }

 private:
  std::vector<AnyInput> initial_;
  std::vector<AnyOutput> carried_;
  Routine body_;
  Input condition_;
};

}  // namespace

void RegisterWhileOp(Registry& registry) { registry.Add<WhileOp>("while"); }

}  // namespace scull::operators
