// Internal. What a back end provides for recording.h, beside runtime.h.
#pragma once

#include "paddle/fluid/platform/function_ref.h"
#include "paddle/fluid/platform/gpu/runtime.h"

namespace scull::gpu::runtime {

// A graph of what `work` queues on the stream, none of which runs. Meanwhile this thread may not
// wait for the device, allocate, or copy from memory that is not pinned, and no thread may Free.
Handle Capture(void* stream, FunctionRef<void()> work);
void LaunchGraph(void* graph, void* stream);

}  // namespace scull::gpu::runtime
