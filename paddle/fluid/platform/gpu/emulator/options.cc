#include <charconv>
#include <cstdlib>
#include <string_view>
#include <utility>

#include "paddle/fluid/platform/enforce.h"
#include "paddle/fluid/platform/gpu/emulator/emulator.h"

namespace scull::gpu::emulator {
namespace {

thread_local const Options* overriding = nullptr;

void ReadNumber(const char* variable, int* number) {
  const char* value = std::getenv(variable);
  if (value == nullptr) return;
  const std::string_view text = value;
  const auto [end, error] = std::from_chars(value, value + text.size(), *number);
  SCULL_ENFORCE(error == std::errc() && *end == '\0' && *number >= 0,
                "{} must be a whole number, but is '{}'", variable, text);
}

void ReadOrder(const char* variable, Order* order) {
  const char* value = std::getenv(variable);
  if (value == nullptr) return;
  const std::string_view text = value;
  SCULL_ENFORCE(text == "forward" || text == "reverse" || text == "shuffled",
                "{} must be forward, reverse or shuffled, but is '{}'", variable, text);
  *order = text == "forward"   ? Order::kForward
           : text == "reverse" ? Order::kReverse
                               : Order::kShuffled;
}

}  // namespace

Options CurrentOptions() {
  Options options;
  if (overriding != nullptr) {
    options = *overriding;
  } else {
    ReadNumber("SCULL_EMU_WARP_SIZE", &options.warp_size);
    ReadOrder("SCULL_EMU_ORDER", &options.order);
    ReadNumber("SCULL_EMU_SEED", &options.seed);
    ReadNumber("SCULL_EMU_DEVICES", &options.devices);
  }
  SCULL_ENFORCE(options.warp_size == 32 || options.warp_size == 64,
                "the emulator's warp size must be 32 or 64, but is {}", options.warp_size);
  return options;
}

ScopedOptions::ScopedOptions(const Options& options)
    : options_(options), outer_(std::exchange(overriding, &options_)) {}

ScopedOptions::~ScopedOptions() { overriding = outer_; }

}  // namespace scull::gpu::emulator
