#include "paddle/fluid/inference/prepare/half_rules.h"

#include <algorithm>
#include <cmath>

namespace scull {
namespace {

using enum HalfRule::Kind;

// Left out on purpose is what needs float32's range or precision: softmax, exp, log, powers,
// quotients and long sums, and so the losses, the CRF and the searches.
// clang-format off
constexpr HalfRule kRules[] = {
    {kLeads, "fc", "Input W Bias", "Out"},
    {kLeads, "mul matmul matmul_v2", "X Y", "Out"},
    {kLeads, "conv2d conv3d depthwise_conv2d conv2d_transpose conv3d_transpose "
             "depthwise_conv2d_transpose", "Input Filter", "Output"},
    {kLeads, "lookup_table lookup_table_v2 lookup_pool", "W", "Out"},
    {kLeads, "fused_embedding_eltwise_layernorm", "Embs Scale Bias", "Out"},
    {kLeads, "multihead_matmul", "Input W Bias", "Out", "BiasQK"},
    {kLeads, "self_attention", "QKV", "Out", "Mask"},
    {kLeads, "layer_norm add_layer_norm", "X Residual Scale Bias", "Y"},
    {kLeads, "lookup_layer_norm", "W Scale Bias", "Y"},
    {kLeads, "skip_layernorm", "X Y Scale Bias", "Out"},
    {kLeads, "gru fusion_gru", "X Input Weight WeightH WeightX Bias H0", "Hidden"},
    {kLeads, "bidirectional_gru", "X first.WeightH first.WeightX first.Bias second.WeightH "
                                  "second.WeightX second.Bias", "Hidden"},
    {kLeads, "lstm lstmp fusion_lstm", "X Input Weight WeightH WeightX ProjWeight Bias H0 C0",
             "Hidden Projection Cell"},
    {kLeads, "rnn", "Input PreState WeightList", "Out State"},

    {kFollows, "elementwise_add elementwise_sub elementwise_mul elementwise_max elementwise_min "
               "sum where", "X Y", "Out"},
    {kFollows, "abs clip gelu hard_sigmoid hard_swish leaky_relu maxout relu relu6 scale sigmoid "
               "silu swish tanh", "X", "Out"},
    {kFollows, "prelu", "X Alpha", "Out"},
    {kFollows, "batch_norm", "X Mean Variance Scale Bias", "Y"},
    {kFollows, "pool2d pool3d reduce_max reduce_mean reduce_min sequence_pool bilinear_interp "
               "bilinear_interp_v2 nearest_interp nearest_interp_v2", "X", "Out"},
    {kFollows, "assign concat dropout expand_v2 flatten flatten2 flatten_contiguous_range gather "
               "im2sequence reshape reshape2 sequence_concat sequence_expand sequence_expand_as "
               "sequence_unpad split squeeze squeeze2 tile transpose transpose2 unbind "
               "unsqueeze unsqueeze2", "X", "Out"},
    {kFollows, "sequence_reverse stack unstack", "X", "Y"},
    {kFollows, "slice", "Input", "Out"},
};
// clang-format on

bool Lists(std::string_view list, std::string_view name) {
  for (size_t start = 0; start < list.size();) {
    const size_t end = std::min(list.find(' ', start), list.size());
    if (list.substr(start, end - start) == name) return true;
    start = end + 1;
  }
  return false;
}

// Such a scale makes a mask, guards a logarithm or turns a fraction into pixels.
bool ScalesFar(const Node& node) {
  if (node.type != "scale") return false;
  const auto is_far = [&](const char* name) {
    const double size = std::abs(node.attributes.Get(name, 0.0));
    return size != 0 && (size > 256 || size < 1.0 / 256);
  };
  return is_far("scale") || is_far("bias") || !node.inputs["ScaleTensor"].empty();
}

// Its lower limit keeps a number from zero, which a half may round it to.
bool ClipsNearZero(const Node& node) {
  const double least = node.type == "clip" ? node.attributes.Get("min", 0.0) : 0;
  return least > 0 && least < 1.0 / 256;
}

}  // namespace

bool HalfRule::IsOperand(std::string_view slot) const { return Lists(operands, slot); }

bool HalfRule::IsResult(std::string_view slot) const { return Lists(results, slot); }

const HalfRule* HalfRuleOf(const Node& node) {
  if (ScalesFar(node) || ClipsNearZero(node)) return nullptr;
  for (const HalfRule& rule : kRules) {
    if (Lists(rule.types, node.type)) return &rule;
  }
  return nullptr;
}

bool IgnoresElements(const Node& node, std::string_view slot) {
  if (Lists("shape is_empty fill_constant_batch_size_like", node.type)) {
    return Lists("Input X", slot);
  }
  // A loop's X only lists what its body reads.
  return (node.type == "while" && slot == "X") ||
         (Lists("sequence_expand sequence_expand_as", node.type) && slot == "Y");
}

}  // namespace scull
