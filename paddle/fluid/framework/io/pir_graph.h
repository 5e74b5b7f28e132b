// Internal: turns a PIR program into the Graph that its ProgramDesc would give.
#pragma once

#include "paddle/fluid/framework/io/parsed_program.h"
#include "paddle/fluid/framework/io/pir_program.h"

namespace scull::io {

// An op that scull lacks becomes a node of the type "pir.NAME", which no operator has.
ProgramGraph ToGraph(const PirBlock& main, const Limits& limits);

}  // namespace scull::io
