#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/math/embedding.h"

namespace scull::operators {
namespace {

// lookup_table_v2 appends the table's width to the shape of Ids. In lookup_table, Ids ends in an
// axis of size 1, and the width takes its place.
template <typename Context>
class LookupTableOp {
 public:
  LookupTableOp(const Context& /*context*/, OpBuilder& op)
      : table_(op.In("W")),
        ids_(op.In("Ids")),
        out_(op.Out("Out")),
        ids_end_in_one_(op.type() == "lookup_table"),
        embedding_({.padding_idx = op.attributes().Get<int64_t>("padding_idx", -1)}) {}

  void Run(const Context& context, const Frame& frame) const {
    const Tensor& ids = frame[ids_];
    if (!ids_end_in_one_) return embedding_(context, frame[table_], ids, frame[out_]);
    SCULL_ENFORCE(ids.rank() > 0 && ids.columns() == 1,
                  "the last dimension of Ids must be 1, got {}", ids);
    embedding_(context, frame[table_], ids.Reshape(ids.shape().Slice(0, ids.rank() - 1)),
               frame[out_]);
  }

 private:
  Input table_;
  Input ids_;
  Output out_;
  bool ids_end_in_one_;
  math::EmbeddingFunctor<Context> embedding_;
};

}  // namespace

void RegisterLookupTableOp(Registry& registry) {
  registry.Add<LookupTableOp>("lookup_table");
  registry.Add<LookupTableOp>("lookup_table_v2");
}

}  // namespace scull::operators
