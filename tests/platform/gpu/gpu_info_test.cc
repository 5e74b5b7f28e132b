// Runs in every build, with or without a device.
#include "paddle/fluid/platform/gpu/gpu_info.h"

#include "paddle/fluid/platform/build_config.h"
#include "paddle/fluid/platform/device_context_manager.h"
#include "tests/harness/device.h"

namespace scull::test {
namespace {

TEST(GpuInfo, ListsDevicesOrSaysWhyThereAreNone) {
  const GpuInventory gpus = GpuDevices();
  EXPECT_EQ(gpus.back_end != "none", SCULL_WITH_GPU == 1);
  EXPECT_NE(gpus.devices.empty(), gpus.reason.empty());
  for (const GpuProperties& device : gpus.devices) {
    EXPECT_TRUE(device.warp_size == 32 || device.warp_size == 64);
    EXPECT_GT(device.multiprocessors, 0);
    EXPECT_GE(device.max_shared_bytes, 64 << 10);
  }
}

TEST(GpuInfo, AMissingDeviceIsUnavailableForThatReason) {
  const GpuInventory gpus = GpuDevices();
  const Place missing = Place::Gpu(static_cast<int>(gpus.devices.size()));
  DeviceContextManager manager;
  try {
    manager.Get(missing);
    FAIL() << "no error";
  } catch (const Error& error) {
    EXPECT_EQ(error.code(), ErrorCode::kUnavailable);
    const std::string start = fmt::format("cannot use {}: {}", missing, gpus.reason);
    EXPECT_TRUE(std::string_view(error.what()).starts_with(start)) << error.what();
  }
  EXPECT_TRUE(manager.cpu().place().is_cpu());
}

}  // namespace
}  // namespace scull::test
