#include <gtest/gtest.h>

#include <cstdio>

#include "paddle/fluid/platform/gpu/gpu_info.h"

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  GTEST_FLAG_SET(death_test_style, "threadsafe");  // a GPU runtime does not survive a bare fork
  const scull::GpuInventory gpus = scull::GpuDevices();
  if (gpus.devices.empty() && !GTEST_FLAG_GET(list_tests)) {
    std::printf("Skipped: %s\n", gpus.reason.c_str());
    return 77;  // what CTest reports as skipped
  }
  return RUN_ALL_TESTS();
}
