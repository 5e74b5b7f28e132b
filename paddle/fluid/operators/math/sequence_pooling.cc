#include "paddle/fluid/operators/math/sequence_pooling.h"

#include <algorithm>
#include <array>
#include <limits>

#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/sequence_layout.h"
#include "paddle/fluid/operators/math/detail/sequence_pooling.h"
#include "paddle/fluid/operators/math/detail/shapes.h"

namespace scull::math {
namespace {

using detail::RaggedInput;
using detail::StepRules;

detail::Pooling PoolingOf(const DeviceContext& context, const SequencePoolOptions& options,
                          const Lod& lod, Scratch& scratch) {
  return {options.type, options.pad_value, detail::RowOffsetsOf(context, lod, scratch),
          detail::LongestSequence(lod.back())};
}

Lod OuterLevels(const DeviceContext& context, const Lod& lod) {
  if (lod.levels() == 1) return {};
  std::array<Offsets, Lod::kMaxLevels> levels;
  for (int level = 0; level < lod.levels(); ++level) levels[level] = lod[level];
  return Lod(std::span(levels).first(lod.levels() - 1), context.host_cache());
}

// For pooling steps of that type, shape and LoD.
void ShapeOutputs(const DeviceContext& context, ArgumentCheck& check, SequencePoolType type,
                  DataType dtype, const Shape& steps, const Lod& lod, Tensor* out, Tensor* index) {
  SCULL_ENFORCE(index == nullptr || IsExtreme(type),
                "sequence_pooling: only a maximum or a minimum has an index");
  SCULL_ENFORCE(index == nullptr || steps[0] <= std::numeric_limits<int32_t>::max(),
                "sequence_pooling: an int32 index cannot count {} rows", steps[0]);
  const Shape shape = detail::WithRows(steps, std::ssize(lod.back()) - 1);
  check.Output("out", out, dtype, shape, StepRules(shape.rank(), OuterLevels(context, lod)));
  check.OptionalOutput("index", index, DataType::kInt32, shape);
}

// `table` stands for rows of that type and width.
template <typename Context, typename Table>
void PoolRowsOf(const Context& context, ArgumentCheck& check, const LookupPoolOptions& options,
                const Table& table, DataType dtype, int64_t width, const Tensor& ids, Tensor* out,
                Tensor* index) {
  RaggedInput(check, "ids", ids, {}).Types({DataType::kInt32, DataType::kInt64});
  ShapeOutputs(context, check, options.pool.type, dtype, ids.shape().Append({width}), ids.lod(),
               out, index);
  if (out->numel() == 0 && ids.numel() == 0) return;
  Scratch scratch(context);
  detail::LookUpAndPool(context, PoolingOf(context, options.pool, ids.lod(), scratch),
                        options.padding_idx, table, ids, out, index);
}

}  // namespace

template <typename Context>
void SequencePoolFunctor<Context>::operator()(const Context& context, const Tensor& x, Tensor* out,
                                              Tensor* index) const {
  ArgumentCheck check(context, "sequence_pooling");
  RaggedInput(check, "x", x, StepRules(x.rank())).FloatOrHalf();
  ShapeOutputs(context, check, options_.type, x.dtype(), x.shape(), x.lod(), out, index);
  if (out->numel() == 0) return;
  Scratch scratch(context);
  detail::PoolSequences(context, PoolingOf(context, options_, x.lod(), scratch), x, out, index);
}

template <typename Context>
void SequencePoolGradFunctor<Context>::operator()(const Context& context, const Tensor& x,
                                                  const Tensor* index, const Tensor& dout,
                                                  Tensor* dx) const {
  ArgumentCheck check(context, "sequence_pooling_grad");
  SCULL_ENFORCE(
      (index != nullptr) == IsExtreme(options_.type),
      "sequence_pooling_grad: a maximum or a minimum needs an index, and nothing else does");
  RaggedInput(check, "x", x, StepRules(x.rank())).FloatOrHalf();
  const Shape pooled = detail::WithRows(x.shape(), std::ssize(x.lod().back()) - 1);
  check.Input("index", index).Type(DataType::kInt32).Dims(pooled);
  check.Input("dout", dout, StepRules(x.rank())).Type(x.dtype()).Dims(pooled);
  check.Output("dx", dx, x.dtype(), x.shape(), StepRules(x.rank(), x.lod()));
  if (dx->numel() == 0) return;
  Scratch scratch(context);
  detail::UnpoolSequences(context, PoolingOf(context, options_, x.lod(), scratch), {.index = index},
                          dout, dx);
}

template <typename Context>
void LookupPoolFunctor<Context>::operator()(const Context& context, const Tensor& table,
                                            const Tensor& ids, Tensor* out, Tensor* index) const {
  ArgumentCheck check(context, "lookup_pool");
  check.Input("table", table, {.strided = true}).FloatOrHalf().Rank(2);
  PoolRowsOf(context, check, options_, table, table.dtype(), table.dim(1), ids, out, index);
}

template <typename Context>
void LookupPoolFunctor<Context>::operator()(const Context& context, const Tensor& table,
                                            const Tensor& scales, const Tensor& ids, Tensor* out,
                                            Tensor* index) const {
  ArgumentCheck check(context, "lookup_pool");
  detail::CheckScaledTable(check, table, scales);
  PoolRowsOf(context, check, options_, detail::ScaledTable(table, scales), DataType::kFloat32,
             table.dim(1), ids, out, index);
}

SCULL_INSTANTIATE_FUNCTOR(SequencePoolFunctor);
SCULL_INSTANTIATE_FUNCTOR(SequencePoolGradFunctor);
SCULL_INSTANTIATE_FUNCTOR(LookupPoolFunctor);

}  // namespace scull::math
