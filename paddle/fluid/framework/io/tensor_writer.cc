#include "paddle/fluid/framework/io/tensor_writer.h"

#include "paddle/fluid/framework/io/program_types.h"

namespace scull::io {

void WriteTensor(OutputFile& file, const Tensor& tensor) {
  SCULL_ENFORCE(tensor.defined() && !tensor.place().is_gpu(),
                "only a tensor on the host can be saved");
  constexpr uint32_t kVersion = 0;
  file.Write(kVersion);
  file.Write<uint64_t>(tensor.lod().levels());
  for (int level = 0; level < tensor.lod().levels(); ++level) {
    const Offsets offsets = tensor.lod()[level];
    file.Write<uint64_t>(offsets.size_bytes());
    file.Write(offsets.data(), offsets.size_bytes());
  }

  const std::string type = ToTensorType(tensor.dtype(), tensor.shape()).SerializeAsString();
  file.Write(kVersion);
  file.Write(static_cast<int32_t>(type.size()));
  file.Write(type.data(), type.size());

  if (tensor.contiguous()) return file.Write(tensor.raw_data(), tensor.bytes());
  const int64_t size = SizeOf(tensor.dtype());
  for (int64_t row = 0; row < tensor.rows(); ++row) {
    file.Write(tensor.raw_data() + row * tensor.row_stride() * size, tensor.columns() * size);
  }
}

}  // namespace scull::io
