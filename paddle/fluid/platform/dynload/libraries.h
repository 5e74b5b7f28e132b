// Public: the libraries that scull opens at run time.
#pragma once

#include <string>
#include <vector>

namespace scull::dynload {

struct LibraryStatus {
  std::string name;
  bool available = false;
  std::string detail;  // its file and version, or why it cannot be used
};

// Tries to open each one; a failure is a status, not an exception. The GPU's BLAS takes up to
// seconds to load, so it is tried and listed only if there is a device.
std::vector<LibraryStatus> Libraries();

}  // namespace scull::dynload
