// Public: makes a model from operators, or changes a saved one. layers.h has the usual layers.
//
//   scull::GraphBuilder graph = scull::GraphBuilder::Load("encoder");
//   graph.Freeze("*");
//   const scull::Var scores = scull::layers::Fc(graph, graph.Find("pooled"), 3, {.name = "head"});
//   graph.SetOutputs({{"scores", scores}});
//   graph.Save("classifier");
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "paddle/fluid/framework/attributes.h"
#include "paddle/fluid/inference/initializer.h"
#include "paddle/fluid/inference/model.h"
#include "paddle/fluid/platform/function_ref.h"

namespace scull {

// A variable of the GraphBuilder that gave it, and of later copies of that builder. Cheap to copy.
class Var {
 public:
  const TensorInfo& info() const { return *info_; }
  const std::string& name() const { return info_->name; }
  DataType dtype() const { return info_->dtype; }
  // -1 is any size.
  const Shape& shape() const { return info_->shape; }
  int lod_levels() const { return info_->lod_levels; }

 private:
  friend class GraphBuilder;
  Var(int id, TensorInfo info)
      : id_(id), info_(std::make_shared<const TensorInfo>(std::move(info))) {}

  int id_;
  std::shared_ptr<const TensorInfo> info_;
};

struct NamedVar {
  std::string name;
  Var var;
};

// One result of an operator. A slot that holds several, as split's does, is listed that often.
struct OpResult {
  std::string slot = "Out";
  // Its type is found by running the operator on small, made-up inputs. Where those cannot suit it,
  // declare the types of all its results. An empty name is made up.
  std::optional<TensorInfo> declared;
};

// A call that throws scull::Error leaves the graph as it was. A copy is independent, and costs no
// memory for parameters. Const methods may be called from many threads at once.
class GraphBuilder {
 public:
  using OpInputs = std::map<std::string, std::vector<Var>>;
  using OpAttributes = std::map<std::string, Attribute>;

  // The same seed and the same calls give the same parameters.
  explicit GraphBuilder(uint64_t seed = 0);
  // `path` is what Model takes.
  static GraphBuilder Load(const std::string& path, uint64_t seed = 0);
  // Internal.
  explicit GraphBuilder(Graph graph, uint64_t seed = 0);
  GraphBuilder(const GraphBuilder& other);
  GraphBuilder& operator=(const GraphBuilder& other);
  GraphBuilder(GraphBuilder&&) noexcept;
  GraphBuilder& operator=(GraphBuilder&&) noexcept;
  ~GraphBuilder();

  // With `lod_levels`, the first dimension counts the rows of all sequences together.
  Var AddInput(const std::string& name, DataType dtype, const Shape& shape, int lod_levels = 0);

  // If a parameter of that name, type and shape exists, this shares it.
  Var AddParameter(const std::string& name, const Shape& shape, const Initializer& initializer,
                   DataType dtype = DataType::kFloat32);
  // Copies a tensor that is on the host. The name must be new.
  Var AddParameter(const std::string& name, const Tensor& value);

  // Any operator of docs/operators.md without a nested block, with Paddle's names for its slots and
  // attributes. List only the results that you need: Save adds the others that Paddle asks for.
  std::vector<Var> AddOp(const std::string& type, const OpInputs& inputs,
                         const OpAttributes& attributes, const std::vector<OpResult>& results);
  // For an operator whose result is Out.
  Var AddOp(const std::string& type, const OpInputs& inputs, const OpAttributes& attributes = {});

  // Inputs, parameters, and then results in the order in which they are computed.
  std::vector<Var> Variables() const;
  std::vector<Var> Inputs() const;
  std::vector<Var> Parameters() const;
  std::vector<NamedVar> Outputs() const;
  // The output of that name, or else the variable. Of one that a file overwrites, this is the last
  // value, unless the first is an input or a parameter.
  Var Find(const std::string& name) const;
  bool Has(const std::string& name) const;
  // "fc_0", or the first such name that no variable has or starts with before a dot.
  std::string UnusedName(const std::string& stem) const;

  // Makes a variable an input of the same name. What only served to compute it is left out.
  void CutAsInput(const Var& var);
  // Save, Compile and training leave out the operators, parameters and inputs that these do not
  // need. The builder keeps them, so a loss can be set for training and replaced for saving.
  void SetOutputs(const std::vector<NamedVar>& outputs);
  void AddOutput(const std::string& name, const Var& var);

  // Training leaves frozen parameters as they are. In a pattern * stands for any characters, and
  // one that matches no parameter is an error. Paddle's format does not record what is frozen.
  void Freeze(const std::string& pattern);
  void Unfreeze(const std::string& pattern);
  std::vector<std::string> Frozen() const;

  // Both copy, on the host. The new value has the old one's type and shape. Models that were
  // compiled before keep the old one.
  Tensor GetParameter(const std::string& name) const;
  void SetParameter(const std::string& name, const Tensor& value);

  // Writes model.pdmodel and model.pdiparams, in place of a model that the folder holds. A save
  // that fails or is killed leaves the previous one whole. Other files in the folder stay.
  void Save(const std::string& folder) const;
  Model Compile(const ModelOptions& options = {}) const;

  // Runs `add`, which only adds variables, and takes them all back if it throws.
  Var AllOrNothing(FunctionRef<Var()> add);

  // Internal: what the outputs need, unfused. It shares the parameters' memory: do not write to it.
  Graph PrunedGraph() const;

 private:
  struct State;

  int IdOf(const Var& var) const;
  int ParameterId(const std::string& name) const;
  Var Append(const TensorInfo& info, Tensor constant = {});
  void Index(int id);
  void CheckOutputName(const std::string& name, const Var& var, bool taken) const;
  void SetFrozen(const std::string& pattern, bool frozen);

  std::unique_ptr<State> state_;
};

}  // namespace scull
