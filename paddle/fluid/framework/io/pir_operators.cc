#include "paddle/fluid/framework/io/pir_operators.h"

#include <algorithm>

namespace scull::io {
namespace {

constexpr PirOperand Scalar(const char* attribute, const char* slot) {
  return {PirOperand::kScalar, attribute, slot};
}

constexpr PirOperand List(const char* attribute, const char* slot) {
  return {PirOperand::kList, attribute, slot};
}

constexpr PirOperand kUnread(PirOperand::kUnread, nullptr, nullptr);
constexpr PirOperand kAxis = Scalar("axis", "AxisTensor");
constexpr PirOperand kAxes = List("axes", "AxesTensor");
constexpr PirOperand kReducedAxes = List("dim", "AxesTensor");
constexpr PirOperand kValue = Scalar("value", "ValueTensor");
constexpr PirOperand kOutputSize = List("output_size", "OutputSize");

constexpr PirOperator::Renamed kKeepDim = {"keepdim", "keep_dim"};
constexpr PirOperator::Renamed kKernel = {"kernel_size", "ksize"};
constexpr PirOperator::Renamed kLayout = {"data_format", "data_layout"};
constexpr PirOperator::Renamed kOutType = {"dtype", "out_dtype"};
constexpr PirOperator::Fixed kInt64 = {"dtype", 3};

// PIR's name, the type, the operands (X), the results (Out), renamed attributes, a fixed one.
// clang-format off
constexpr PirOperator kOperators[] = {
    // Constants and copies
    {"full", "fill_constant", {}},
    {"full_int_array", "assign_value", {}, {"Out"}, {{"value", "values"}}},
    {"full_like", "fill_any_like", {"X", kValue}},
    {"full_with_tensor", "fill_constant", {kValue, List("shape", "ShapeTensor")}},
    {"assign_value", "assign_value", {}},
    {"assign_value_", "assign_value", {kUnread}},
    {"arange", "range", {"Start", "End", "Step"}},
    {"assign", "assign"},
    {"cast", "cast", {"X"}, {"Out"}, {kOutType}},
    {"shape", "shape", {"Input"}},
    {"shape64", "shape", {"Input"}, {"Out"}, {}, kInt64},
    {"sequence_mask", "sequence_mask", {"X", Scalar("maxlen", "MaxLenTensor")}, {"Y"}},

    // Element by element
    {"add", "elementwise_add", {"X", "Y"}},
    {"subtract", "elementwise_sub", {"X", "Y"}},
    {"multiply", "elementwise_mul", {"X", "Y"}},
    {"divide", "elementwise_div", {"X", "Y"}},
    {"floor_divide", "elementwise_floordiv", {"X", "Y"}},
    {"remainder", "elementwise_mod", {"X", "Y"}},
    {"maximum", "elementwise_max", {"X", "Y"}},
    {"minimum", "elementwise_min", {"X", "Y"}},
    {"elementwise_pow", "elementwise_pow", {"X", "Y"}},
    {"equal", "equal", {"X", "Y"}},
    {"not_equal", "not_equal", {"X", "Y"}},
    {"less_than", "less_than", {"X", "Y"}},
    {"less_equal", "less_equal", {"X", "Y"}},
    {"greater_than", "greater_than", {"X", "Y"}},
    {"greater_equal", "greater_equal", {"X", "Y"}},
    {"logical_and", "logical_and", {"X", "Y"}},
    {"logical_or", "logical_or", {"X", "Y"}},
    {"logical_xor", "logical_xor", {"X", "Y"}},
    {"logical_not", "logical_not"},
    {"where", "where", {"Condition", "X", "Y"}},
    {"add_n", "sum"},
    {"scale", "scale", {"X", Scalar("scale", "ScaleTensor")}},
    {"clip", "clip", {"X", Scalar("min", "Min"), Scalar("max", "Max")}},
    {"pow", "pow", {"X"}, {"Out"}, {{"y", "factor"}}},
    {"abs", "abs"},
    {"square", "square"},
    {"sqrt", "sqrt"},
    {"rsqrt", "rsqrt"},
    {"reciprocal", "reciprocal"},
    {"floor", "floor"},
    {"ceil", "ceil"},
    {"exp", "exp"},
    {"log", "log"},

    // Activations
    {"relu", "relu"},
    {"relu6", "relu6"},
    {"sigmoid", "sigmoid"},
    {"tanh", "tanh"},
    {"swish", "swish"},
    {"silu", "silu"},
    {"gelu", "gelu"},
    {"hardswish", "hard_swish"},
    {"hardsigmoid", "hard_sigmoid"},
    {"leaky_relu", "leaky_relu", {"X"}, {"Out"}, {{"negative_slope", "alpha"}}},
    {"prelu", "prelu", {"X", "Alpha"}},
    {"maxout", "maxout"},
    {"softmax", "softmax"},
    {"log_softmax", "log_softmax"},

    // Reductions
    {"sum", "reduce_sum", {"X", kReducedAxes}, {"Out"}, {kKeepDim, kOutType}},
    {"mean", "reduce_mean", {"X", kReducedAxes}, {"Out"}, {kKeepDim}},
    {"max", "reduce_max", {"X", kReducedAxes}, {"Out"}, {kKeepDim}},
    {"min", "reduce_min", {"X", kReducedAxes}, {"Out"}, {kKeepDim}},
    {"prod", "reduce_prod", {"X", kReducedAxes}, {"Out"}, {kKeepDim}},
    {"cumsum", "cumsum", {"X", Scalar("axis", "axis")}},
    {"mean_all", "mean"},
    {"argmax", "arg_max", {"X", kAxis}},
    {"argmin", "arg_min", {"X", kAxis}},
    {"topk", "top_k", {"X", Scalar("k", "K")}, {"Out", "Indices"}},

    // Shapes and parts
    {"reshape", "reshape2", {"X", List("shape", "Shape")}},
    {"expand", "expand_v2", {"X", List("shape", "Shape")}},
    {"expand_as", "expand_as_v2", {"X", "Y"}},
    {"tile", "tile", {"X", List("repeat_times", "RepeatTimes")}},
    {"tril", "tril_triu", {"X"}, {"Out"}, {}, {"lower", 1}},
    {"triu", "tril_triu", {"X"}, {"Out"}, {}, {"lower", 0}},
    {"squeeze", "squeeze2", {"X", kAxes}},
    {"unsqueeze", "unsqueeze2", {"X", kAxes}},
    {"flatten", "flatten_contiguous_range"},
    {"transpose", "transpose2", {"X"}, {"Out"}, {{"perm", "axis"}}},
    {"slice", "slice", {"Input", List("starts", "StartsTensor"), List("ends", "EndsTensor")}},
    {"concat", "concat", {"X", kAxis}},
    {"split", "split", {"X", List("sections", "SectionsTensor"), kAxis}},
    {"split_with_num", "split", {"X", kAxis}},
    {"stack", "stack", {"X"}, {"Y"}},
    {"unstack", "unstack", {"X"}, {"Y"}},
    {"unbind", "unbind"},
    {"gather", "gather", {"X", "Index", Scalar("axis", "Axis")}},
    {"pad", "pad", {"X", Scalar("pad_value", "PadValue")}},
    {"pad3d", "pad3d", {"X", List("paddings", "Paddings")}, {"Out"}, {{"pad_value", "value"}}},

    // Dense layers and losses
    {"matmul", "matmul_v2", {"X", "Y"}, {"Out"},
     {{"transpose_x", "trans_x"}, {"transpose_y", "trans_y"}}},
    {"inverse", "inverse", {"Input"}, {"Output"}},
    {"embedding", "lookup_table_v2", {"Ids", "W"}, {"Out"}, {{"sparse", "is_sparse"}}},
    {"dropout", "dropout", {"X", "Seed", Scalar("dropout_prob", "Probability")}, {"Out"},
     {{"mode", "dropout_implementation"}}},
    {"layer_norm", "layer_norm", {"X", "Scale", "Bias"}, {"Y"}},
    {"batch_norm", "batch_norm", {"X", "Mean", "Variance", "Scale", "Bias"}, {"Y"}, {kLayout}},
    {"cross_entropy_with_softmax", "softmax_with_cross_entropy", {"Logits", "Label"},
     {"Softmax", "Loss"}},
    {"warpctc", "warpctc", {"Logits", "Label", "LogitsLength", "LabelLength"}, {"Loss"}},

    // Images
    {"conv2d", "conv2d", {"Input", "Filter"}, {"Output"}},
    {"conv3d", "conv3d", {"Input", "Filter"}, {"Output"}},
    {"depthwise_conv2d", "depthwise_conv2d", {"Input", "Filter"}, {"Output"}},
    {"conv2d_transpose", "conv2d_transpose", {"Input", "Filter", kOutputSize}, {"Output"}},
    {"conv3d_transpose", "conv3d_transpose", {"Input", "Filter"}, {"Output"}},
    {"depthwise_conv2d_transpose", "depthwise_conv2d_transpose", {"Input", "Filter", kOutputSize},
     {"Output"}},
    {"unfold", "unfold", {"X"}, {"Y"}},
    {"pool2d", "pool2d", {"X", List("ksize", "ksize")}},
    {"pool3d", "pool3d", {"X"}, {"Out"}, {kKernel}},
    {"max_pool2d_with_index", "max_pool2d_with_index", {"X"}, {"Out", "Mask"}, {kKernel}},
    {"max_pool3d_with_index", "max_pool3d_with_index", {"X"}, {"Out", "Mask"}, {kKernel}},
    {"unpool", "unpool", {"X", "Indices", List("output_size", "output_size")}, {"Out"},
     {{"padding", "paddings"}}},
    {"nearest_interp", "nearest_interp_v2", {"X", "OutSize", "SizeTensor", "Scale"}, {"Out"},
     {kLayout}},
    {"bilinear_interp", "bilinear_interp_v2", {"X", "OutSize", "SizeTensor", "Scale"}, {"Out"},
     {kLayout}},

    // Sequences
    {"rnn", "rnn", {"Input", "PreState", "WeightList", "SequenceLength", kUnread},
     {"Out", "DropoutState", "State"}},
    {"segment_pool", "segment_pool", {"X", "SegmentIds"}},
    {"gather_tree", "gather_tree", {"Ids", "Parents"}},
    {"viterbi_decode", "viterbi_decode", {"Input", "Transition", "Length"}, {"Scores", "Path"}},
};
// clang-format on

const PirOperator* Named(std::string_view name) {
  for (const PirOperator& row : kOperators) {
    if (row.name == name) return &row;
  }
  return nullptr;
}

}  // namespace

size_t PirOperator::operand_count() const {
  return std::count_if(std::begin(operands), std::end(operands),
                       [](const PirOperand& operand) { return operand.role != PirOperand::kNone; });
}

std::span<const PirOperator> PirOperators() { return kOperators; }

const PirOperator* FindPirOperator(std::string_view name, size_t operands) {
  const PirOperator* row = Named(name);
  if (row != nullptr || !name.ends_with('_')) return row;
  row = Named(name.substr(0, name.size() - 1));
  return row != nullptr && row->operand_count() == operands ? row : nullptr;
}

}  // namespace scull::io
