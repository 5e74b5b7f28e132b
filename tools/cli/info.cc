// scull info: what this build finds on this machine.
#include "paddle/fluid/operators/builtin_operators.h"
#include "paddle/fluid/platform/build_config.h"
#include "paddle/fluid/platform/collective/group.h"
#include "paddle/fluid/platform/cpu_context.h"
#include "paddle/fluid/platform/dynload/libraries.h"
#include "paddle/fluid/platform/gpu/gpu_info.h"
#include "tools/cli/command.h"
#include "tools/cli/flags.h"

namespace scull::cli {
namespace {

void PrintLine(std::string_view heading, std::string_view text) {
  fmt::print("{:<17}{}\n", heading, text);
}

void PrintGpus() {
  const GpuInventory gpus = GpuDevices();
  PrintLine("gpu back end", gpus.back_end);
  if (gpus.devices.empty()) PrintLine("gpu", "none: " + gpus.reason);
  for (int index = 0; const GpuProperties& gpu : gpus.devices) {
    PrintLine(ToString(Place::Gpu(index++)),
              fmt::format("{}, {} MiB, {} multiprocessors, warps of {}", gpu.name,
                          gpu.memory_bytes >> 20, gpu.multiprocessors, gpu.warp_size));
  }
}

void PrintLibraries(const std::vector<dynload::LibraryStatus>& libraries) {
  for (const dynload::LibraryStatus& library : libraries) {
    PrintLine(library.name, (library.available ? "" : "not usable: ") + library.detail);
  }
}

void Info(const std::string& /*operand*/) {
  const ModelOptions options = ModelOptionsFromFlags();
  const CpuContext cpu({.threads = options.threads, .isa = options.isa});
  std::string isas;
  for (const Isa isa : SupportedIsas()) isas += fmt::format(" {}", ToString(isa));

  PrintLine("version", SCULL_VERSION);
  PrintLine("operators", std::to_string(operators::BuiltinOperators().Types().size()));
  PrintLine("cpu", CpuName());
  PrintLine("instruction set", fmt::format("{} (available:{})", ToString(cpu.isa()), isas));
  PrintLine("threads", std::to_string(cpu.threads()));
  PrintGpus();
  PrintLibraries(dynload::Libraries());
  PrintLibraries(collective::Libraries());
}

}  // namespace

Command InfoCommand() {
  return {.name = "info",
          .summary = "Show the version, devices, instruction set, threads and libraries",
          .flags = {"threads", "isa"},
          .execute = Info};
}

}  // namespace scull::cli
