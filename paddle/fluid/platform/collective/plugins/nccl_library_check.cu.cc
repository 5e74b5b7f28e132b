// Fails to compile if nccl_library.h disagrees with NCCL's own header.
#include "paddle/fluid/platform/collective/plugins/nccl_library.h"
#include "paddle/fluid/platform/gpu/back_end.h"

#if SCULL_GPU_CUDA && __has_include(<nccl.h>)
#include <nccl.h>

#include <type_traits>

namespace scull::collective::nccl {
namespace {

// NCCL's type for one of ours.
// clang-format off
template <typename T> struct Real { using type = T; };
template <typename T> using RealOf = typename Real<T>::type;
template <> struct Real<Result> { using type = ncclResult_t; };
template <> struct Real<Type> { using type = ncclDataType_t; };
template <> struct Real<Op> { using type = ncclRedOp_t; };
template <> struct Real<Comm> { using type = ncclComm_t; };
template <> struct Real<Stream> { using type = cudaStream_t; };
template <> struct Real<ScullNcclId> { using type = ncclUniqueId; };
template <typename T> struct Real<T*> { using type = RealOf<T>*; };
template <typename R, typename... A> struct Real<R(A...)> { using type = RealOf<R>(RealOf<A>...); };
// clang-format on

#define SCULL_COMPARE(member, name) \
  static_assert(std::is_same_v<RealOf<decltype(Functions::member)>, decltype(&(name))>);
SCULL_NCCL_FUNCTIONS(SCULL_COMPARE)

constexpr bool Same(int ours, int theirs) { return ours == theirs; }

static_assert(sizeof(ScullNcclId) == sizeof(ncclUniqueId));
static_assert(Same(kSuccess, ncclSuccess) && Same(kInvalidUsage, ncclInvalidUsage));
static_assert(Same(kSum, ncclSum) && Same(kMax, ncclMax) && Same(kMin, ncclMin));
static_assert(Same(kUint8, ncclUint8) && Same(kInt32, ncclInt32) && Same(kInt64, ncclInt64) &&
              Same(kFloat32, ncclFloat32) && Same(kFloat64, ncclFloat64));

}  // namespace
}  // namespace scull::collective::nccl
#endif
