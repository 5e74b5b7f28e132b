// Internal.
#pragma once

#include "paddle/fluid/framework/limits.h"

namespace scull {

class Generator;

// What a run's caller lends to its operators, beside the values.
struct RunState {
  // Set while training, so that one checkpointed counter decides every random draw. Without it an
  // operator draws from a generator of its own.
  Generator* generator = nullptr;
  Limits limits;
  // Of this run so far. Loops count them, and the executor starts them anew.
  mutable int64_t loop_iterations = 0;
};

}  // namespace scull
