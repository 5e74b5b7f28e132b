// Internal.
#pragma once

#include "paddle/fluid/framework/registry.h"
#include "paddle/fluid/training/trainer.h"

namespace scull::training {

// The rewrites that come before differentiation. They make only operators that have a gradient, and
// never rely on a parameter's elements, which are about to change.
void OptimizeForward(Graph& graph, const Registry& registry, const TrainerOptions& options);

}  // namespace scull::training
