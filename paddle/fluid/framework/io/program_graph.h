// Internal: turns a program, whose operators overwrite named variables, into a Graph.
#pragma once

#include "paddle/fluid/framework/io/framework.pb.h"
#include "paddle/fluid/framework/io/parsed_program.h"

namespace scull::io {

ProgramGraph ToGraph(const proto::Program& program, const Limits& limits);

}  // namespace scull::io
