#include "paddle/fluid/operators/math/bert_encoder_functor.h"

#include <algorithm>
#include <utility>

#include "paddle/fluid/operators/math/detail/bert_encoder_functor.h"
#include "paddle/fluid/operators/math/detail/contexts.h"
#include "paddle/fluid/operators/math/detail/embedding.h"
#include "paddle/fluid/operators/math/jit/attention_kernels.h"
#include "paddle/fluid/operators/math/jit/layer_norm_kernels.h"
#include "paddle/fluid/operators/math/jit/scaled_table_kernels.h"
#include "paddle/fluid/operators/math/jit/vec_kernels.h"
#include "paddle/fluid/platform/integer_math.h"

namespace scull::math {
namespace {

detail::AttentionSizes CheckAttention(ArgumentCheck& check, int64_t heads, const Tensor& qkv,
                                      const Tensor* bias) {
  SCULL_ENFORCE(heads > 0, "attention: there must be at least one head, got {}", heads);
  const bool ragged = qkv.rank() == 2 && !qkv.lod().empty();
  check.Input("qkv", qkv, {.strided = true})
      .FloatOrHalf()
      .Must(ragged || qkv.rank() == 3, "have rank 3, or rank 2 and sequence offsets (LoD)")
      .Must(qkv.columns() % 3 == 0 && qkv.columns() / 3 % heads == 0,
            "have rows of 3 x heads x head size elements");
  detail::AttentionSizes sizes{.heads = heads, .head_size = qkv.columns() / 3 / heads};
  const auto checked_bias =
      check.Input("bias", bias).Type(qkv.dtype()).Must(!ragged, "be absent with ragged input");
  if (ragged) {
    const Offsets offsets = qkv.lod().back();
    sizes.sequences = std::ssize(offsets) - 1;
    for (int64_t s = 0; s < sizes.sequences; ++s) {
      sizes.longest = std::max(sizes.longest, offsets[s + 1] - offsets[s]);
    }
    return sizes;
  }
  sizes.sequences = qkv.dim(0);
  sizes.longest = qkv.dim(1);
  if (bias == nullptr) return sizes;
  checked_bias.Rank(4);
  const auto size = [&](int axis, int64_t full) { return bias->dim(axis) == 1 ? 1 : full; };
  const auto stride = [&](int axis) {
    return size(axis, 0) == 1 ? 0 : bias->shape().Product(axis + 1, 4);
  };
  checked_bias.Dims(
      {size(0, sizes.sequences), size(1, heads), size(2, sizes.longest), sizes.longest});
  sizes.bias_per_sequence = stride(0);
  sizes.bias_per_head = stride(1);
  sizes.bias_per_query = stride(2);
  return sizes;
}

// out = the floats that `row` stands for, plus `sum` unless that is null.
void AddScaledRow(const CpuContext& context, const float* sum, detail::ScaledRow row, int64_t width,
                  float* out) {
  const auto expand = jit::Get<jit::ScaledTableKernels>(context).expand;
  if (sum == nullptr) return expand(&row, 0, {out, 1, width});
  const auto add = jit::Get<jit::VecKernels<float>>(context).add;
  constexpr int64_t kStrip = 1024;
  alignas(64) float strip[kStrip];
  for (int64_t column = 0; column < width; column += kStrip) {
    const int64_t count = std::min(kStrip, width - column);
    expand(&row, column, {strip, 1, count});
    add(sum + column, strip, out + column, count);
  }
}

}  // namespace

template <typename Context>
void EmbEltwiseLayerNormFunctor<Context>::operator()(const Context& context,
                                                     std::span<const Tensor* const> ids,
                                                     std::span<const Tensor* const> tables,
                                                     const Tensor& scale, const Tensor& bias,
                                                     Tensor* out,
                                                     std::span<const Tensor> table_scales) const {
  SCULL_ENFORCE(table_scales.empty() || table_scales.size() == tables.size(),
                "embedding_layer_norm: there must be scales for each table or none, got {} for {}",
                table_scales.size(), tables.size());
  SCULL_ENFORCE(!ids.empty() && ids.size() == tables.size(),
                "embedding_layer_norm: there must be one table for each ids, got {} and {}",
                tables.size(), ids.size());
  SCULL_ENFORCE(std::ranges::count(ids, nullptr) + std::ranges::count(tables, nullptr) == 0,
                "embedding_layer_norm: there must be no null pointer among the ids and tables");
  SCULL_ENFORCE(epsilon_ >= 0, "embedding_layer_norm: epsilon must not be negative, got {}",
                epsilon_);
  ArgumentCheck check(context, "embedding_layer_norm");
  check.Input("scale", scale).FloatOrHalf();
  const int64_t width = scale.numel();
  check.Input("bias", bias).Type(scale.dtype()).Numel(width);
  const Tensor& first = *ids[0];
  const int rank = first.lod().empty() ? 2 : 1;
  const bool has_unit = first.rank() == 3 || first.rank() == rank + 1;
  Scratch scratch(context);
  const auto lookups = scratch.TakeHost<detail::Lookup>(std::ssize(ids));
  for (size_t k = 0; k < ids.size(); ++k) {
    check.Input("ids", ids[k])
        .Type(DataType::kInt64)
        .Dims(first.shape())
        .Must(has_unit ? first.columns() == 1 : first.rank() == rank,
              "be [B, L] or [B, L, 1], or with a LoD [T] or [T, 1]");
    const Tensor* const scales =
        !table_scales.empty() && table_scales[k].defined() ? &table_scales[k] : nullptr;
    check.Input("table", tables[k])
        .Type(scales != nullptr ? DataType::kInt8 : scale.dtype())
        .Dims({-1, width})
        .Must(scales == nullptr || scale.dtype() == DataType::kFloat32,
              "go with float32 if it is int8");
    check.Input("table_scales", scales).Type(DataType::kFloat32).Dims({tables[k]->dim(0)});
    lookups[k] = {ids[k]->data<int64_t>(), tables[k]->raw_data(), tables[k]->dim(0),
                  detail::DataOrNull<float>(scales)};
  }
  const Shape tokens = first.shape().Slice(0, first.rank() - (has_unit ? 1 : 0));
  check.Output("out", out, scale.dtype(), tokens.Append({width}), {.lod = first.lod()});
  if (out->numel() > 0) detail::EmbedAndNormalize(context, lookups, epsilon_, scale, bias, out);
}

template <typename Context>
void MultiHeadAttentionFunctor<Context>::operator()(const Context& context, const Tensor& qkv,
                                                    const Tensor* bias, Tensor* out) const {
  ArgumentCheck check(context, "attention");
  const detail::AttentionSizes sizes = CheckAttention(check, options_.heads, qkv, bias);
  const Lod& lod = qkv.lod();
  check.Output("out", out, qkv.dtype(),
               qkv.shape().Slice(0, qkv.rank() - 1).Append({qkv.columns() / 3}),
               {.strided = true, .lod = lod});
  if (out->numel() == 0) return;
  Scratch scratch(context);
  const int64_t* const offsets =
      qkv.rank() == 2 ? lod.OnDevice(lod.levels() - 1, context, scratch) : nullptr;
  detail::Attend(context, sizes, offsets, options_.alpha, qkv, bias, out);
}

SCULL_INSTANTIATE_FUNCTOR(EmbEltwiseLayerNormFunctor);
SCULL_INSTANTIATE_FUNCTOR(MultiHeadAttentionFunctor);

void detail::EmbedAndNormalize(const CpuContext& context, std::span<const Lookup> lookups,
                               double epsilon, const Tensor& scale, const Tensor& bias,
                               Tensor* out) {
  const int64_t width = out->columns();
  VisitFloat(out->dtype(), [&]<typename T>() {
    const auto normalize = jit::Get<jit::LayerNormKernels<T>>(context).forward;
    const auto add = jit::Get<jit::VecKernels<T>>(context).add;
    // Where the sum is once it has this term too: in `row`, or for the first perhaps in its table.
    const auto plus = [&](const T* sum, const Lookup& lookup, int64_t token, T* row) -> const T* {
      const int64_t id = lookup.ids[token];
      SCULL_ENFORCE(id >= 0 && id < lookup.rows, kBadIdMessage, id, token, lookup.rows);
      if constexpr (std::is_same_v<T, float>) {
        if (lookup.scales != nullptr) {
          AddScaledRow(context, sum, lookup.Scaled(id, width), width, row);
          return row;
        }
      }
      const T* const term = static_cast<const T*>(lookup.table) + id * width;
      if (sum == nullptr) return term;
      add(sum, term, row, width);
      return row;
    };
    const int64_t cost = (std::ssize(lookups) + 2) * width;
    context.ParallelFor(out->rows(), cost, [&](int64_t begin, int64_t end) {
      NormRows<T> sum{1, width, epsilon, nullptr, nullptr, scale.data<T>(), bias.data<T>()};
      for (int64_t token = begin; token < end; ++token) {
        T* const row = out->data<T>() + token * width;
        sum.x = nullptr;
        for (const Lookup& lookup : lookups) sum.x = plus(sum.x, lookup, token, row);
        normalize(sum, 0, 1, row, nullptr, nullptr);
      }
    });
  });
}

void detail::Attend(const CpuContext& context, const AttentionSizes& sizes, const int64_t* offsets,
                    double alpha, const Tensor& qkv, const Tensor* bias, Tensor* out) {
  const int64_t heads = sizes.sequences * sizes.heads;
  const int threads = context.ThreadsFor(out->numel() * (4 + sizes.longest / 4));
  // Heads are shared among threads only where there are too few to go round.
  const int64_t parts = threads > 1 ? CeilDiv(int64_t{4} * threads, heads) : 1;
  // A task is a run of heads, so that each can be fetched during the one before it.
  const int64_t run = threads > 1 ? std::max<int64_t>(heads / (16 * threads), 1) : heads;
  VisitFloat(qkv.dtype(), [&]<typename T>() {
    const auto& kernels = jit::Get<jit::AttentionKernels<T>>(context);
    const AttentionBatch<T> batch(sizes, offsets, qkv, bias, out);
    const int64_t room = kernels.workspace_size(sizes.longest, sizes.head_size);
    Scratch scratch(context);
    T* const workspaces = scratch.Take<T>(room * (threads > 1 ? context.threads() : 1));
    const auto task = [&](int64_t index, int thread) {
      const int64_t first = index / parts * run;
      const int64_t last = std::min(first + run, heads) - 1;
      Head<T> next = batch[first];
      for (int64_t i = first; i <= last; ++i) {
        const Head<T> head = std::exchange(next, batch[std::min(i + 1, last)]);
        kernels.attend(head, i < last ? &next : nullptr, static_cast<T>(alpha), index % parts,
                       parts, workspaces + thread * room);
      }
    };
    if (threads > 1) return context.RunTasks(CeilDiv(heads, run) * parts, task);
    task(0, 0);
  });
}

}  // namespace scull::math
