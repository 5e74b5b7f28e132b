// Internal: writes the records that tensor_record.h describes and reads.
#pragma once

#include "paddle/fluid/framework/io/output_file.h"
#include "paddle/fluid/framework/tensor.h"

namespace scull::io {

// Appends a tensor that is on the host, with its LoD, straight from its memory.
void WriteTensor(OutputFile& file, const Tensor& tensor);

}  // namespace scull::io
