#include "paddle/fluid/operators/math/jit_kernel_helper.h"

namespace scull::math::jit {

Isa Fallback(Isa isa) {
  switch (isa) {
    case Isa::kAvx512:
      return Isa::kAvx2;
    case Isa::kAvx2:
      return Isa::kSse4;
    case Isa::kSve:
      return Isa::kNeon;
    default:
      return Isa::kPortable;
  }
}

}  // namespace scull::math::jit
