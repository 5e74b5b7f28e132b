#include "tests/framework/io/pir_writer.h"

#include <fmt/core.h>

namespace scull::test::pir {
namespace {

// A JSON array. `pattern` turns each item into JSON.
template <typename T>
std::string Array(const std::vector<T>& items, const std::string& pattern = "{}") {
  std::string text;
  for (const T& item : items) {
    text += (text.empty() ? "" : ",") + fmt::format(fmt::runtime(pattern), item);
  }
  return "[" + text + "]";
}

std::string Tagged(const std::string& tag, const std::string& data) {
  return fmt::format(R"({{"#":"{}","D":{}}})", tag, data);
}

std::string Name(const std::string& name) { return Attr("name", "0.a_str", '"' + name + '"'); }

}  // namespace

std::string TensorType(const std::string& element, const std::string& dims) {
  return Tagged("0.t_dtensor",
                fmt::format(R"([{{"#":"0.t_{}"}},[{}],"NCHW",[],0])", element, dims));
}

std::string ListType(int members) { return Tagged("0.t_vec", Array(Texts(members, TensorType()))); }

std::string Result(int id, const std::string& type) {
  return fmt::format(R"({{"%":{},"TT":{}}})", id, type);
}

std::string Attr(const std::string& name, const std::string& kind, const std::string& data) {
  return fmt::format(R"({{"AT":{},"N":"{}"}})", Tagged(kind, data), name);
}

std::string ArrayAttr(const std::string& name, const std::vector<int64_t>& integers) {
  return Attr(name, "0.a_array", Array(integers, R"({{"#":"0.a_i64","D":{}}})"));
}

std::string Op(const std::string& tag, const std::vector<int>& operands, const Texts& results,
               const Texts& attributes, const Texts& regions) {
  return fmt::format(R"({{"#":"{}","A":{},"I":{},"O":{}{}}})", tag, Array(attributes),
                     Array(operands, R"({{"%":{}}})"), Array(results),
                     regions.empty() ? "" : R"(,"regions":)" + Array(regions));
}

std::string Data(int id, const std::string& name, const std::string& type) {
  return Op("1.data", {}, {Result(id, type)}, {Name(name)});
}

std::string Parameter(int id, const std::string& name, const std::string& type, bool persistable) {
  return fmt::format(R"({{"#":"p","A":[0,1,1,"{}"],"O":{},"OA":[{:d},0,1]}})", name,
                     Result(id, type), persistable);
}

std::string Full(int id, const std::string& value) {
  return Op("1.full", {}, {Result(id)},
            {Attr("shape", "1.a_intarray", "[1]"), Attr("value", "0.a_f64", value),
             Attr("dtype", "1.a_dtype", R"("float32")")});
}

std::string FullIntArray(int id, const std::vector<int64_t>& integers) {
  return Op("1.full_int_array", {}, {Result(id, TensorType("i64"))},
            {ArrayAttr("value", integers), Attr("dtype", "1.a_dtype", R"("int64")")});
}

std::string Yield(const std::vector<int>& operands) { return Op("2.yield", operands, {}); }

std::string Fetch(int operand, int column) {
  const std::string number = std::to_string(column);
  return Op("1.fetch", {operand}, {Result(1000 + column)},
            {Name("out" + number), Attr("col", "0.a_i32", number)});
}

std::string Region(const Texts& ops, const std::vector<int>& arguments) {
  Texts declared;
  declared.reserve(arguments.size());
  for (const int id : arguments) {
    declared.push_back(fmt::format(R"({{"#":{},"TT":{}}})", id, TensorType()));
  }
  return fmt::format(R"({{"blocks":[{{"args":{},"ops":{}}}]}})", Array(declared), Array(ops));
}

std::string Program(const Texts& ops) {
  return R"({"base_code":{"magic":"pir","trainable":true,"version":4},"program":{"regions":[)" +
         Region(ops) + "]}}";
}

std::string Save(const TemporaryFolder& folder, const std::string& program,
                 const std::string& weights) {
  WriteFile(folder / "inference.json", program);
  WriteFile(folder / "inference.pdiparams", weights);
  return folder.path();
}

}  // namespace scull::test::pir
