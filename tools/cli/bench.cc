// scull bench: the time and memory that Model::Run takes.
#include <algorithm>
#include <cmath>
#include <filesystem>
#include <fstream>
#include <random>

#include "paddle/fluid/platform/device_context_manager.h"
#include "paddle/fluid/platform/printable.h"
#include "tools/cli/command.h"
#include "tools/cli/flags.h"
#include "tools/cli/inputs.h"
#include "tools/cli/made_up_inputs.h"
#include "tools/cli/npz.h"
#include "tools/cli/profile_report.h"

DEFINE_double(seconds, 2, "how long to keep running after the first run, in seconds");
DEFINE_validator(seconds, [](const char*, double s) { return std::isfinite(s) && s >= 0; });
DEFINE_bool(profile, false, "whether to report each operator's time, GFLOP/s and GB/s");
DEFINE_string(trace, "", "a JSON file to write, with a timeline of the operators for Perfetto");

namespace scull::cli {
namespace {

using Clock = Profiler::Clock;

double MillisecondsSince(Clock::time_point start) {
  return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

// What one run feeds the model: one set of inputs, or each file of a folder in turn.
class Workload {
 public:
  Workload(const Model& model, const std::string& source, const Limits& limits)
      : model_(model), limits_(limits), source_(source) {
    if (source.empty()) {
      inputs_ = MakeUpInputs(model.inputs(), limits);
      source_ = "made-up inputs";
      for (const auto& [name, tensor] : inputs_) source_ += fmt::format(", {} {}", name, tensor);
    } else if (std::filesystem::is_directory(source)) {
      files_ = NpzFilesIn(source);
    } else {
      inputs_ = Read(source);
    }
  }

  const std::string& source() const { return source_; }

  // The milliseconds spent in the model. Files are read one at a time, to keep the peak memory its.
  double Run(Profiler* profiler) const {
    if (files_.empty()) return Time(inputs_, source_, profiler);
    double milliseconds = 0;
    for (const std::string& file : files_) milliseconds += Time(Read(file), file, profiler);
    return milliseconds;
  }

 private:
  TensorMap Read(const std::string& file) const {
    return FitInputs(ReadNpz(file, /*gradients=*/false, limits_), model_.inputs());
  }

  double Time(const TensorMap& inputs, const std::string& origin, Profiler* profiler) const {
    try {
      const Clock::time_point start = Clock::now();
      model_.Run(inputs, profiler);
      return MillisecondsSince(start);
    } catch (const Error& error) {
      Fail(error.code(), "with {}: {}", origin, error.what());
    }
  }

  const Model& model_;
  Limits limits_;
  std::string source_;
  TensorMap inputs_;
  std::vector<std::string> files_;
};

// Keeps a uniform sample of bounded size, so that a long benchmark adds nothing to the peak memory.
class Timings {
 public:
  void Add(double milliseconds) {
    least_ = std::min(least_, milliseconds);
    if (sample_.size() < kSampleSize) {
      sample_.push_back(milliseconds);
    } else if (const size_t slot = random_() % (count_ + 1); slot < kSampleSize) {
      sample_[slot] = milliseconds;
    }
    ++count_;
  }

  int64_t count() const { return count_; }
  double least() const { return least_; }
  double Median() {
    std::ranges::sort(sample_);
    return (sample_[(sample_.size() - 1) / 2] + sample_[sample_.size() / 2]) / 2;
  }

 private:
  static constexpr size_t kSampleSize = 16384;

  std::vector<double> sample_;
  std::mt19937_64 random_;
  int64_t count_ = 0;
  double least_ = INFINITY;
};

// getrusage would report the parent's peak, if that was higher.
double PeakResidentMebibytes() {
  std::ifstream status("/proc/self/status");
  for (std::string word; status >> word;) {
    if (double kibibytes = 0; word == "VmHWM:" && status >> kibibytes) return kibibytes / 1024;
  }
  return NAN;
}

void PrintReport(const Json& report) {
  const auto figure = [&](const char* key) { return report[key].get<double>(); };
  fmt::print("inputs     {}\n", Printable(report["inputs"].get<std::string>()));
  fmt::print("load       {:.3f} ms\n", figure("load_ms"));
  fmt::print("first run  {:.3f} ms\n", figure("first_ms"));
  fmt::print("median     {:.3f} ms over {:.0f} runs\n", figure("median_ms"), figure("runs"));
  fmt::print("fastest    {:.3f} ms\n", figure("min_ms"));
  if (figure("replays") > 0) fmt::print("replayed   {:.0f} calls\n", figure("replays"));
  fmt::print("peak RSS   {:.1f} MiB\n", figure("peak_rss_mb"));
  if (report.contains("profile")) PrintProfile(report);
}

void Bench(const std::string& path) {
  const ModelOptions options = ModelOptionsFromFlags();
  Clock::time_point start = Clock::now();
  const Model model(path, options);
  const double load_ms = MillisecondsSince(start);

  const Workload workload(model, FLAGS_inputs, options.limits);
  const double first_ms = workload.Run(nullptr);

  const bool tracing = !FLAGS_trace.empty();
  Profiler profiler = tracing ? Profiler() : Profiler(/*max_events=*/0);
  Timings timings;
  start = Clock::now();
  do {
    timings.Add(workload.Run(FLAGS_profile || tracing ? &profiler : nullptr));
  } while (MillisecondsSince(start) < FLAGS_seconds * 1e3);

  Json report = {{"inputs", workload.source()}, {"load_ms", load_ms},
                 {"first_ms", first_ms},        {"median_ms", timings.Median()},
                 {"min_ms", timings.least()},   {"runs", timings.count()},
                 {"replays", model.replays()},  {"peak_rss_mb", PeakResidentMebibytes()}};
  if (FLAGS_profile) {  // last, since measuring the peak takes much memory
    DeviceContextManager contexts({.threads = options.threads, .isa = options.isa});
    AddProfile(profiler, timings.count(), bench::MeasurePeak(contexts.Get(options.device)), report);
  }
  if (tracing) WriteTrace(profiler, FLAGS_trace);
  if (FLAGS_json) return fmt::print("{}\n", ToText(report));
  PrintReport(report);
}

}  // namespace

Command BenchCommand() {
  return {.name = "bench",
          .summary = "Time a model, on given or made-up inputs",
          .operand = "MODEL",
          .flags = WithInferenceFlags({"inputs", "seconds", "json", "profile", "trace"}),
          .execute = Bench};
}

}  // namespace scull::cli
