#include "paddle/fluid/operators/math/detail/attention_gpu.h"
#include "paddle/fluid/operators/math/detail/embedding.h"
#include "paddle/fluid/operators/math/detail/gpu_numbers.h"
#include "paddle/fluid/operators/math/detail/layer_norm_gpu.h"
#include "paddle/fluid/operators/math/detail/scaled_table_gpu.h"

namespace scull::math::detail {
namespace {

struct Lookups {
  const Lookup* terms;
  int64_t count;
  int64_t tokens;
  int64_t width;
  gpu::FaultSink faults;
};

// The sum of one token's embeddings.
template <typename T>
struct EmbeddedRow {
  __device__ __forceinline__ WidePack<T> Load(int64_t column) const {
    WidePack<T> sum = {};
    for (int64_t k = 0; k < lookups.count; ++k) {
      const Lookup term = lookups.terms[k];
      const int64_t id = term.ids[token];
      if (id < 0 || id >= term.rows) {
        lookups.faults.Report(id, token, term.rows);
        continue;
      }
      if constexpr (std::is_same_v<T, float>) {
        if (term.scales != nullptr) {
          Accumulate(sum, LoadScaled<gpu::kPackSize<T>>(term.Scaled(id, lookups.width), column,
                                                        lookups.width - column));
          continue;
        }
      }
      const T* const row = static_cast<const T*>(term.table) + id * lookups.width;
      Accumulate(sum, LoadUpTo<gpu::kPackSize<T>>(row + column, lookups.width - column));
    }
    return sum;
  }

  const Lookups& lookups;
  int64_t token;
};

template <typename T>
__global__ void __launch_bounds__(kMostThreadsInRow, 1)
    NormalizeEmbeddings(Lookups lookups, double epsilon, const T* scale, const T* bias, T* out) {
  for (int64_t token = FirstRow(); token < lookups.tokens; token += RowStep()) {
    const EmbeddedRow<T> row{lookups, token};
    StoreNormalized(row, lookups.width, MeasureRow<T>(row, lookups.width, epsilon), scale, bias,
                    out + token * lookups.width);
  }
}

// Every head has as many tiles as the longest one needs, and skips those past its end.
template <typename T>
__global__ void __launch_bounds__(kAttentionSide* kAttentionSide, 1)
    AttendTiles(AttentionBatch<T> batch, int64_t query_tiles, int64_t channel_tiles,
                gpu::Accumulator<T> alpha) {
  constexpr int64_t kSize = AttentionTile<T>::kSize;
  const int64_t per_head = query_tiles * channel_tiles;
  const int64_t count = batch.sizes.sequences * batch.sizes.heads * per_head;
  for (int64_t index = blockIdx.x; index < count; index += gridDim.x) {
    const Head<T> head = batch[index / per_head];
    const int64_t query = index % query_tiles * kSize;
    if (query >= head.q.rows) continue;
    AttentionTile<T> tile(head, query, index % per_head / query_tiles * kSize);
    for (int64_t key = 0; key < head.q.rows; key += kSize) tile.Absorb(key, alpha);
    tile.Finish();
  }
}

}  // namespace

void EmbedAndNormalize(const GpuContext& context, std::span<const Lookup> lookups, double epsilon,
                       const Tensor& scale, const Tensor& bias, Tensor* out) {
  Scratch scratch(context);
  const Lookups all{scratch.Upload(lookups), std::ssize(lookups), out->rows(), out->columns(),
                    context.Faults(kBadIdMessage)};
  VisitGpuFloat(out->dtype(), [&]<typename T>() {
    LaunchNormRows<T>(context, NormalizeEmbeddings<T>, all.tokens, all.width, all, epsilon,
                      scale.data<T>(), bias.data<T>(), out->data<T>());
  });
}

void Attend(const GpuContext& context, const AttentionSizes& sizes, const int64_t* offsets,
            double alpha, const Tensor& qkv, const Tensor* bias, Tensor* out) {
  VisitGpuFloat(qkv.dtype(), [&]<typename T>() {
    using Tile = AttentionTile<T>;
    const int64_t query_tiles = CeilDiv(sizes.longest, Tile::kSize);
    const int64_t channel_tiles = CeilDiv(sizes.head_size, Tile::kSize);
    const int64_t tiles = sizes.sequences * sizes.heads * query_tiles * channel_tiles;
    gpu::Launch(context, AttendTiles<T>, gpu::LimitBlocks(context, tiles),
                {kAttentionSide, kAttentionSide}, Tile::kSharedBytes,
                AttentionBatch<T>(sizes, offsets, qkv, bias, out), query_tiles, channel_tiles,
                static_cast<gpu::Accumulator<T>>(alpha));
  });
}

}  // namespace scull::math::detail
