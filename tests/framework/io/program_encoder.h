// Writes small models as Paddle would save them.
//
//   ProgramEncoder writer;
//   writer.Input("x", DataType::kFloat32, {-1, 2});
//   writer.Parameter("w", TensorOf<float>({2, 1}, {3, 4}));
//   writer.Op("mul", {{"X", {"x"}}, {"Y", {"w"}}}, {{"Out", {"y"}}}, {{"x_num_col_dims", 1}});
//   writer.Output("y");
//   const TemporaryFolder folder;
//   const Model model(writer.Save(folder.path()));
//
// It encodes the bytes itself, so that it checks the reader's schema instead of sharing it.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "paddle/fluid/framework/selected_rows.h"
#include "tests/framework/io/files.h"

namespace scull::test {

template <typename T>
Tensor TensorOf(const Shape& shape, const std::vector<T>& values) {
  Tensor tensor(kDataTypeOf<T>, shape);
  SCULL_ENFORCE(std::ssize(values) == tensor.numel(), "{} values for {}", values.size(), tensor);
  std::copy(values.begin(), values.end(), tensor.data<T>());
  return tensor;
}

enum class FileLayout {
  kSeparate,  // __model__ and a file per parameter
  kCombined,  // __model__ and __params__
  kPrefix,    // inference.pdmodel and inference.pdiparams
};

class ProgramEncoder {
 public:
  // clang-format off
  struct Body { int block; };
  struct VariableName { std::string name; };
  // The type and value fields of an attribute, as they go into the file.
  struct Encoded { std::string bytes; };
  // clang-format on
  using AttributeValue = std::variant<bool, int64_t, double, std::string, std::vector<int64_t>,
                                      std::vector<double>, Body, VariableName, Encoded>;
  using AttributeMap = std::map<std::string, AttributeValue>;
  using SlotMap = std::map<std::string, std::vector<std::string>>;

  ProgramEncoder();

  void Input(const std::string& name, DataType dtype, const Shape& shape, int lod_levels = 0);
  void Output(const std::string& name);
  // The program declares it as `declared`, if that is given.
  void Parameter(const std::string& name, const Tensor& value,
                 std::optional<DataType> declared = {});
  // A parameter stored as SelectedRows.
  void Parameter(const std::string& name, const SelectedRows& value);
  void Variable(const std::string& name, DataType dtype, const Shape& shape, int lod_levels = 0);
  void TensorArray(const std::string& name);

  // Outputs that are not yet declared become float32 variables of the current block.
  void Op(const std::string& type, const SlotMap& inputs, const SlotMap& outputs,
          const AttributeMap& attributes = {});

  // What is added between these two goes into a new block.
  void BeginBody();
  Body EndBody();

  std::string Program() const;
  // Returns `folder`, which it creates if need be.
  std::string Save(const std::string& folder, FileLayout layout = FileLayout::kPrefix) const;

 private:
  struct Block {
    int parent;
    std::string variables;
    std::string ops;
  };

  void Declare(const std::string& name, const std::string& type, bool persistable);

  std::vector<Block> blocks_;
  int current_ = 0;
  int inputs_ = 0;
  int outputs_ = 0;
  std::set<std::string> declared_;
  std::map<std::string, std::string> records_;
};

// The bytes of a tensor in a weights file.
std::string TensorRecord(const Tensor& tensor);
std::string SelectedRowsRecord(const SelectedRows& sparse);

// Protobuf fields.
std::string IntegerField(int number, int64_t value);
std::string DoubleField(int number, double value);
std::string BytesField(int number, const std::string& bytes);

}  // namespace scull::test
