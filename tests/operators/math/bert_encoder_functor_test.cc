#include "paddle/fluid/operators/math/bert_encoder_functor.h"

#include <algorithm>
#include <cmath>

#include "tests/harness/device.h"

namespace scull::test {
namespace {

using Attention = math::MultiHeadAttentionFunctor<Context>;
using Embed = math::EmbEltwiseLayerNormFunctor<Context>;

void NormalizeRows(Array& z, const Array& scale, const Array& bias) {
  const int64_t width = scale.size();
  for (int64_t r = 0; r < z.size() / width; ++r) {
    double mean = 0;
    double variance = 0;
    for (int64_t c = 0; c < width; ++c) mean += z(r, c) / width;
    for (int64_t c = 0; c < width; ++c) variance += std::pow(z(r, c) - mean, 2) / width;
    for (int64_t c = 0; c < width; ++c) {
      z(r, c) = (z(r, c) - mean) / std::sqrt(variance + 1e-5) * scale[c] + bias[c];
    }
  }
}

Array AttentionReference(const math::AttentionOptions& options, const Array& qkv,
                         const Array* bias) {
  const int64_t width = qkv.shape.back() / 3;
  const int64_t d = width / options.heads;
  const int rank = qkv.shape.rank();
  Array out(qkv.dtype, qkv.shape.Slice(0, rank - 1).Append({width}), qkv.lod);
  const Lod lod = rank == 2 ? qkv.lod : LodOfLengths(std::vector(qkv.shape[0], qkv.shape[1]));
  const Offsets offsets = lod.back();
  const auto attend = [&](int64_t s, int64_t h, int64_t i) {
    const int64_t top = offsets[s];
    std::vector<double> scores(offsets[s + 1] - top);
    double max = -1e300;
    for (int64_t j = 0; j < std::ssize(scores); ++j) {
      for (int64_t c = h * d; c < (h + 1) * d; ++c) {
        scores[j] += options.alpha * qkv(top + i, c) * qkv(top + j, width + c);
      }
      if (bias != nullptr) {
        const Shape& dims = bias->shape;
        scores[j] += (*bias)((s % dims[0] * dims[1] + h % dims[1]) * dims[2] + i % dims[2], j);
      }
      max = std::max(max, scores[j]);
    }
    double sum = 0;
    for (double& score : scores) sum += score = std::exp(score - max);
    for (int64_t j = 0; j < std::ssize(scores) && sum != 0; ++j) {
      for (int64_t c = h * d; c < (h + 1) * d; ++c) {
        out(top + i, c) += scores[j] / sum * qkv(top + j, 2 * width + c);
      }
    }
  };
  for (int64_t s = 0; s + 1 < std::ssize(offsets); ++s) {
    for (int64_t h = 0; h < options.heads; ++h) {
      for (int64_t i = 0; i < offsets[s + 1] - offsets[s]; ++i) attend(s, h, i);
    }
  }
  return out;
}

void ExpectAttention(int64_t heads, const Array& qkv, const Array* bias = nullptr, int gap = 0) {
  const math::AttentionOptions options{.heads = heads, .alpha = 0.25};
  const Array want = AttentionReference(options, qkv, bias);
  OnEveryDevice([&](Device& device) {
    const Tensor added = bias != nullptr ? device.Input(*bias) : Tensor();
    Tensor out = device.Output(want, gap);
    const Attention attention(options);
    attention(device.context(), device.Input(qkv, gap), bias != nullptr ? &added : nullptr, &out);
    device.Expect(out, want, {.absolute = 4});
  });
}

TEST(BertAttention, PaddedInputMatchesReference) {
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    const Array bias = random.Values(dtype, {2, 2, 5, 5});
    ExpectAttention(2, random.Values(dtype, {2, 5, 90}), &bias);
  }
  const Array mask = random.Values(DataType::kFloat32, {2, 1, 1, 18});
  ExpectAttention(2, random.Values(DataType::kFloat32, {2, 18, 18}), &mask, /*gap=*/3);
  ExpectAttention(1, random.Values(DataType::kFloat32, {1, 67, 210}));
  for (const Shape& empty : {Shape{0, 4, 6}, Shape{2, 0, 6}, Shape{2, 4, 0}}) {
    ExpectAttention(2, {DataType::kFloat32, empty});
  }
}

TEST(BertAttention, RaggedInputMatchesReference) {
  for (const DataType dtype : kFloatTypes) {
    ExpectAttention(1, Random().Ragged(dtype, {0, 1, 66, 0, 4, 0}, 24));
  }
}

TEST(BertAttention, MasksKeysAndKeepsNanToItsQuery) {
  Random random;
  for (const int64_t length : {6, 70}) {
    Array bias = random.Values(DataType::kFloat32, {1, 1, length, length});
    for (int64_t j = 0; j < length; ++j) {
      bias(0, j) = -INFINITY;
      if (j < length - 4) bias(1, j) = -INFINITY;
      if (j > 2) bias(2, j) = -INFINITY;
    }
    bias(3, length - 2) = 1e30F;
    bias(4, 5) = NAN;
    ExpectAttention(1, random.Values(DataType::kFloat32, {1, length, 12}), &bias);
  }
}

TEST(BertAttention, GivesASequenceTheSameBitsAlone) {
  const Array qkv = Random().Ragged(DataType::kFloat32, {3, 21}, 15);
  OnEveryDevice([&](Device& device) {
    const Tensor in = device.Input(qkv);
    Tensor batch, alone;
    Attention()(device.context(), in, nullptr, &batch);
    Attention()(device.context(), in.Slice(3, 21).Reshape({1, 21, 15}), nullptr, &alone);
    EXPECT_EQ(device.Read(alone).values, device.Read(batch.Slice(3, 21)).values);
  });
}

TEST(BertAttention, RejectsBadArguments) {
  OnEveryDevice([&](Device& device) {
    const Context& context = device.context();
    const Tensor qkv = device.Input({DataType::kFloat32, {1, 2, 6}});
    const Tensor rows = qkv.Reshape({2, 6});
    const Tensor bias = device.Input({DataType::kFloat32, {1, 1, 2, 3}});
    Tensor out;
    device.ExpectError({"one head"}, [&] { Attention({.heads = 0})(context, qkv, {}, &out); });
    device.ExpectError({"3 x heads"}, [&] { Attention({.heads = 4})(context, qkv, {}, &out); });
    device.ExpectError({"LoD"}, [&] { Attention()(context, rows, {}, &out); });
    device.ExpectError({"bias must"}, [&] { Attention()(context, qkv, &bias, &out); });
    device.ExpectError({"ragged"}, [&] {
      Attention()(context, rows.WithLod({{0, 2}}), &bias, &out);
    });
  });
}

TEST(BertLayerNorm, EmbeddingsMatchReference) {
  constexpr int64_t kWidth = 37;
  Random random;
  for (const DataType dtype : kFloatAndHalfTypes) {
    const Array scale = random.Values(dtype, {kWidth});
    const Array bias = random.Values(dtype, {kWidth});
    const Array table = random.Values(dtype, {9, kWidth});
    const Array ids[] = {random.Values(DataType::kInt64, {2, 3, 1}, 0, 9),
                         random.Values(DataType::kInt64, {2, 3, 1}, 0, 9),
                         random.Values(DataType::kInt64, {2, 3, 1}, 0, 2)};
    for (const size_t count : {1, 3}) {
      Array want(dtype, {2, 3, kWidth});
      for (size_t k = 0; k < count; ++k) {
        for (int64_t i = 0; i < want.size(); ++i) {
          want[i] += table(static_cast<int64_t>(ids[k][i / kWidth]), i % kWidth);
        }
      }
      NormalizeRows(want, scale, bias);
      OnEveryDevice([&](Device& device) {
        const Tensor in[] = {device.Input(ids[0]), device.Input(ids[1]), device.Input(ids[2])};
        const Tensor whole = device.Input(table);
        const Tensor top = whole.Slice(0, 2);
        const Tensor* const id_list[] = {in, in + 1, in + 2};
        const Tensor* const tables[] = {&whole, &whole, &top};
        Tensor out = device.Output(want);
        Embed()(device.context(), {id_list, count}, {tables, count}, device.Input(scale),
                device.Input(bias), &out);
        device.Expect(out, want, {.relative = 4, .absolute = 4});
      });
    }
  }
}

TEST(BertLayerNorm, RaggedIdsKeepTheirLodAndAreChecked) {
  OnEveryDevice([&](Device& device) {
    const Tensor ids = device.Input({DataType::kInt64, {2, 1}, {0, 3}, {{0, 2}}});
    const Tensor table = device.Input({DataType::kFloat32, {4, 1}});
    const Tensor one = device.Input({DataType::kFloat32, {1}, std::vector{1.0}});
    const auto embed = [&](const Tensor& from) {
      Tensor out;
      Embed()(device.context(), std::array{&ids}, std::array{&from}, one, one, &out);
      return out;
    };
    device.Expect(embed(table), {DataType::kFloat32, {2, 1}, {1, 1}, {{0, 2}}});
    device.ExpectError({"id 3 at position 1", "3 rows"}, [&] { embed(table.Slice(0, 3)); });
    device.ExpectError({"null pointer"}, [&] {
      Tensor out;
      Embed()(device.context(), std::array{&ids}, std::array<const Tensor*, 1>{}, one, one, &out);
    });
  });
}

TEST(BertLayerNorm, SkipMatchesReference) {
  Random random;
  const Array x = random.Values(DataType::kFloat32, {2, 3, 21});
  const Array y = random.Values(DataType::kFloat32, x.shape);
  const Array scale = random.Values(DataType::kFloat32, {21});
  const Array bias = random.Values(DataType::kFloat32, {21});
  Array want = x;
  for (int64_t i = 0; i < want.size(); ++i) want[i] += y[i];
  NormalizeRows(want, scale, bias);
  OnEveryDevice([&](Device& device) {
    Tensor out = device.Input(y);
    math::SkipLayerNormFunctor<Context>()(device.context(), device.Input(x), out,
                                          device.Input(scale), device.Input(bias), &out);
    device.Expect(out, want, {.relative = 4, .absolute = 4});
  });
}

}  // namespace
}  // namespace scull::test
