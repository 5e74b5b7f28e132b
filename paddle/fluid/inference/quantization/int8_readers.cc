#include "paddle/fluid/inference/quantization/int8_readers.h"

#include <algorithm>

#include "paddle/fluid/inference/passes/rewriter.h"

namespace scull {
namespace {

using operators::ScaleLayout;
using operators::Scaling;

struct Reader {
  std::string_view type;
  std::string_view slot;
  ScaleLayout layout;
};

constexpr Reader kReaders[] = {
    {"fc", "W", ScaleLayout::kColumns},
    {"mul", "Y", ScaleLayout::kColumns},
    {"matmul", "Y", ScaleLayout::kColumns},  // or rows, if it is transposed
    {"matmul_v2", "Y", ScaleLayout::kColumns},
    {"multihead_matmul", "W", ScaleLayout::kColumns},
    {"gru", "Weight", ScaleLayout::kGru},
    {"gru_unit", "Weight", ScaleLayout::kGru},
    {"fusion_gru", "WeightH", ScaleLayout::kGru},
    {"fusion_gru", "WeightX", ScaleLayout::kColumns},
    {"lstm", "Weight", ScaleLayout::kColumns},
    {"lstmp", "Weight", ScaleLayout::kColumns},
    {"lstmp", "ProjWeight", ScaleLayout::kColumns},
    {"fusion_lstm", "WeightH", ScaleLayout::kColumns},
    {"fusion_lstm", "WeightX", ScaleLayout::kColumns},
    {"rnn", "WeightList", ScaleLayout::kRows},
    {"lookup_table", "W", ScaleLayout::kRows},
    {"lookup_table_v2", "W", ScaleLayout::kRows},
    {"fused_embedding_eltwise_layernorm", "Embs", ScaleLayout::kRows},
};

// An operator packs its weights, and so can take int8, only if all of them are parameters.
bool PacksWeights(const Graph& graph, const Node& node, std::string_view slot) {
  const auto is_parameter = [&](ValueId value) { return graph.values[value].constant.defined(); };
  return std::all_of(node.inputs.begin(), node.inputs.end(), [&](const Slots::Slot& other) {
    const bool packed = other.name == slot || other.name == "Bias" ||
                        other.name.find("Weight") != std::string::npos;
    return !packed || std::all_of(other.values.begin(), other.values.end(), is_parameter);
  });
}

}  // namespace

std::optional<Scaling> Int8ScalingOf(const Graph& graph, const Node& node, const Slots::Slot& slot,
                                     size_t index) {
  const Reader* reader =
      std::find_if(std::begin(kReaders), std::end(kReaders),
                   [&](const Reader& r) { return r.type == node.type && r.slot == slot.name; });
  if (reader == std::end(kReaders) || !PacksWeights(graph, node, slot.name) ||
      node.attributes.Get("padding_weights", false)) {
    return std::nullopt;
  }
  const Shape& shape = graph.values[slot.values[index]].constant.shape();
  const int row_dims = node.type == "mul" ? node.attributes.Get("y_num_col_dims", 1) : 1;
  if (row_dims < 1 || row_dims >= shape.rank()) return std::nullopt;

  ScaleLayout layout = reader->layout;
  if (IsMatmul(node)) {
    const std::optional<passes::RightFactor> factor = passes::RightFactorOf(node);
    if (!factor || shape.rank() != 2) return std::nullopt;
    if (factor->transposed) layout = ScaleLayout::kRows;
  }
  const Scaling scaling = {
      layout, layout == ScaleLayout::kRows ? Shape{shape[0]} : shape.Slice(row_dims, shape.rank())};
  return Fits(scaling, shape) ? std::optional(scaling) : std::nullopt;
}

int CountInt8Inputs(const Graph& graph, const Node& node) {
  int count = 0;
  for (const auto& slot : node.inputs) {
    for (const ValueId value : slot.values) count += graph.values[value].scales.defined() ? 1 : 0;
  }
  return count;
}

}  // namespace scull
