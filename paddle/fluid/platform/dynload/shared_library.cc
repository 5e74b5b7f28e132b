#include "paddle/fluid/platform/dynload/shared_library.h"

#include <dlfcn.h>

namespace scull::dynload {

SharedLibrary::SharedLibrary(std::initializer_list<const char*> files) {
  constexpr int kFlags = RTLD_LAZY | RTLD_LOCAL;
  std::string reasons;
  for (const char* file : files) {
    handle_ = dlopen(file, kFlags | RTLD_NOLOAD);
    was_open_ = handle_ != nullptr;
    if (!was_open_) handle_ = dlopen(file, kFlags);
    if (handle_ != nullptr) {
      file_ = file;
      return;
    }
    reasons += fmt::format("{}{}", reasons.empty() ? "" : "; ", dlerror());
  }
  throw Error(ErrorCode::kUnavailable, reasons);
}

void* SharedLibrary::Find(const char* symbol) const { return dlsym(handle_, symbol); }

}  // namespace scull::dynload
