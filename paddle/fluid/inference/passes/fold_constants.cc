// Runs a node whose inputs are all parameters now, on the host, and makes its outputs parameters.
#include <utility>

#include "paddle/fluid/framework/generator.h"
#include "paddle/fluid/framework/run_state.h"
#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull::passes {
namespace {

// Results may be twice the size of the inputs, as those of a cast are, and this much more. A larger
// fill or broadcast is cheaper to make in each run than to keep.
constexpr size_t kSpareBytes = size_t{256} << 10;

// Host memory, up to a total. The blocks belong to AlignedAllocator, and may outlive this.
class Budget final : public Allocator {
 public:
  explicit Budget(size_t bytes) : Allocator(Place::Cpu()), left_(bytes) {}

  Allocation Allocate(size_t bytes) override {
    if (bytes > left_) Fail(ErrorCode::kOutOfMemory, "the result is too large to fold");
    left_ -= bytes;
    return AlignedAllocator().Allocate(bytes);
  }

 private:
  void Release(MemoryBlock* /*block*/) noexcept override {}

  size_t left_;
};

bool CanFold(const Rewriter& rewriter, const Node& node) {
  if (!rewriter.CanRun(node.type) || !node.blocks.empty()) return false;
  for (const auto& slot : node.inputs) {
    for (const ValueId input : slot.values) {
      if (rewriter.Constant(input) == nullptr) return false;
    }
  }
  for (const auto& slot : node.outputs) {
    for (const ValueId output : slot.values) {
      if (rewriter.graph().values[output].kind != ValueKind::kTensor) return false;
    }
  }
  return true;
}

// One node as a graph of its own, whose results are the outputs that something reads.
struct Excerpt {
  Excerpt(const Rewriter& rewriter, Node node) {
    graph.version = rewriter.graph().version;
    for (auto& slot : node.inputs) {
      for (ValueId& input : slot.values) {
        input_bytes += rewriter.Constant(input)->bytes();
        input =
            graph.Add({.constant = *rewriter.Constant(input), .scales = rewriter.Scales(input)});
      }
    }
    for (auto& slot : node.outputs) {
      for (ValueId& output : slot.values) {
        const ValueId original = std::exchange(output, graph.Add({}));
        if (!rewriter.IsUsed(original)) continue;
        originals.push_back(original);
        graph.main.results.push_back(output);
      }
    }
    graph.main.nodes.push_back(std::move(node));
  }

  Graph graph;
  std::vector<ValueId> originals;  // of the results
  size_t input_bytes = 0;
};

// Nothing if the results are random or too large, or the node fails. It is then left for the plan
// or the run, which reports the error if it ever gets there.
std::vector<Tensor> Evaluate(const Excerpt& excerpt, const Registry& registry) {
  const Graph& graph = excerpt.graph;
  const CpuContext cpu(/*threads=*/1);
  Budget budget(2 * excerpt.input_bytes + kSpareBytes);
  std::vector<Variable> values;
  values.reserve(graph.values.size());
  for (const Value& value : graph.values) {
    values.emplace_back(value.constant.defined() ? value.constant : Tensor(budget));
  }
  Generator generator;
  const RunState state = {&generator};
  const Frame frame(values, budget, state);
  const std::vector<int> uses = CountUses(graph);
  std::vector<Tensor> results;
  results.reserve(graph.main.results.size());
  try {
    Routine({graph, registry, cpu, {uses.begin(), uses.end()}}, graph.main).Run(cpu, frame);
    if (generator.counter() != 0) return {};
    for (const ValueId result : graph.main.results) {
      // As a view it cannot be resized, so it never asks the budget again.
      results.push_back(frame[Input{result}].Reshape(frame[Input{result}].shape()));
    }
  } catch (const Error&) {
    return {};
  }
  return results;
}

}  // namespace

void FoldConstants(Rewriter& rewriter, Node& node) {
  if (!CanFold(rewriter, node)) return;
  const Excerpt excerpt(rewriter, node);
  if (excerpt.originals.empty()) return;
  std::vector<Tensor> results = Evaluate(excerpt, rewriter.registry());
  for (size_t i = 0; i < results.size(); ++i) {
    const ValueId output = excerpt.originals[i];
    rewriter.Redirect(
        output, rewriter.AddConstant(rewriter.graph().values[output].name, std::move(results[i])));
  }
}

}  // namespace scull::passes
