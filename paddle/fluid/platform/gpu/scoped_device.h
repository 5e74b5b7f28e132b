// Internal.
#pragma once

#include "paddle/fluid/platform/gpu/runtime.h"

namespace scull::gpu {

// Makes a device the thread's current one, and then gives the caller's choice back. Calls to a
// vendor's library need one around them.
class ScopedDevice {
 public:
  explicit ScopedDevice(Place place)
      : device_(place.index()), previous_(runtime::ExchangeDevice(device_)) {}
  ScopedDevice(const ScopedDevice&) = delete;
  ScopedDevice& operator=(const ScopedDevice&) = delete;
  ~ScopedDevice() {
    try {
      if (previous_ != device_) runtime::ExchangeDevice(previous_);
    } catch (const Error&) {
      // That device has failed, as its next user will be told.
    }
  }

 private:
  int device_;
  int previous_;
};

}  // namespace scull::gpu
