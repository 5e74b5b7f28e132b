// Runs a target without libFuzzer, on seeded mutations of its seeds.
//
//   NAME_fuzz RUNS [FIRST]   tries the inputs with these numbers, and saves each one that fails
//   NAME_fuzz FILE           tries a saved one
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <new>
#include <random>

#include "paddle/fluid/platform/enforce.h"
#include "tests/framework/io/files.h"
#include "tests/fuzz/fuzz_target.h"
#include "tests/harness/sanitizers.h"

namespace scull::test::fuzz {
namespace {

void MutateBytes(std::string& bytes, std::mt19937_64& random) {
  constexpr uint64_t kEdges[] = {0, 1, 0x7f, 0x80, INT32_MAX, 1ULL << 40, INT64_MAX, UINT64_MAX};
  constexpr std::string_view kNumbers[] = {"0", "-1", "9", "2147483648", "1e999", "[]", "null"};
  if (bytes.empty()) return;
  const size_t at = random() % bytes.size();
  const size_t count = std::min<size_t>(1 + random() % 32, bytes.size() - at);
  switch (random() % 7) {
    case 0:
      bytes[at] = static_cast<char>(bytes[at] ^ (1 << random() % 8));
      break;
    case 1:
      std::generate_n(&bytes[at], count, [&] { return static_cast<char>(random()); });
      break;
    case 2:
      std::copy_n(reinterpret_cast<const char*>(&kEdges[random() % std::size(kEdges)]),
                  std::min(count, size_t{1} << random() % 4), &bytes[at]);
      break;
    case 3:
      bytes.erase(at, random() % 8 == 0 ? bytes.npos : count);
      break;
    case 4:
      bytes.insert(random() % bytes.size(), bytes.substr(at, count));
      break;
    case 5:
      if (const size_t digit = bytes.find_first_of("0123456789", at); digit != bytes.npos) {
        bytes.replace(digit, 1, kNumbers[random() % std::size(kNumbers)]);
      }
      break;
    default:
      bytes[at] = static_cast<char>(random());
  }
}

// The seeds themselves come first.
std::string InputNumber(uint64_t number, const std::vector<std::string>& seeds) {
  std::string input = seeds[number % seeds.size()];
  if (number < seeds.size()) return input;
  std::mt19937_64 random(number);
  for (uint64_t left = 1 + random() % 3; left > 0; --left) MutateBytes(input, random);
  return input;
}

// Makes a huge allocation end the process. A sanitizer needs the addresses, and has its own bound.
void BoundMemory() {
  if (kSanitized) return;
  constexpr rlimit kGibibyte = {rlim_t{1} << 30, rlim_t{1} << 30};
  setrlimit(RLIMIT_DATA, &kGibibyte);
  std::set_new_handler(std::abort);
}

// The reason for a refusal, or nothing. A hang ends the process.
std::string Attempt(const std::string& input) {
  constexpr itimerval kProcessorTime = {.it_value = {.tv_sec = kSanitized ? 100 : 3}};
  setitimer(ITIMER_PROF, &kProcessorTime, nullptr);
  try {
    Try(input);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

// A child does the work, so that another can go on after an input that ends it.
int Explore(const std::string& name, uint64_t first, uint64_t end) {
  const std::vector<std::string> seeds = Seeds();
  struct Progress {
    std::atomic<uint64_t> next;
    std::atomic<uint64_t> accepted;
  };
  auto& progress = *new (mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE,
                              MAP_SHARED | MAP_ANONYMOUS, -1, 0)) Progress();
  int findings = 0;
  for (progress.next = first; progress.next < end; ++progress.next) {
    std::fflush(stdout);
    if (fork() == 0) {
      for (; progress.next < end; ++progress.next) {
        if (Attempt(InputNumber(progress.next, seeds)).empty()) ++progress.accepted;
      }
      _exit(EXIT_SUCCESS);
    }
    int status = -1;
    wait(&status);
    if (status == 0) break;
    const uint64_t number = progress.next;
    const std::string file = std::filesystem::absolute(fmt::format("{}-{}", name, number));
    WriteFile(file, InputNumber(number, seeds));
    fmt::print("status {}: {}\n", status, file);
    ++findings;
  }
  const uint64_t accepted = progress.accepted;
  fmt::print("{} inputs, {} accepted, {} findings\n", end - first, accepted, findings);
  return findings == 0 && accepted > 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

}  // namespace
}  // namespace scull::test::fuzz

int main(int argc, char** argv) {
  using namespace scull::test;  // NOLINT(google-build-using-namespace)
  if (argc < 2) {
    fmt::print(stderr, "Usage: {0} RUNS [FIRST], or {0} FILE\n", argv[0]);
    return 2;
  }
  fuzz::BoundMemory();
  if (std::filesystem::is_regular_file(argv[1])) {
    const std::string refusal = fuzz::Attempt(ReadFile(argv[1]));
    fmt::print("{}\n", refusal.empty() ? "accepted" : refusal);
    return EXIT_SUCCESS;
  }
  const uint64_t first = argc > 2 ? std::stoull(argv[2]) : 0;
  return fuzz::Explore(std::filesystem::path(argv[0]).filename(), first,
                       first + std::stoull(argv[1]));
}
