// Internal: the core's side of the plug-ins, for dynload::Require and dynload::Status.
#pragma once

#include <string>

#include "paddle/fluid/platform/collective/plugin_interface.h"
#include "paddle/fluid/platform/dynload/shared_library.h"

namespace scull::collective {

struct Mpi : ScullMpiPlugin {
  static constexpr const char* kName = "MPI";

  static Mpi Load();

  std::string description;
};

struct Nccl : ScullNcclPlugin {
  static const char* const kName;

  static Nccl Load();

  std::string description;
};

}  // namespace scull::collective
