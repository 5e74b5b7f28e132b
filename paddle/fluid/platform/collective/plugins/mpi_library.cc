#include "paddle/fluid/platform/collective/plugins/mpi_library.h"

#include <dlfcn.h>

#include "paddle/fluid/platform/collective/environment.h"

namespace scull::collective::mpi {

std::string Open() {
  const char* file = Variable("SCULL_MPI_LIBRARY");
  if (file == nullptr) file = "libmpi.so.40";  // Open MPI 3 to 5
  // Open MPI's own plug-ins need its symbols to be global.
  if (dlopen(file, RTLD_LAZY | RTLD_GLOBAL) == nullptr) {
    Fail(ErrorCode::kUnavailable,
         "{}; install Open MPI (on Debian, openmpi-bin), or set SCULL_MPI_LIBRARY to its libmpi",
         std::string(dlerror()));
  }
  // Every MPI has this function, and some write far more than Open MPI's limit.
  std::string version(1 << 16, '\0');
  int length = 0;
  SCULL_MPI(MPI_Get_library_version, version.data(), &length);
  version.resize(version.find_first_of(std::string_view(",\n\0", 3)));
  if (!version.starts_with("Open MPI")) {
    Fail(ErrorCode::kUnavailable, "the plug-in is for Open MPI, but this process has '{}'",
         version);
  }
  return fmt::format("{} ({})", file, version);
}

void* Symbol(const char* name) {
  // Not the library's own handle: a program that links MPI has moved its globals into itself.
  void* symbol = dlsym(RTLD_DEFAULT, name);
  if (symbol == nullptr) Fail(ErrorCode::kUnavailable, "the MPI library lacks {}", name);
  return symbol;
}

void Check(int status, const char* function) {
  if (status == MPI_SUCCESS) return;
  char text[MPI_MAX_ERROR_STRING] = {};
  int length = 0;
  SCULL_MPI_SYMBOL(decltype(&MPI_Error_string), "MPI_Error_string")(status, text, &length);
  Fail(ErrorCode::kUnavailable, "{} failed: {}", function, std::string_view(text, length));
}

}  // namespace scull::collective::mpi
