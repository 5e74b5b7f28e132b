// What scull bench makes of a Profiler that has seen `runs` runs.
#pragma once

#include <string>

#include "paddle/fluid/platform/profiler.h"
#include "tools/cli/json.h"
#include "tools/machine_peak/machine_peak.h"

namespace scull::cli {

// Adds two entries to a report. "peak" has the machine's GFLOP/s and GB/s. "profile" has each
// operator's name, type, calls, milliseconds and percent of a run, the slowest first, and where
// they are known its two rates, also as percentages of the peak.
void AddProfile(const Profiler& profiler, int64_t runs, const bench::MachinePeak& peak,
                Json& report);
void PrintProfile(const Json& report);

// In the Trace Event format, which Perfetto opens.
void WriteTrace(const Profiler& profiler, const std::string& path);

}  // namespace scull::cli
