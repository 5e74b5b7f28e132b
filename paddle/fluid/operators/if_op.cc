// A choice between two bodies is two nodes with one Condition, each with one of the bodies:
//
//   else   if Condition is false, Out is what its body yields; otherwise it stays blank
//   if     if Condition is true, Out is what its body yields; otherwise Else, the Out of `else`
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/condition_input.h"

namespace scull::operators {
namespace {

template <typename Context>
class BranchOp {
 public:
  BranchOp(const Context& /*context*/, OpBuilder& op)
      : runs_if_(op.type() == "if"),
        condition_(op.In("Condition")),
        otherwise_(op.AnyIns("Else")),
        out_(op.AnyOuts("Out")),
        body_(op.Body()) {
    SCULL_ENFORCE(body_.arguments().empty() && body_.results().size() == out_.size() &&
                      otherwise_.size() == (runs_if_ ? out_.size() : 0),
                  "each branch must take no arguments and yield the {} outputs", out_.size());
  }

  void Run(const Context& context, const Frame& frame) const {
    if (IsTrue(context, "if", frame[condition_]) != runs_if_) {
      for (size_t i = 0; i < otherwise_.size(); ++i) frame.Assign(out_[i].id, otherwise_[i].id);
      return;
    }
    body_.Run(context, frame);
    for (size_t i = 0; i < out_.size(); ++i) frame.Assign(out_[i].id, body_.results()[i]);
    body_.Finish(frame);
  }

 private:
  bool runs_if_;
  Input condition_;
  std::vector<AnyInput> otherwise_;
  std::vector<AnyOutput> out_;
  Routine body_;
};

}  // namespace

void RegisterIfOp(Registry& registry) {
  registry.Add<BranchOp>("if");
  registry.Add<BranchOp>("else");
}

}  // namespace scull::operators
