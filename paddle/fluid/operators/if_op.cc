#include <array>

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/condition_input.h"

namespace scull::operators {
namespace {

// Out is what the first body yields if Condition is true, and otherwise what the second yields.
template <typename Context>
class IfOp {
 public:
  IfOp(const Context& /*context*/, OpBuilder& op)
      : condition_(op.In("Condition")),
        out_(op.Outs("Out")),
        branches_{op.Body(0, 2), op.Body(1, 2)} {
    for (const Routine& branch : branches_) {
      SCULL_ENFORCE(branch.arguments().empty() && branch.results().size() == out_.size(),
                    "each branch must take no arguments and yield the {} outputs", out_.size());
    }
  }

  void Run(const Context& context, const Frame& frame) const {
    const Routine& branch = branches_[IsTrue(context, "if", frame[condition_]) ? 0 : 1];
    branch.Run(context, frame);
    for (size_t i = 0; i < out_.size(); ++i) frame.Assign(out_[i].id, branch.results()[i]);
    branch.Finish(frame);
  }

 private:
  Input condition_;
  std::vector<Output> out_;
  std::array<Routine, 2> branches_;
};

}  // namespace

void RegisterIfOp(Registry& registry) { registry.Add<IfOp>("if"); }

}  // namespace scull::operators
