#include "paddle/fluid/inference/builder/probe_types.h"

#include <algorithm>
#include <cstring>
#include <map>
#include <optional>

#include "paddle/fluid/framework/executor.h"
#include "paddle/fluid/operators/builtin_operators.h"

namespace scull {
namespace {

// What stands in for unknown dimensions.
struct Sizes {
  int64_t first;
  int64_t others;
};

// What stands in for unknown data.
struct Filling {
  int integer;
  int64_t sequence_length;
};

constexpr Sizes kSizes[] = {{2, 8}, {3, 24}, {4, 64}, {6, 160}, {10, 10}, {12, 12}};
constexpr Filling kFillings[] = {{0, 1}, {1, 1}, {0, 2}};
constexpr double kMostElements = 1 << 24;

// A graph of this one node, with all its outputs as results unless `results` lists some.
Graph Isolate(const Graph& graph, Node node, const std::vector<ValueId>& results) {
  Graph alone = {.version = graph.version};
  std::map<ValueId, ValueId> ids;
  for (Slots* slots : {&node.inputs, &node.outputs}) {
    for (auto& slot : *slots) {
      for (ValueId& value : slot.values) {
        if (!ids.contains(value)) {
          const ValueId id = ids[value] = alone.Add(graph.values[value]);
          const bool is_input = slots == &node.inputs;
          if (is_input && !alone.values[id].constant.defined()) alone.main.arguments.push_back(id);
          if (!is_input && results.empty()) alone.main.results.push_back(id);
        }
        value = ids[value];
      }
    }
  }
  for (const ValueId result : results) alone.main.results.push_back(ids.at(result));
  alone.main.nodes.push_back(std::move(node));
  return alone;
}

Lod EqualSequences(int levels, int64_t sequences, int64_t length) {
  std::vector<int64_t> outer(sequences + 1);
  std::vector<int64_t> inner(sequences + 1);
  for (int64_t i = 0; i <= sequences; ++i) inner[i] = (outer[i] = i) * length;
  std::vector<Offsets> offsets(levels, outer);
  offsets.back() = inner;
  return Lod(offsets);
}

// Floats are in (0, 1] and irregular, which suits logarithms and inverses.
void Fill(Tensor& tensor, int integer) {
  if (tensor.numel() == 0) return;
  std::memset(tensor.raw_data(), 0, tensor.bytes());
  if (!IsFloat(tensor.dtype())) {
    VisitBits(tensor.dtype(), [&]<typename T>() {
      std::fill_n(reinterpret_cast<T*>(tensor.raw_data()), tensor.numel(), static_cast<T>(integer));
    });
  } else if (!IsHalf(tensor.dtype())) {
    VisitFloat(tensor.dtype(), [&]<typename T>() {
      std::generate_n(tensor.data<T>(), tensor.numel(), [state = uint64_t{1}]() mutable {
        state = state * 48271 % 0x7fffffff;
        return static_cast<T>(state) * T{0x1p-31};
      });
    });
  }
}

Tensor MakeUp(const Value& value, Sizes sizes, Filling filling) {
  Shape shape = value.shape;
  double elements = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] < 0) shape[axis] = axis == 0 ? sizes.first : sizes.others;
    elements *= static_cast<double>(shape[axis]);
  }
  SCULL_ENFORCE(elements <= kMostElements || sizes.first <= kSizes[1].first, "{} is too large",
                shape);
  const bool is_ragged = value.lod_levels > 0 && shape.rank() > 0;
  const int64_t length = is_ragged && value.shape[0] < 0 ? filling.sequence_length : 1;
  if (is_ragged) shape[0] *= length;
  Tensor tensor(value.dtype, shape);
  Fill(tensor, filling.integer);
  if (is_ragged) tensor.set_lod(EqualSequences(value.lod_levels, shape[0] / length, length));
  return tensor;
}

class Prober {
 public:
  explicit Prober(Graph alone)
      : graph_(std::move(alone)), plan_(graph_, operators::BuiltinOperators(), cpu_) {}

  std::vector<TensorInfo> Probe() && {
    const bool is_sized = !HasInput([](const Value& value) {
      return std::any_of(value.shape.begin(), value.shape.end(), [](int64_t n) { return n < 0; });
    });
    int wanted = is_sized ? 1 : 2;
    for (const Sizes sizes : kSizes) {
      wanted -= Try(sizes) ? 1 : 0;
      if (wanted == 0 || is_sized) break;
    }
    // An unknown dimension may have to equal a known one.
    for (size_t i = 0; i < graph_.values.size() && !is_sized && types_.empty(); ++i) {
      for (const int64_t size : graph_.values[i].shape) {
        if (size > 0 && Try({size, size})) break;
      }
    }
    if (types_.empty()) {
      Fail(complaint_->code(), "{}{}", complaint_->what(),
           is_sized ? "" : " (with made-up sizes in place of -1)");
    }
    SCULL_ENFORCE(!rank_varies_, "{}: the rank of its result varies, so it must be declared",
                  graph_.main.nodes[0].type);
    return std::move(types_);
  }

 private:
  bool HasInput(bool (*test)(const Value&)) const {
    return std::any_of(graph_.main.arguments.begin(), graph_.main.arguments.end(),
                       [&](ValueId id) { return test(graph_.values[id]); });
  }

  bool Try(Sizes sizes) {
    const bool has_integers = HasInput([](const Value& value) { return !IsFloat(value.dtype); });
    const bool has_sequences = HasInput([](const Value& value) { return value.lod_levels > 0; });
    bool ran = false;
    for (const Filling filling : kFillings) {
      if (filling.integer != 0 && !has_integers) continue;
      if (filling.sequence_length != 1 && !has_sequences) continue;
      try {
        Run(sizes, filling);
        ran = true;
      } catch (const Error& error) {
        if (!complaint_) complaint_ = error;
      }
    }
    return ran;
  }

  void Run(Sizes sizes, Filling filling) {
    std::vector<Tensor> inputs;
    inputs.reserve(graph_.main.arguments.size());
    for (const ValueId id : graph_.main.arguments) {
      inputs.push_back(MakeUp(graph_.values[id], sizes, filling));
    }
    std::vector<Tensor> outputs(graph_.main.results.size());
    executor_.Run(inputs, outputs);
    for (size_t i = 0; i < outputs.size(); ++i) {
      const Tensor& output = outputs[i];
      if (i == types_.size()) {
        types_.push_back({"", output.dtype(), output.shape(), output.lod().levels()});
      }
      Shape& shape = types_[i].shape;
      rank_varies_ = rank_varies_ || shape.rank() != output.rank();
      for (int axis = 0; axis < shape.rank(); ++axis) {
        if (shape[axis] != output.dim(axis)) shape[axis] = -1;
      }
    }
  }

  const Graph graph_;
  const CpuContext cpu_{/*threads=*/1};
  const Plan plan_;
  Executor executor_{plan_, cpu_};
  std::vector<TensorInfo> types_;
  bool rank_varies_ = false;
  std::optional<Error> complaint_;
};

}  // namespace

void CheckNode(const Graph& graph, const Node& node) {
  const CpuContext cpu(/*threads=*/1);
  const Plan plan(Isolate(graph, node, {}), operators::BuiltinOperators(), cpu);
}

std::vector<TensorInfo> ProbeTypes(const Graph& graph, const Node& node,
                                   const std::vector<ValueId>& results) {
  return Prober(Isolate(graph, node, results)).Probe();
}

}  // namespace scull
