// Internal: stages that run together, each a few rows ahead of the next.
#pragma once

#include "paddle/fluid/operators/math/detail/chain/source.h"

namespace scull::math::chain {

// Whole images, [batch, height, width, channels].
struct Images {
  float* data = nullptr;
  Extent extent;

  Rows operator[](int64_t image) const {
    const int64_t row = extent.width * extent.channels;
    return {data + image * extent.height * row, extent, extent.channels, row, extent.height};
  }
};

struct Pipeline {
  std::span<const std::unique_ptr<const Stage>> stages;
  std::span<const Fit> fits;
  int64_t batch = 0;
  const Source* source = nullptr;  // the input, unless `in` is
  Images in;
  Images out;
  Images residual;            // absent if its data is null
  float* row_sums = nullptr;  // of `out`, [batch, height, channels]; may be null
};

// How many of these stages should form the next pipeline. More save trips to memory, until their
// rows overflow the cache, or the threads repeat too much work where their bands overlap.
size_t PipelineLength(const CpuContext& context, std::span<const Fit> fits, int64_t batch);

void Run(const CpuContext& context, const Pipeline& pipeline);

}  // namespace scull::math::chain
