// The runtime on CUDA and on HIP, whose calls mostly differ in their prefix alone.
#include "paddle/fluid/platform/gpu/runtime.h"

#include <mutex>
#include <set>
#include <utility>

#include "paddle/fluid/platform/gpu/back_end.h"
#include "paddle/fluid/platform/gpu/graph_runtime.h"
#include "paddle/fluid/platform/gpu/scoped_device.h"

#if SCULL_GPU_HIP
#include <hip/hip_runtime_api.h>
#define VENDOR(name) hip##name
#else
#include <cuda_runtime_api.h>
#include <dlfcn.h>
#define VENDOR(name) cuda##name
#endif

namespace scull::gpu::runtime {
namespace {

using Status = VENDOR(Error_t);
using Stream = VENDOR(Stream_t);
using Event = VENDOR(Event_t);
using Graph = VENDOR(Graph_t);
using GraphExec = VENDOR(GraphExec_t);

// Clears the thread's last error, which other users of the runtime would take for their own.
void Ignore(Status status) {
  if (status != VENDOR(Success)) static_cast<void>(VENDOR(GetLastError)());
}

void Check(Status status, const char* action) {
  if (status == VENDOR(Success)) return;
  Ignore(status);
  Fail(status == VENDOR(ErrorMemoryAllocation) ? ErrorCode::kOutOfMemory : ErrorCode::kUnavailable,
       "{}: cannot {}: {}", Name(), action, VENDOR(GetErrorString)(status));
}

int CurrentDevice() {
  int device = 0;
  Check(VENDOR(GetDevice)(&device), "find the current device");
  return device;
}

// Selecting a CUDA device makes a context on it, which takes hundreds of megabytes, or fails if
// another process has it for itself. So a thread that had none gets none back, and not device 0.
constexpr int kNoDevice = -1;

#if SCULL_GPU_CUDA
// The runtime, which has opened the driver by now, has no such calls.
template <typename Argument>
auto DriverFunction(const char* name) {
  void* const driver = dlopen("libcuda.so.1", RTLD_LAZY);
  return reinterpret_cast<int (*)(Argument)>(driver != nullptr ? dlsym(driver, name) : nullptr);
}

bool HasContext() {
  static const auto get_current = DriverFunction<void**>("cuCtxGetCurrent");
  void* context = nullptr;
  return get_current == nullptr || get_current(&context) != 0 || context != nullptr;
}

void LeaveContext() {
  static const auto set_current = DriverFunction<void*>("cuCtxSetCurrent");
  if (set_current != nullptr) set_current(nullptr);
}
#else
bool HasContext() { return true; }
void LeaveContext() {}
#endif

// The stream takes work again even if the capture was broken; the graph is then null.
Handle EndCapture(Stream stream, Status* status) {
  Graph graph = nullptr;
  *status = VENDOR(StreamEndCapture)(stream, &graph);
  return {graph, [](void* handle) { Ignore(VENDOR(GraphDestroy)(static_cast<Graph>(handle))); }};
}

#if SCULL_GPU_CUDA
// A kernel gets 48 KiB of shared memory unless it asks. Asking for all there is, once, means that
// launches of different sizes from different threads cannot undo each other's request.
void AllowAllSharedMemory(const void* kernel) {
  static std::mutex mutex;
  static auto& allowed = *new std::set<std::pair<const void*, int>>;
  const int device = CurrentDevice();
  const std::lock_guard lock(mutex);
  if (allowed.contains({kernel, device})) return;

  int limit = 0;
  cudaFuncAttributes attributes{};
  Check(cudaDeviceGetAttribute(&limit, cudaDevAttrMaxSharedMemoryPerBlockOptin, device),
        "query the device");
  Check(cudaFuncGetAttributes(&attributes, kernel), "load a kernel");
  Check(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             limit - static_cast<int>(attributes.sharedSizeBytes)),
        "reserve shared memory");
  allowed.insert({kernel, device});
}
#endif

}  // namespace

const char* Name() { return SCULL_GPU_HIP ? "hip" : "cuda"; }

int CountDevices() {
  int count = 0;
  const Status status = VENDOR(GetDeviceCount)(&count);
  Ignore(status);
#if SCULL_GPU_CUDA
  if (status == cudaErrorInsufficientDriver) {
    int driver = 0;
    Ignore(cudaDriverGetVersion(&driver));
    if (driver == 0) Fail(ErrorCode::kUnavailable, "no NVIDIA driver is installed");
    Fail(ErrorCode::kUnavailable, "the NVIDIA driver is for CUDA {}.{}, but this build needs {}",
         driver / 1000, driver % 1000 / 10, CUDART_VERSION / 1000);
  }
#endif
  if (status != VENDOR(ErrorNoDevice)) Check(status, "count the devices");
  if (count == 0) {
    Fail(ErrorCode::kUnavailable, SCULL_GPU_HIP ? "ROCm finds no AMD GPU, or no amdgpu driver"
                                                : "the NVIDIA driver finds no GPU");
  }
  return count;
}

GpuProperties Properties(int device) {
#if SCULL_GPU_HIP
  hipDeviceProp_t found{};
  const size_t& shared_bytes = found.sharedMemPerBlock;
#else
  cudaDeviceProp found{};
  const size_t& shared_bytes = found.sharedMemPerBlockOptin;
#endif
  Check(VENDOR(GetDeviceProperties)(&found, device), "query the device");
  return {.name = found.name,
          .memory_bytes = static_cast<int64_t>(found.totalGlobalMem),
          .multiprocessors = found.multiProcessorCount,
          .warp_size = found.warpSize,
          .max_shared_bytes = static_cast<int64_t>(shared_bytes)};
}

int ExchangeDevice(int device) {
  const int current = CurrentDevice();
  const int previous = HasContext() ? current : kNoDevice;
  if (device == kNoDevice) {
    LeaveContext();
  } else if (previous != device) {
    Check(VENDOR(SetDevice)(device), "select the device");
  }
  // Device 0 is what a thread with no context would get anyway.
  return previous == kNoDevice && device == 0 ? 0 : previous;
}

void* Allocate(size_t bytes) {
  void* memory = nullptr;
  const Status status = VENDOR(Malloc)(&memory, bytes);
  if (status == VENDOR(ErrorMemoryAllocation)) {
    Ignore(status);
    Fail(ErrorCode::kOutOfMemory, "out of memory: cannot allocate {} bytes on {}", bytes,
         Place::Gpu(CurrentDevice()));
  }
  Check(status, "allocate device memory");
  return memory;
}

void Free(int device, void* memory) noexcept {
  try {
    const ScopedDevice current(Place::Gpu(device));
    Ignore(VENDOR(DeviceSynchronize)());
    Ignore(VENDOR(Free)(memory));
  } catch (const Error&) {
    // A static tensor may be freed after the runtime has shut down.
  }
}

std::shared_ptr<Allocator> Lender(std::shared_ptr<Allocator> cache) { return cache; }

Handle AllocatePinned(size_t bytes) {
  void* memory = nullptr;
#if SCULL_GPU_HIP
  Check(hipHostMalloc(&memory, bytes, hipHostMallocDefault), "allocate pinned memory");
  return {memory, [](void* pinned) { Ignore(hipHostFree(pinned)); }};
#else
  Check(cudaMallocHost(&memory, bytes), "allocate pinned memory");
  return {memory, [](void* pinned) { Ignore(cudaFreeHost(pinned)); }};
#endif
}

Handle CreateStream() {
  Stream stream = nullptr;
  Check(VENDOR(StreamCreateWithFlags)(&stream, VENDOR(StreamNonBlocking)), "create a stream");
  return {stream, [](void* handle) { Ignore(VENDOR(StreamDestroy)(static_cast<Stream>(handle))); }};
}

void WaitForStream(void* stream) {
  Check(VENDOR(StreamSynchronize)(static_cast<Stream>(stream)), "finish the queued work");
}

Handle CreateEvent() {
  Event event = nullptr;
  Check(VENDOR(EventCreateWithFlags)(&event, VENDOR(EventDisableTiming)), "create an event");
  return {event, [](void* handle) { Ignore(VENDOR(EventDestroy)(static_cast<Event>(handle))); }};
}

void RecordEvent(void* event, void* stream) {
  Check(VENDOR(EventRecord)(static_cast<Event>(event), static_cast<Stream>(stream)),
        "record an event");
}

void WaitForEvent(void* event) {
  Check(VENDOR(EventSynchronize)(static_cast<Event>(event)), "finish the queued work");
}

void Copy(void* stream, Direction direction, void* to, int64_t to_stride, const void* from,
          int64_t from_stride, int64_t row_bytes, int64_t rows) {
  const auto kind = direction == Direction::kUpload     ? VENDOR(MemcpyHostToDevice)
                    : direction == Direction::kDownload ? VENDOR(MemcpyDeviceToHost)
                                                        : VENDOR(MemcpyDeviceToDevice);
  const auto queue = static_cast<Stream>(stream);
  Check(rows == 1
            ? VENDOR(MemcpyAsync)(to, from, row_bytes, kind, queue)
            : VENDOR(Memcpy2DAsync)(to, to_stride, from, from_stride, row_bytes, rows, kind, queue),
        "copy");
}

void Launch(void* stream, const void* kernel, Dim3 grid, Dim3 block, int64_t shared_bytes,
            void** arguments) {
#if SCULL_GPU_CUDA
  if (shared_bytes > 0) AllowAllSharedMemory(kernel);
#endif
  Check(VENDOR(LaunchKernel)(kernel, dim3(grid.x, grid.y, grid.z), dim3(block.x, block.y, block.z),
                             arguments, shared_bytes, static_cast<Stream>(stream)),
        "launch a kernel");
}

// In the default mode, other threads could not even allocate meanwhile.
Handle Capture(void* stream, FunctionRef<void()> work) {
#if SCULL_GPU_HIP
  int version = 0;
  Check(hipRuntimeGetVersion(&version), "find its version");
  if (version < 50'500'000) Fail(ErrorCode::kUnavailable, "hip: graphs need ROCm 5.5 or later");
#endif
  const auto queue = static_cast<Stream>(stream);
  Check(VENDOR(StreamBeginCapture)(queue, VENDOR(StreamCaptureModeThreadLocal)), "begin a capture");
  Status status = VENDOR(Success);
  try {
    work();
  } catch (...) {
    EndCapture(queue, &status);
    Ignore(status);
    throw;
  }
  const Handle graph = EndCapture(queue, &status);
  Check(status, "end a capture");
  GraphExec executable = nullptr;
  Check(VENDOR(GraphInstantiateWithFlags)(&executable, static_cast<Graph>(graph.get()), 0),
        "instantiate a graph");
  return {executable,
          [](void* handle) { Ignore(VENDOR(GraphExecDestroy)(static_cast<GraphExec>(handle))); }};
}

void LaunchGraph(void* graph, void* stream) {
  Check(VENDOR(GraphLaunch)(static_cast<GraphExec>(graph), static_cast<Stream>(stream)),
        "launch a graph");
}

}  // namespace scull::gpu::runtime
