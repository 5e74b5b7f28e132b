// Internal: turns a program, whose operators overwrite named variables, into a Graph.
//
// A gradient operator becomes a node of the type "paddle.NAME_grad", which no operator has. Ours
// have other slots than Paddle's, and trust what their forward operator saved.
#pragma once

#include "paddle/fluid/framework/io/framework.pb.h"
#include "paddle/fluid/framework/io/parsed_program.h"

namespace scull::io {

ProgramGraph ToGraph(const proto::Program& program, const Limits& limits);

}  // namespace scull::io
