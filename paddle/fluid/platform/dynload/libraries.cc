#include "paddle/fluid/platform/dynload/libraries.h"

#include "paddle/fluid/platform/build_config.h"
#include "paddle/fluid/platform/dynload/gpu_blas.h"
#include "paddle/fluid/platform/dynload/openblas.h"
#include "paddle/fluid/platform/gpu/gpu_info.h"

namespace scull::dynload {

std::vector<LibraryStatus> Libraries() {
  std::vector<LibraryStatus> all = {Status<OpenBlas>()};
#if SCULL_WITH_GPU
  if (!GpuDevices().devices.empty()) all.push_back(Status<GpuBlas>());
#endif
  return all;
}

}  // namespace scull::dynload
