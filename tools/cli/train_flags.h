// The flags of scull train that say how to train.
#pragma once

#include <string>
#include <vector>

#include "paddle/fluid/training/trainer.h"

namespace scull::cli {

// The command's own flags and those behind TrainerOptionsFromFlags.
std::vector<std::string> WithTrainerFlags(std::vector<std::string> flags);

// Throws UsageError if one of them is missing, out of range, or another optimiser's.
TrainerOptions TrainerOptionsFromFlags();

}  // namespace scull::cli
