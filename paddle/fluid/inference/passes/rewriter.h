// Internal: what a pass is written against.
#pragma once

#include <optional>
#include <vector>

#include "paddle/fluid/framework/graph.h"
#include "paddle/fluid/framework/registry.h"

namespace scull::passes {

// Whether a pass may rely on the parameters' elements, or they are about to be trained.
enum class Parameters { kFixed, kTrained };

// A graph, while a pass visits its nodes in order. A pass fuses a pattern by changing its last node
// into the fused one. That leaves the others unused, and they are then removed.
//
// "This block" is that of the node which is being visited, and at first the main one.
class Rewriter {
 public:
  Rewriter(Graph& graph, const Registry& registry, Parameters parameters = Parameters::kFixed);

  // A block comes before its bodies, so that they see the parameters that it has gained.
  void Visit(FunctionRef<void(Node&)> visit);
  // Applies the redirections, and removes the nodes that no result depends on any more.
  void Finish();

  Graph& graph() const { return graph_; }
  const Registry& registry() const { return registry_; }
  bool CanRun(std::string_view type) const { return registry_.Has(type); }
  // Whether a parameter may be replaced by one that is computed from its elements.
  bool CanBake() const { return parameters_ == Parameters::kFixed; }

  // Whether anything read `value` when the pass began.
  bool IsUsed(ValueId value) const { return uses_[value] > 0; }
  // Whether nothing read any other of the node's outputs then.
  bool IsOnlyResult(const Node& node, ValueId value) const;
  // Whether a node carried it into a body then.
  bool IsCarried(ValueId value) const { return carried_[value]; }

  // The node of this block that makes `value`. Otherwise null, also for kNoValue.
  Node* Producer(ValueId value) const { return value != kNoValue ? producers_[value] : nullptr; }
  // The node of this block and of that type which makes `value`, if the node that is being visited
  // is the only reader of all that it makes. Otherwise null, also for kNoValue.
  const Node* SoleProducer(ValueId value, std::string_view type) const;

  // A parameter's elements, also through a redirection. Null for any other value, and for kNoValue.
  const Tensor* Constant(ValueId value) const;
  // A quantised parameter's scales. Undefined for any other value, and for kNoValue.
  Tensor Scales(ValueId value) const;
  // The type that a parameter stands for, which is float32 if it is quantised.
  DataType TypeOf(ValueId parameter) const;
  ValueId AddConstant(std::string name, Tensor elements, Tensor scales = {});

  // Makes all that read `from` read `to` instead.
  void Redirect(ValueId from, ValueId to);

 private:
  void Enter(Block& block);
  void VisitBlock(Block& block, FunctionRef<void(Node&)> visit);

  Graph& graph_;
  const Registry& registry_;
  const Parameters parameters_;
  // By value.
  std::vector<int> uses_;
  std::vector<bool> carried_;
  std::vector<Node*> producers_;
  std::vector<ValueId> redirections_;
  std::vector<ValueId> produced_;  // those that have a producer
};

using NodePass = void (*)(Rewriter& rewriter, Node& node);
// Visits each node with it, and finishes.
void Apply(NodePass pass, Graph& graph, const Registry& registry,
           Parameters parameters = Parameters::kFixed);

// Removes the nodes that no result depends on, at any depth.
void RemoveUnused(Graph& graph);

// Whether a node has no inputs other than those slots.
bool HasOnlyInputs(const Node& node, std::initializer_list<std::string_view> slots);
// Whether a value is a parameter matrix that fc can pack.
bool IsFcWeight(const Rewriter& rewriter, ValueId value);
// Whether an elementwise node has just X and Y, which broadcast as in NumPy.
bool IsPlainBinary(const Node& node);
// Whether matmul or matmul_v2 has just X and Y, and none of oneDNN's extensions.
bool IsPlainMatmul(const Node& node);

// How a plain matmul or matmul_v2 takes Y, if it takes X as it is.
struct RightFactor {
  bool transposed;
  double alpha;
};
std::optional<RightFactor> RightFactorOf(const Node& node);

// The passes, in the order in which they run. Each is a file of its name. Those that take the whole
// graph add nodes.
void FoldQuantized(Graph& graph, const Registry& registry, Place device);
void FoldConstants(Rewriter& rewriter, Node& node);
void DropIdentities(Rewriter& rewriter, Node& node);
void FuseConvHeads(Graph& graph, const Registry& registry, Place device);
void ChannelsLast(Graph& graph, const Registry& registry, Place device);
void FuseConvEpilogue(Rewriter& rewriter, Node& node);
void FuseConvInput(Rewriter& rewriter, Node& node);
void FuseConvPool(Rewriter& rewriter, Node& node);
void FuseConvChain(Rewriter& rewriter, Node& node);
void FuseFc(Rewriter& rewriter, Node& node);
void FuseFcSoftmax(Rewriter& rewriter, Node& node);
void FuseAttention(Rewriter& rewriter, Node& node);
void FuseLookupLayerNorm(Rewriter& rewriter, Node& node);
void FuseSkipLayerNorm(Rewriter& rewriter, Node& node);
void FuseGruInput(Rewriter& rewriter, Node& node);
void FuseBidirectionalGru(Rewriter& rewriter, Node& node);
void FuseLookupPool(Rewriter& rewriter, Node& node);
void ShapesOnHost(Graph& graph, const Registry& registry, Place device);

}  // namespace scull::passes
