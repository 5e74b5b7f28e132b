#include "tools/cli/profile_report.h"

#include <algorithm>
#include <cerrno>
#include <fstream>
#include <system_error>

#include "paddle/fluid/framework/io/atomic_save.h"
#include "paddle/fluid/platform/enforce.h"
#include "paddle/fluid/platform/printable.h"

namespace scull::cli {
namespace {

constexpr double kGiga = 1e9;

void AddRate(const std::string& key, double amount, double seconds, double peak, Json& row) {
  if (amount <= 0 || seconds <= 0) return;
  row[key] = amount / seconds / kGiga;
  if (peak > 0) row[key + "_percent"] = 100 * amount / seconds / peak;
}

// Two columns, with blanks for what is not known.
std::string RateText(const Json& row, const std::string& key) {
  const std::string share = key + "_percent";
  return fmt::format("{:>8} {:>5}",
                     row.contains(key) ? fmt::format("{:.1f}", row[key].get<double>()) : "",
                     row.contains(share) ? fmt::format("{:.0f}%", row[share].get<double>()) : "");
}

}  // namespace

void AddProfile(const Profiler& profiler, int64_t runs, const bench::MachinePeak& peak,
                Json& report) {
  std::vector<Profiler::Total> totals = profiler.totals();
  std::ranges::sort(totals, std::greater(), &Profiler::Total::seconds);
  double seconds = 0;
  for (const Profiler::Total& total : totals) seconds += total.seconds;

  Json rows = Json::array();
  for (const Profiler::Total& total : totals) {
    Json row = {{"name", total.name},
                {"type", total.type},
                {"calls", total.calls / runs},
                {"ms", total.seconds * 1e3 / static_cast<double>(runs)},
                {"percent", seconds > 0 ? 100 * total.seconds / seconds : 0}};
    AddRate("gflop_s", total.flops, total.seconds, peak.flops, row);
    AddRate("gb_s", total.bytes, total.seconds, peak.bytes, row);
    rows.push_back(std::move(row));
  }
  report["peak"] = {{"gb_s", peak.bytes / kGiga}};
  if (peak.flops > 0) report["peak"]["gflop_s"] = peak.flops / kGiga;
  report["profile"] = std::move(rows);
}

void PrintProfile(const Json& report) {
  const auto line = [](std::string_view time, const Json& rates, std::string_view name) {
    fmt::print("{:>25} {} {}  {}\n", time, RateText(rates, "gflop_s"), RateText(rates, "gb_s"),
               Printable(name));
  };
  fmt::print("\n{:>10} {:>7} {:>6} {:>8} {:>5} {:>8} {:>5}  {}\n", "ms a run", "share", "calls",
             "GFLOP/s", "peak", "GB/s", "peak", "operator");
  line("", report["peak"], "(this machine's peak; data in a cache moves faster)");
  for (const Json& row : report["profile"]) {
    const auto type = row["type"].get<std::string>();
    const auto name = row["name"].get<std::string>();
    line(fmt::format("{:10.4f} {:6.1f}% {:6}", row["ms"].get<double>(),
                     row["percent"].get<double>(), row["calls"].get<int64_t>()),
         row, name.starts_with(type + " ") ? name : fmt::format("{}: {}", type, name));
  }
}

void WriteTrace(const Profiler& profiler, const std::string& path) {
  const std::vector<Profiler::Total> totals = profiler.totals();
  io::SaveFile(path, [&](const std::filesystem::path& temporary) {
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
