// What scull bench makes of a Profiler that has seen `runs` runs.
#pragma once

#include <string>

#include "paddle/fluid/platform/profiler.h"
#include "tools/cli/json.h"

namespace scull::cli {

// Each operator's name, calls, milliseconds and percent of a run, the slowest first.
Json ProfileRows(const Profiler& profiler, int64_t runs);
void PrintProfile(const Json& rows);

// In the Trace Event format, which Perfetto opens.
void WriteTrace(const Profiler& profiler, const std::string& path);

}  // namespace scull::cli
