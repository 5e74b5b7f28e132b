// Internal.
#pragma once

#include "paddle/fluid/training/gradient_exchange.h"

namespace scull::training {

// What one batch or several make of the current parameters: the mean loss, the number of its terms
// as the weight, and an entry for each of StepGraph::parameters. That of a statistic is not a
// gradient but its updated value, which is averaged over batches just the same. A sparse
// gradient has each row once, in ascending order.
using Outcome = GradientExchange::Result;
using Entry = GradientExchange::Gradient;

}  // namespace scull::training
