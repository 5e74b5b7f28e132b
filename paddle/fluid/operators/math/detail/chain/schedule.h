// Internal: cuts a chain into the pipelines that suit its input, the cache and the threads.
#pragma once

#include "paddle/fluid/operators/math/detail/chain/pipeline.h"

namespace scull::math::chain {

void Run(const CpuContext& context, const Pipeline& whole);

}  // namespace scull::math::chain
