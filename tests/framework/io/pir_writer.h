// Pieces of JSON, from which tests put small PIR programs together.
//
//   Program({Data(1, "x"), Full(2, "3"), Op("1.scale", {1, 2}, {Result(3)}), Fetch(3)})
#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tests/framework/io/files.h"

namespace scull::test::pir {

using Texts = std::vector<std::string>;

std::string TensorType(const std::string& element = "f32", const std::string& dims = "-1");
std::string ListType(int members);
std::string Result(int id, const std::string& type = TensorType());

// `kind` is such as "0.a_i32", and `data` is JSON.
std::string Attr(const std::string& name, const std::string& kind, const std::string& data);
std::string ArrayAttr(const std::string& name, const std::vector<int64_t>& integers);

std::string Op(const std::string& tag, const std::vector<int>& operands, const Texts& results,
               const Texts& attributes = {}, const Texts& regions = {});
std::string Data(int id, const std::string& name, const std::string& type = TensorType());
std::string Parameter(int id, const std::string& name, const std::string& type,
                      bool persistable = true);
std::string Full(int id, const std::string& value);
std::string FullIntArray(int id, const std::vector<int64_t>& integers);
std::string Yield(const std::vector<int>& operands);
// The output is named "outCOLUMN".
std::string Fetch(int operand, int column = 0);

// Its arguments are float32 tensors.
std::string Region(const Texts& ops, const std::vector<int>& arguments = {});
std::string Program(const Texts& ops);

// Writes inference.json and inference.pdiparams, and returns the folder's path.
std::string Save(const TemporaryFolder& folder, const std::string& program,
                 const std::string& weights = "");

}  // namespace scull::test::pir
