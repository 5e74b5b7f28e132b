#include "paddle/fluid/inference/prepare/half_precision.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "paddle/fluid/framework/on_host.h"
#include "paddle/fluid/inference/prepare/half_rules.h"
#include "paddle/fluid/platform/gpu/half.h"

namespace scull {
namespace {

constexpr DataType kFull = DataType::kFloat32;

struct Format {
  int64_t code;  // as in type_codes.h
  float least_normal;
  float largest;
};

constexpr Format FormatOf(DataType dtype) {
  if (dtype == DataType::kFloat16) return {4, 0x1p-14F, 0x1.ffcp15F};
  if (dtype == DataType::kBFloat16) return {22, 0x1p-126F, 0x1.fep127F};
  return {5, 0x1p-126F, 0x1.fffffep127F};
}

// Undefined if the largest finite magnitude would overflow, or lose bits as a subnormal number.
// Smaller elements may: their error is below that of rounding the largest.
Tensor Narrowed(const Tensor& full, DataType half) {
  const Matrix<const float> from = full.matrix<float>();
  Tensor narrow(half, full.shape());
  float peak = 0;
  VisitType<gpu::Half, gpu::BFloat16>(half, [&]<typename T>() {
    T* to = narrow.data<T>();
    for (int64_t row = 0; row < from.rows; ++row) {
      for (const float value : std::span(from[row], from.columns)) {
        if (std::isfinite(value)) peak = std::max(peak, std::abs(value));
        *to++ = T(value);
      }
    }
  });
  const Format format = FormatOf(half);
  const bool fits = peak == 0 || (peak >= format.least_normal && peak <= format.largest);
  return fits ? narrow.WithLod(full.lod()) : Tensor();
}

class Lowering {
 public:
  Lowering(Graph& graph, const Registry& registry, DataType half)
      : graph_(graph), can_clip_(registry.Has("clip")), half_(half), uses_(CountUses(graph)) {}

  std::set<std::string> Run() && {
    Visit(graph_.main, /*outer=*/nullptr);
    return std::move(unfit_);
  }

 private:
  // What has been made so far, by the value that it was made from.
  using Conversions = std::map<ValueId, ValueId>;
  struct Rebuilt {
    // One that this block or one around it has made, or else kNoValue.
    ValueId Find(Conversions Rebuilt::*kind, ValueId value) const {
      if (const auto found = (this->*kind).find(value); found != (this->*kind).end())
        return found->second;
      return outer != nullptr ? outer->Find(kind, value) : kNoValue;
    }

    const Rebuilt* outer;
    Conversions casts;
    Conversions masks;
    std::vector<Node> nodes;
  };

  void Visit(Block& block, const Rebuilt* outer) {
    Rebuilt rebuilt = {outer};
    for (Node& node : block.nodes) {
      const HalfRule* rule = IsOnHost(node) ? nullptr : HalfRuleOf(node);
      if (rule != nullptr && !Applies(*rule, node)) rule = nullptr;
      for (auto& slot : node.inputs) {
        if (IgnoresElements(node, slot.name)) continue;
        for (ValueId& input : slot.values) input = Operand(rule, slot.name, input, rebuilt);
      }
      for (Block& body : node.blocks) Visit(body, &rebuilt);
      for (const auto& slot : node.outputs) {
        if (rule == nullptr || !rule->IsResult(slot.name)) continue;
        for (const ValueId output : slot.values) {
          graph_.values[output].dtype = half_;
          lowered_.insert(output);
        }
      }
      rebuilt.nodes.push_back(std::move(node));
    }
    for (ValueId& result : block.results) result = Restored(result, rebuilt);
    block.nodes = std::move(rebuilt.nodes);
  }

  bool Applies(const HalfRule& rule, const Node& node) {
    for (const auto& slot : node.outputs) {
      for (const ValueId output : slot.values) {
        const bool is_tensor = graph_.values[output].kind == ValueKind::kTensor;
        if (uses_[output] > 0 && !(is_tensor && rule.IsResult(slot.name))) return false;
      }
    }
    const bool leads = rule.kind == HalfRule::Kind::kLeads;
    bool has_half = false;
    std::vector<ValueId> parameters;
    for (const auto& slot : node.inputs) {
      if (rule.IsMask(slot.name) && !can_clip_) return false;
      if (!rule.IsOperand(slot.name)) continue;
      for (const ValueId input : slot.values) {
        const Value& value = graph_.values[input];
        if (lowered_.contains(input)) {
          has_half = true;
        } else if (value.constant.defined()) {
          if (value.constant.dtype() != kFull) return false;
          parameters.push_back(input);
        } else if (!leads || value.dtype != kFull || value.kind != ValueKind::kTensor) {
          return false;
        }
      }
    }
    const auto fits = [&](ValueId parameter) { return Converted(parameter) != kNoValue; };
    // Counting converts them all, so that each one that does not fit is named.
    return (leads || has_half) &&
           std::count_if(parameters.begin(), parameters.end(), fits) == std::ssize(parameters);
  }

  // A parameter in halves, or kNoValue.
  ValueId Converted(ValueId parameter) {
    const auto [converted, is_new] = parameters_.emplace(parameter, kNoValue);
    if (!is_new) return converted->second;
    Value value = graph_.values[parameter];
    value.dtype = half_;
    value.constant = Narrowed(value.constant, half_);
    if (value.constant.defined()) return converted->second = graph_.Add(std::move(value));
    unfit_.insert(value.name);
    return kNoValue;
  }

  ValueId Operand(const HalfRule* rule, std::string_view slot, ValueId value, Rebuilt& rebuilt) {
    const bool is_mask = rule != nullptr && rule->IsMask(slot);
    if (!is_mask && (rule == nullptr || !rule->IsOperand(slot))) return Restored(value, rebuilt);
    if (lowered_.contains(value)) return value;
    if (is_mask) return Cast(Clipped(value, rebuilt), half_, rebuilt);
    if (graph_.values[value].constant.defined()) return Converted(value);
    return Cast(value, half_, rebuilt);
  }

  ValueId Restored(ValueId value, Rebuilt& rebuilt) {
    return lowered_.contains(value) ? Cast(value, kFull, rebuilt) : value;
  }

  ValueId Cast(ValueId value, DataType dtype, Rebuilt& rebuilt) {
    if (const ValueId known = rebuilt.Find(&Rebuilt::casts, value); known != kNoValue) return known;
    const ValueId cast = Append("cast", value, dtype, rebuilt);
    rebuilt.nodes.back().attributes.Set("out_dtype", FormatOf(dtype).code);
    return rebuilt.casts[value] = cast;
  }

  // A row that is masked throughout would give NaN if its mask became infinite.
  ValueId Clipped(ValueId mask, Rebuilt& rebuilt) {
    if (const ValueId known = rebuilt.Find(&Rebuilt::masks, mask); known != kNoValue) return known;
    const ValueId clipped = Append("clip", mask, kFull, rebuilt);
    const double limit = FormatOf(half_).largest / 2;
    rebuilt.nodes.back().attributes.Set("min", -limit);
    rebuilt.nodes.back().attributes.Set("max", limit);
    return rebuilt.masks[mask] = clipped;
  }

  ValueId Append(const std::string& type, ValueId input, DataType dtype, Rebuilt& rebuilt) {
    Value value = graph_.values[input];
    value.dtype = dtype;
    value.constant = {};
    const ValueId output = graph_.Add(std::move(value));
    rebuilt.nodes.push_back({type, type, {{"X", {input}}}, {{"Out", {output}}}});
    return output;
  }

  Graph& graph_;
  const bool can_clip_;
  const DataType half_;
  const std::vector<int> uses_;
  std::set<ValueId> lowered_;  // outputs that the file has as float32
  std::map<ValueId, ValueId> parameters_;
  std::set<std::string> unfit_;
};

}  // namespace

std::set<std::string> UseHalves(Graph& graph, const Registry& registry, DataType half) {
  return Lowering(graph, registry, half).Run();
}

}  // namespace scull
