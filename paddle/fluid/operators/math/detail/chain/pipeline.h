// Internal: stages that run together, each a few rows ahead of the next.
#pragma once

#include "paddle/fluid/operators/math/detail/chain/source.h"

namespace scull::math::chain {

// Whole images, [batch, height, width, channels].
struct Images {
  float* data = nullptr;
  Extent extent;
  int64_t first = 0;  // the image at `data`

  Rows operator[](int64_t image) const {
    const int64_t row = extent.width * extent.channels;
    return {data + (image - first) * extent.height * row, extent, extent.channels, row,
            extent.height};
  }
};

struct Pipeline {
  // In the unit of CpuOptions::grain.
  int64_t Cost() const;

  std::span<const std::unique_ptr<const Stage>> stages;
  std::span<const Fit> fits;
  Range images;
  const Source* source = nullptr;  // the input, unless `in` is
  Images in;
  Images out;
  Images residual;            // absent if its data is null
  float* row_sums = nullptr;  // of `out`, [batch, height, channels]; may be null
};

// What a stage keeps in the cache while it is part of a pipeline.
int64_t CachedBytes(const Fit& fit);

// The parts that each image is cut into, so that all threads have the same work.
int64_t BandsFor(int threads, int64_t images);

// Runs all the stages together, on 1 thread or on all of the context's.
void Stream(const CpuContext& context, const Pipeline& pipeline, int threads);

}  // namespace scull::math::chain
