// Internal: the microkernels of bert_encoder_functor's attention.
#pragma once

#include "paddle/fluid/operators/math/detail/bert_encoder_functor.h"
#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

template <typename T>
struct AttentionKernels {
  // In elements.
  int64_t (*workspace_size)(int64_t longest, int64_t head_size);
  // Writes the output for one of `parts` shares of the head's queries. Meanwhile it brings
  // `next` into the cache, unless that is null.
  void (*attend)(const detail::Head<T>& head, const detail::Head<T>* next, T alpha, int64_t part,
                 int64_t parts, T* workspace);

  static const AttentionKernels& For(Isa isa);
};

}  // namespace scull::math::jit
