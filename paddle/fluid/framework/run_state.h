// Internal.
#pragma once

namespace scull {

class Generator;

// What a run's caller lends to its operators, beside the values.
struct RunState {
  // Set while training, so that one checkpointed counter decides every random draw. Without it an
  // operator draws from a generator of its own.
  Generator* generator = nullptr;
};

}  // namespace scull
