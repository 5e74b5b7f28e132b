// self_attention, which only a pass makes: Out = beta softmax(alpha Q K^T + Mask) V for each head.
//
//   QKV   [B, L, 3, heads, d]; or [B, L, 3 heads, d], whose LoD Out then keeps; or with the
//         attribute `interleaved`, [B, L, heads, 3 d]
//   Mask  broadcasts with the scores [B, heads, L, L]; optional
//   Out   [B, L, heads, d]
//
// As in softmax, a query whose keys are all masked by -infinity gives NaN.
#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/operators/broadcast_input.h"
#include "paddle/fluid/operators/math/bert_encoder_functor.h"
#include "paddle/fluid/operators/math/elementwise.h"
#include "paddle/fluid/operators/math/reduce.h"
#include "paddle/fluid/operators/math/strided_copy.h"
#include "paddle/fluid/operators/shape_rules.h"

namespace scull::operators {
namespace {

constexpr int kScoresRank = 4;

// The mask as the functor takes it. The functor gives zeros for a row of -infinity, so such a row
// is made NaN, by adding to each row its maximum less its maximum.
template <typename Context>
Tensor BiasOf(const Context& context, const Tensor& mask, int64_t keys, Scratch& scratch) {
  Shape shape = WithRank(mask.shape(), kScoresRank);
  const Tensor aligned = mask.Reshape(shape);
  if (shape.back() == 1) shape[shape.rank() - 1] = keys;
  Tensor rows = Fitted(context, aligned, shape, scratch);
  if (rows.numel() == 0) return rows;

  Tensor peaks(scratch.allocator());
  Tensor bias(scratch.allocator());
  math::ReduceFunctor<Context>({.axes = {-1}, .keep_dims = true, .kind = math::ReduceKind::kMax})(
      context, rows, &peaks);
  math::BinaryFunctor<Context>{math::BinaryOp::kSubtract}(context, peaks, peaks, &peaks);
  math::AddFunctor<Context>()(context, rows, peaks, &bias);
  return bias;
}

Tensor InThreeParts(const Tensor& qkv) {
  if (qkv.rank() == 4 && qkv.dim(2) % 3 == 0) {
    return qkv.Reshape({qkv.dim(0), qkv.dim(1), 3, qkv.dim(2) / 3, qkv.dim(3)});
  }
  SCULL_ENFORCE(qkv.rank() == 5 && qkv.dim(2) >= 3,
                "the projections must be [batch, length, 3, heads, head size], got {}", qkv);
  return qkv;
}

template <typename Context>
Tensor Deinterleaved(const Context& context, const Tensor& qkv, Scratch& scratch) {
  SCULL_ENFORCE(qkv.rank() == 4 && qkv.columns() % 3 == 0,
                "the projections must be [batch, length, heads, 3 x head size], got {}", qkv);
  auto view = math::StridedView::Of(qkv.shape().Slice(0, 3).Append({3, qkv.columns() / 3}));
  std::swap(view.shape[2], view.shape[3]);
  std::swap(view.strides[2], view.strides[3]);
  Tensor parts(scratch.allocator());
  math::StridedCopyFunctor<Context>{view}(context, qkv, &parts);
  return parts.WithLod(qkv.lod());
}

template <typename Context>
class SelfAttentionOp {
 public:
  SelfAttentionOp(const Context& /*context*/, OpBuilder& op)
      : alpha_(op.attributes().Get("alpha", 1.0)),
        beta_(op.attributes().Get("beta", 1.0)),
        interleaved_(op.attributes().Get("interleaved", false)),
        qkv_(op.In("QKV")),
        mask_(op.OptionalIn("Mask")),
        out_(op.Out("Out")) {}

  void Run(const Context& context, const Frame& frame) const {
    Scratch scratch(context);
    const Tensor parts =
        interleaved_ ? Deinterleaved(context, frame[qkv_], scratch) : InThreeParts(frame[qkv_]);
    const int64_t length = parts.dim(1);
    const int64_t size = parts.dim(4);
    const Tensor* const mask = frame[mask_];
    const Tensor bias = mask != nullptr ? BiasOf(context, *mask, length, scratch) : Tensor();
    const int64_t batch = mask != nullptr && parts.dim(0) == 1 ? bias.dim(0) : parts.dim(0);
    const int64_t heads = mask != nullptr && parts.dim(3) == 1 ? bias.dim(1) : parts.dim(3);
    const Tensor qkv = Fitted(context, parts, {batch, length, 3, heads, size}, scratch);

    Tensor* const out = frame[out_];
    out->Resize(context, qkv.dtype(), {batch, length, heads, size});
    if (frame[qkv_].rank() == 4 && batch == parts.dim(0)) out->set_lod(parts.lod());
    if (out->numel() == 0) return;
    Tensor rows = out->Reshape({batch, length, heads * size});
    math::MultiHeadAttentionFunctor<Context>({.heads = heads, .alpha = alpha_})(
        context, qkv.Reshape({batch, length, 3 * heads * size}), mask != nullptr ? &bias : nullptr,
        &rows);
    if (beta_ != 1) math::ScaleFunctor<Context>({.scale = beta_})(context, rows, &rows);
  }

 private:
  double alpha_;
  double beta_;
  bool interleaved_;
  Input qkv_;
  OptionalInput mask_;
  Output out_;
};

}  // namespace

void RegisterSelfAttentionOp(Registry& registry) {
  registry.Add<SelfAttentionOp>("self_attention");
}

}  // namespace scull::operators
