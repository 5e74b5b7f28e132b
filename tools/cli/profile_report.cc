#include "tools/cli/profile_report.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "paddle/fluid/platform/enforce.h"
#include "tools/cli/output_file.h"

namespace scull::cli {

Json ProfileRows(const Profiler& profiler, int64_t runs) {
  std::vector<Profiler::Total> totals = profiler.totals();
  std::ranges::sort(totals, std::greater(), &Profiler::Total::seconds);
  double seconds = 0;
  for (const Profiler::Total& total : totals) seconds += total.seconds;

  Json rows = Json::array();
  for (const Profiler::Total& total : totals) {
    rows.push_back({{"name", total.name},
                    {"calls", total.calls / runs},
                    {"ms", total.seconds * 1e3 / static_cast<double>(runs)},
                    {"percent", seconds > 0 ? 100 * total.seconds / seconds : 0}});
  }
  return rows;
}

void PrintProfile(const Json& rows) {
  fmt::print("\n{:>10} {:>7} {:>6}  {}\n", "ms a run", "share", "calls", "operator");
  for (const Json& row : rows) {
    fmt::print("{:10.4f} {:6.1f}% {:6}  {}\n", row["ms"].get<double>(),
               row["percent"].get<double>(), row["calls"].get<int64_t>(),
               row["name"].get<std::string>());
  }
}

void WriteTrace(const Profiler& profiler, const std::string& path) {
  const std::vector<Profiler::Total> totals = profiler.totals();
  WriteWhole(path, [&](const std::string& temporary) {
    std::ofstream file(temporary);
    file << R"({"traceEvents":[)";
    const char* separator = "\n";
    for (const Profiler::Event& event : profiler.events()) {
      file << std::exchange(separator, ",\n")
           << ToText({{"name", totals[event.total].name},
                      {"ph", "X"},
                      {"pid", 0},
                      {"tid", event.thread},
                      {"ts", event.start * 1e6},
                      {"dur", event.seconds * 1e6}});
    }
    file << "\n]}\n";
    file.close();
    SCULL_ENFORCE(file, "{}", std::generic_category().message(errno));
  });
}

}  // namespace scull::cli
