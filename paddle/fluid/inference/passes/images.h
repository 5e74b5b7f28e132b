// Internal: what the passes on channels-last images share.
//
// The shape of a value whose layout is kChannelsLast binds, unlike a declared one. It is [batch,
// height, width, channels], with the channels known; each negative number names one unknown size.
// conv_chain_op.cc describes the conv_chain node.
#pragma once

#include <optional>

#include "paddle/fluid/inference/passes/rewriter.h"
#include "paddle/fluid/operators/conv_chain_parts.h"
#include "paddle/fluid/operators/math/conv_chain.h"

namespace scull::passes {

using Ints = std::vector<int64_t>;

// Null unless the value is such an image.
const Shape* ImageShape(const Graph& graph, ValueId value);

// A float32 parameter as one number for each channel of an image, if that is what broadcasting it
// from `axis` means. The image's channels are at `channel_axis`.
std::optional<std::vector<float>> PerChannel(const Tensor* constant, int axis, int channel_axis,
                                             int64_t channels);
Tensor TensorOf(const std::vector<float>& values);

// [top, bottom, left, right], if the attribute is well formed.
Ints FourPaddings(const Attributes& attributes);
// Steps beyond the default `most`, which no real model has, would make a chain's rings mostly
// zeros.
bool Within(const Ints& values, size_t count, int64_t least, int64_t most = 256);

// The factors by which nearest-neighbour interpolation repeats each pixel, if that is what it does.
std::optional<Ints> RepeatsOf(const Node& node);
// Whether pool2d gives one pixel for each image.
bool IsGlobalPool(const Node& node);

using operators::PartKey;
// A conv_chain that only reads `input`.
Node ChainOf(ValueId input);
enum class ChainPart { kTerms, kLayers };
// A chain with this many of a part takes no more: each fusion copies it, so a longer one is slow to
// make. That is far more layers than any cache holds.
inline constexpr int kMostParts = 128;
int Count(const Node& chain, ChainPart part);
void Append(const Node& from, ChainPart part, Node& to);
// Whether its input is one channels-last tensor as it stands.
bool HasPlainInput(const Node& chain);

// Makes `node` into `fused`, which takes over its main output and adds its type to those named.
void Replace(Node& node, Node fused);

}  // namespace scull::passes
