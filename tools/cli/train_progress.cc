#include "tools/cli/train_progress.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <cstdio>

#include "paddle/fluid/platform/collective/environment.h"

namespace scull::cli {
namespace {

using namespace std::chrono_literals;

std::string Duration(double seconds) {
  const int64_t whole = std::llround(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

}  // namespace

// mpirun gives each rank a terminal, even if its own output goes to a file.
TrainProgress::TrainProgress(int64_t done, int64_t total, int64_t epochs)
    : terminal_(isatty(STDOUT_FILENO) != 0 && collective::DetectLaunch().variable == nullptr),
      first_(done),
      total_(total),
      epochs_(epochs),
      done_(done) {}

TrainProgress::~TrainProgress() {
  if (terminal_ && done_ > first_) std::fputs("\n", stdout);
}

void TrainProgress::Step(int64_t epoch, double loss) {
  ++done_;
  // The last line shows the last step alone, however long ago the one before it was.
  const bool last = done_ == total_;
  steps_ = last ? 1 : steps_ + 1;
  loss_sum_ = last ? loss : loss_sum_ + loss;
  const Clock::time_point now = Clock::now();
  if (done_ > first_ + 1 && !last && now - shown_ < (terminal_ ? 200ms : 10s)) return;

  const double seconds = std::chrono::duration<double>(now - start_).count();
  const double each = seconds / static_cast<double>(done_ - first_);
  const std::string line =
      fmt::format("epoch {}/{}  step {}/{}  loss {:.6g}  {:.1f} ms/step  {}", epoch + 1, epochs_,
                  done_, total_, loss_sum_ / static_cast<double>(steps_), 1000 * each,
                  last ? "took " + Duration(seconds)
                       : Duration(each * static_cast<double>(total_ - done_)) + " left");
  // Not fmt::print, which throws: a full log must not end the training.
  std::printf(terminal_ ? "\r%s\033[K" : "%s\n", line.c_str());
  std::fflush(stdout);
  shown_ = now;
  steps_ = 0;
  loss_sum_ = 0;
}

}  // namespace scull::cli
