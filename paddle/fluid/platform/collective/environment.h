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

struct Launch {
  const char* variable = nullptr;  // that gave the launcher away; null if there is none
  double size = 1;                 // 0 if the launcher does not say
};

inline Launch DetectLaunch() {
  // mpirun may run inside a Slurm step, so it comes first. SLURM_NTASKS would not do: a batch
  // script has it too, and runs once.
  for (const char* name : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE", "SLURM_STEP_NUM_TASKS"}) {
    if (Variable(name) != nullptr) return {name, PositiveVariable(name, 0)};
  }
  for (const char* name : {"PMIX_RANK", "PMI_RANK"}) {
    if (Variable(name) != nullptr) return {name, 0};
  }
  return {};
}

}  // namespace scull::collective
