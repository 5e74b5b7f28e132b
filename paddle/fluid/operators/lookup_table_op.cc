#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/ids_input.h"
#include "paddle/fluid/operators/math/embedding.h"
#include "paddle/fluid/operators/math/selected_rows_functor.h"
#include "paddle/fluid/operators/quantized_slots.h"

namespace scull::operators {
namespace {

// lookup_table_v2 appends the table's width to the shape of Ids. In lookup_table, Ids ends in an
// axis of size 1, and the width takes its place.
class LookUp {
 public:
  explicit LookUp(OpBuilder& op)
      : table_(op.In("W")),
        ids_(op.In("Ids")),
        ids_end_in_one_(!op.type().starts_with("lookup_table_v2")),
        options_{.padding_idx = op.attributes().Get<int64_t>("padding_idx", -1)} {}

  const math::EmbeddingOptions& options() const { return options_; }
  const Tensor& table(const Frame& frame) const { return frame[table_]; }
  Tensor ids(const Frame& frame) const { return PlainIds(frame[ids_], ids_end_in_one_); }

 private:
  Input table_;
  Input ids_;
  bool ids_end_in_one_;
  math::EmbeddingOptions options_;
};

template <typename Context>
class LookupTableOp {
 public:
  LookupTableOp(const Context& context, OpBuilder& op)
      : look_up_(op), scales_(TableScalesOf(context, op, "W")), out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    const math::EmbeddingFunctor<Context> embed(look_up_.options());
    const Tensor& table = look_up_.table(frame);
    if (scales_.defined()) return embed(context, table, scales_, look_up_.ids(frame), frame[out_]);
    embed(context, table, look_up_.ids(frame), frame[out_]);
  }

 private:
  LookUp look_up_;
  Tensor scales_;
  Output out_;
};

template <typename Context>
class LookupTableGradOp {
 public:
  LookupTableGradOp(const Context& /*context*/, OpBuilder& op)
      : look_up_(op), dout_(op.In("Out@GRAD")), dtable_(op.Out("W@GRAD", KindOfGradient(op))) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& table = look_up_.table(frame);
    const Tensor ids = look_up_.ids(frame);
    if (dtable_.kind == ValueKind::kSelectedRows) {
      math::SparseEmbeddingGradFunctor<Context>{look_up_.options()}(
          context, table, ids, frame[dout_], frame.Get<SelectedRows>(dtable_));
    } else {
      math::EmbeddingGradFunctor<Context>{look_up_.options()}(context, table, ids, frame[dout_],
                                                              frame.Get<Tensor>(dtable_));
    }
  }

 private:
  static ValueKind KindOfGradient(const OpBuilder& op) {
    return op.attributes().Get("is_sparse", false) ? ValueKind::kSelectedRows : ValueKind::kTensor;
  }

  LookUp look_up_;
  Input dout_;
  AnyOutput dtable_;
};

}  // namespace

void RegisterLookupTableOp(Registry& registry) {
  for (const char* type : {"lookup_table", "lookup_table_v2"}) {
    registry.Add<LookupTableOp>(type);
    registry.AddGradient<LookupTableGradOp>(type, {.of = {"W"}, .sparse = {"W"}});
  }
}

}  // namespace scull::operators
