// Internal.
#pragma once

#include "paddle/fluid/framework/tensor.h"
#include "paddle/fluid/platform/collective/group.h"
#include "paddle/fluid/platform/function_ref.h"

namespace scull::training {

// Every rank runs its own `work`, which makes no collective call. If any throws, all throw what the
// lowest such rank did, so that none is left waiting for the others.
void Together(collective::Group& group, FunctionRef<void()> work);

// Gives every rank the elements that rank 0 has. The tensor is contiguous and on the host.
void Broadcast(collective::Group& group, Tensor* tensor);

}  // namespace scull::training
