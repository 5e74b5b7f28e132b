// Internal: what environment variables say about the job.
#pragma once

#include <cstdlib>

#include "paddle/fluid/platform/enforce.h"

namespace scull::collective {

// Null if it is unset or empty.
inline const char* Variable(const char* name) {
  const char* text = std::getenv(name);  // NOLINT(concurrency-mt-unsafe)
  return text != nullptr && *text != '\0' ? text : nullptr;
}

inline double PositiveVariable(const char* name, double fallback) {
  const char* text = Variable(name);
  if (text == nullptr) return fallback;
  char* end = nullptr;
  const double value = std::strtod(text, &end);
  SCULL_ENFORCE(*end == '\0' && value > 0, "{} must be a positive number, got '{}'", name, text);
  return value;
}

// What a launcher has told this process. With none, the job has a size of 1.
struct Launch {
  const char* variable = nullptr;
  double value = 1;  // the job's size, or failing that this process's rank
  bool is_rank = false;
};

inline Launch DetectLaunch() {
  // mpirun may run inside a Slurm step, so it comes first. SLURM_NTASKS would not do: a batch
  // script has it too, and runs once.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (Variable(name) != nullptr) return {name, PositiveVariable(name, 0)};
  }
  for (const char* name : {"PMIX_RANK", "PMI_RANK"}) {
    if (const char* rank = Variable(name)) return {name, std::strtod(rank, nullptr), true};
  }
  return {};
}

}  // namespace scull::collective
