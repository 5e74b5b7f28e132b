#include <benchmark/benchmark.h>
#include <gflags/gflags.h>

#include <cstdio>

#include "benchmarks/harness/bench.h"

DEFINE_int32(threads, 1, "CPU threads; 0 means all that are available");
DEFINE_string(isa, "", "the instruction set, such as avx2; by default this CPU's best");

namespace {

void PrintHelp() {
  benchmark::PrintDefaultHelp();
  for (const char* flag : {"threads", "isa"}) {
    fmt::print("{}", gflags::DescribeOneFlag(gflags::GetCommandLineFlagInfoOrDie(flag)));
  }
}

}  // namespace

int main(int argc, char** argv) {
  benchmark::Initialize(&argc, argv, PrintHelp);
  gflags::ParseCommandLineFlags(&argc, &argv, /*remove_flags=*/true);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  try {
    scull::CpuOptions options = {.threads = FLAGS_threads};
    if (!FLAGS_isa.empty()) options.isa = scull::ParseIsa(FLAGS_isa);
    return scull::bench::RunBenchmarks(options) ? 0 : 1;
  } catch (const scull::Error& error) {
    fmt::print(stderr, "{}\n", error.what());
    return 1;
  }
}
