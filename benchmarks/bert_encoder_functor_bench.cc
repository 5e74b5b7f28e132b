#include "paddle/fluid/operators/math/bert_encoder_functor.h"

#include "benchmarks/harness/bench.h"

namespace scull::bench {
namespace {

// Shapes are sequences x length x heads x head size.
void MeasureAttention(State& state, const Shape& shape, const Tensor& qkv, const Tensor* bias,
                      int64_t pairs) {
  Tensor out;
  const math::MultiHeadAttentionFunctor<Context> attention({.heads = shape[2], .alpha = 0.125});
  Measure(state, {.flops = 4 * pairs * shape[2] * shape[3], .bytes = qkv.bytes() / 3 * 4},
          [&] { attention(context(), qkv, bias, &out); });
}

template <bool kBiased>
void Padded(State& state, const Shape& shape) {
  const Tensor qkv = RandomTensor({shape[0], shape[1], 3 * shape[2] * shape[3]});
  const Tensor bias = kBiased ? RandomTensor({shape[0], shape[2], shape[1], shape[1]}) : Tensor();
  MeasureAttention(state, shape, qkv, kBiased ? &bias : nullptr, qkv.rows() * shape[1]);
}

void Ragged(State& state, const Shape& shape) {
  const Tensor qkv = RandomRagged(shape[0], shape[1], 3 * shape[2] * shape[3]);
  const Offsets offsets = qkv.lod().back();
  int64_t pairs = 0;
  for (int64_t s = 0; s < shape[0]; ++s) {
    pairs += (offsets[s + 1] - offsets[s]) * (offsets[s + 1] - offsets[s]);
  }
  MeasureAttention(state, shape, qkv, nullptr, pairs);
}

// Sequences x length x width, with three look-ups for each token.
void Embed(State& state, const Shape& shape) {
  constexpr int64_t kVocabulary = 30000;
  const Tensor ids = RandomTensor(shape.Slice(0, 2), DataType::kInt64, 0, kVocabulary);
  const Tensor kinds = RandomTensor(ids.shape(), DataType::kInt64, 0, 2);
  const Tensor table = RandomTensor({kVocabulary, shape[2]});
  const Tensor scale = RandomTensor({shape[2]});
  const Tensor* const id_list[] = {&ids, &kinds, &kinds};
  const Tensor* const tables[] = {&table, &table, &table};
  Tensor out;
  const math::EmbEltwiseLayerNormFunctor<Context> embed;
  Measure(state, {.bytes = 2 * ids.numel() * scale.bytes()},
          [&] { embed(context(), id_list, tables, scale, scale, &out); });
}

const Benchmark kAttention(
    "attention", Padded<false>,
    {{64, 4, 12, 64}, {6, 40, 8, 15}, {8, 64, 12, 32}, {1, 128, 12, 64}, {1, 512, 12, 64}});
const Benchmark kBiased("attention_biased", Padded<true>, {{1, 128, 12, 64}});
const Benchmark kRagged("attention_ragged", Ragged, {{16, 48, 12, 64}});
const Benchmark kEmbed("embedding_layer_norm", Embed, {{8, 128, 768}});

}  // namespace
}  // namespace scull::bench
