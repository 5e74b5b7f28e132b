#include "paddle/fluid/framework/routine.h"

#include <map>
#include <new>
#include <set>

#include "paddle/fluid/framework/on_host.h"
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/framework/work_meter.h"
#include "paddle/fluid/platform/interruption.h"

namespace scull {
namespace {

// A GPU reports bad data only at the next wait, so its kernels must know whose they are.
void LabelFaults([[maybe_unused]] const DeviceContext& context,
                 [[maybe_unused]] const char* label) {
#if SCULL_WITH_GPU
  if (context.place().is_gpu()) static_cast<const GpuContext&>(context).set_fault_label(label);
#endif
}

// The operator of a node that on_host.h describes.
class HostOperator final : public Operator {
 public:
  HostOperator(const Registry& registry, const Node& node, OpBuilder& builder)
      : op_(registry.Create(cpu_, builder)) {
    for (const auto& slot : node.outputs) {
      for (const ValueId value : slot.values) outputs_.push_back({value});
    }
  }

  void Run(const DeviceContext& context, const Frame& frame) const override {
    // The frame's arena is on the device.
    for (const Output output : outputs_) *frame[output] = Tensor(context.host_cache());
    op_->Run(cpu_, frame);
  }

 private:
  const CpuContext cpu_{/*threads=*/1};
  std::unique_ptr<Operator> op_;
  std::vector<Output> outputs_;
};

// What each step holds as its operator. The meter lies idle unless there is a profiler.
struct MeteredOperator final : Operator {
  MeteredOperator(std::unique_ptr<Operator> built, const Graph& graph, const Node& node)
      : op(std::move(built)), meter(graph, node) {}

  void Run(const DeviceContext& context, const Frame& frame) const override {
    op->Run(context, frame);
  }

  std::unique_ptr<Operator> op;
  WorkMeter meter;
};

}  // namespace

Routine::Routine(const BuildScope& scope, const Block& block)
    : arguments_(block.arguments), results_(block.results) {
  // For each of its own values, the last step that touches it.
  constexpr int kSurvives = -1;
  std::map<ValueId, int> last_step;
  std::set<ValueId> captures;
  const auto touch = [&](ValueId value, int step) {
    if (const auto own = last_step.find(value); own != last_step.end()) {
      own->second = step;
    } else {
      captures.insert(value);
    }
  };

  for (const ValueId argument : arguments_) last_step[argument] = kSurvives;
  for (const Node& node : block.nodes) {
    const int index = static_cast<int>(steps_.size());
    Step& step =
        steps_.emplace_back(Step{nullptr, node.type, Describe(scope.graph, node, scope.used)});
    try {
      OpBuilder builder(scope, node);
      std::unique_ptr<Operator> op =
          IsOnHost(node) ? std::make_unique<HostOperator>(scope.registry, node, builder)
                         : scope.registry.Create(scope.context, builder);
      for (const ValueId value : builder.Finish()) touch(value, index);
      step.op = std::make_unique<MeteredOperator>(std::move(op), scope.graph, node);
    } catch (const Error& error) {
      RethrowFrom(step, error);
    }
    for (const auto& slot : node.outputs) {
      for (const ValueId value : slot.values) last_step[value] = index;
    }
  }
  for (const ValueId result : results_) touch(result, kSurvives);

  captures_.assign(captures.begin(), captures.end());
  for (const auto& [value, step] : last_step)
    (step == kSurvives ? survivors_ : steps_[step].releases).push_back(value);
}

void Routine::Run(const DeviceContext& context, const Frame& frame, Profiler* profiler) const {
  for (const Step& step : steps_) {
    Interruption::Check();
    const auto& op = static_cast<const MeteredOperator&>(*step.op);
    const auto start = profiler != nullptr ? Profiler::Clock::now() : Profiler::Clock::time_point();
    LabelFaults(context, step.description.c_str());
    try {
      op.Run(context, frame);
    } catch (const Error& error) {
      RethrowFrom(step, error);
    } catch (const std::bad_alloc&) {
      RethrowFrom(step, Error(ErrorCode::kOutOfMemory, "out of memory"));
    }
    if (profiler != nullptr) {
      context.Synchronize();
      const auto end = Profiler::Clock::now();
      Profiler::Work work = op.meter.Measure(frame);
      work.type = step.type;
      profiler->Record(step.description, start, end, work);
    }
    for (const ValueId value : step.releases) frame.Release(value);
  }
}

void Routine::Finish(const Frame& frame) const {
  for (const ValueId value : survivors_) frame.Release(value);
}

void Routine::RethrowFrom(const Step& step, const Error& error) {
  // A functor of the operator's own name need not be named twice.
  std::string_view message = error.what();
  if (message.starts_with(step.type + ": ")) message.remove_prefix(step.type.size() + 2);
  Fail(error.code(), "{}: {}", step.description, message);
}

}  // namespace scull
