#include "paddle/fluid/platform/collective/plugins.h"

#include <dlfcn.h>
#include <link.h>

#include <filesystem>

#include "paddle/fluid/platform/collective/environment.h"
#include "paddle/fluid/platform/collective/group.h"
#include "paddle/fluid/platform/gpu/gpu_info.h"

namespace scull::collective {
namespace {

namespace fs = std::filesystem;

// The folder of the program or shared library that this code is part of.
fs::path OwnFolder() {
  Dl_info info = {};
  link_map* object = nullptr;
  dladdr1(reinterpret_cast<void*>(&OwnFolder), &info, reinterpret_cast<void**>(&object),
          RTLD_DL_LINKMAP);
  const bool is_program = object == nullptr || *object->l_name == '\0';
  std::error_code ignored;
  return fs::canonical(is_program ? "/proc/self/exe" : object->l_name, ignored).parent_path();
}

// A bare file name leaves the search to the loader.
fs::path Locate(const std::string& file) {
  if (const char* folder = Variable("SCULL_PLUGIN_PATH")) return fs::path(folder) / file;
  const fs::path own = OwnFolder();
  for (const fs::path& folder : {own, own / SCULL_PLUGINS_FROM_BIN}) {
    std::error_code ignored;
    if (!own.empty() && fs::exists(folder / file, ignored)) return folder / file;
  }
  return file;
}

dynload::SharedLibrary OpenPlugin(const char* file, const char* advice) {
  try {
    return {Locate(file).c_str()};
  } catch (const Error& error) {
    Fail(ErrorCode::kUnavailable, "{}; {}, or set SCULL_PLUGIN_PATH to the plug-in's folder",
         error.what(), advice);
  }
}

template <typename Api, typename Table>
Api LoadPlugin(const char* file, const char* symbol, const char* advice) {
  const dynload::SharedLibrary library = OpenPlugin(file, advice);
  const auto* table = static_cast<const Table*>(library.Find(symbol));
  if (table == nullptr || table->base.version != kScullPluginVersion) {
    Fail(ErrorCode::kUnavailable, "{} is not a plug-in for this version of scull", library.file());
  }
  const char* description = nullptr;
  if (const ScullFailure failure = table->base.open(&description)) {
    throw Error(ErrorCode::kUnavailable, failure);
  }
  return {*table, description};
}

}  // namespace

Mpi Mpi::Load() {
  return LoadPlugin<Mpi, ScullMpiPlugin>(
      "libscull_mpi.so", "scull_mpi_plugin",
      "build scull with Open MPI's headers installed (on Debian, libopenmpi-dev)");
}

const char* const Nccl::kName = SCULL_NCCL_NAME;

Nccl Nccl::Load() {
  return LoadPlugin<Nccl, ScullNcclPlugin>(SCULL_NCCL_PLUGIN, "scull_nccl_plugin",
                                           "build scull for CUDA or HIP");
}

std::vector<dynload::LibraryStatus> Libraries() {
  std::vector<dynload::LibraryStatus> all = {dynload::Status<Mpi>()};
  if (!GpuDevices().devices.empty()) all.push_back(dynload::Status<Nccl>());
  return all;
}

}  // namespace scull::collective
