// The one file of the library that includes the JSON parser, which is slow to compile. Copying or
// printing a Json recurses without limit, so nothing here does either.
#include "paddle/fluid/framework/io/pir_program.h"

#include <algorithm>
#include <limits>
#include <nlohmann/json.hpp>

#include "paddle/fluid/framework/io/parsed_program.h"
#include "paddle/fluid/framework/type_codes.h"

namespace scull::io {
namespace {

using Json = nlohmann::json;

const Json& Field(const Json& object, const char* key) {
  SCULL_ENFORCE(object.is_object(), "expected an object with \"{}\", got {}", key,
                object.type_name());
  const auto found = object.find(key);
  SCULL_ENFORCE(found != object.end(), "\"{}\" is missing", key);
  return *found;
}

const Json::array_t& AsList(const Json& json, const char* what, size_t least = 0) {
  SCULL_ENFORCE(json.is_array(), "\"{}\" must be an array, got {}", what, json.type_name());
  SCULL_ENFORCE(json.size() >= least, "\"{}\" has {} of its {} items", what, json.size(), least);
  return json.get_ref<const Json::array_t&>();
}

const Json::array_t& List(const Json& object, const char* key, size_t least = 0) {
  return AsList(Field(object, key), key, least);
}

const std::string& AsText(const Json& json) {
  SCULL_ENFORCE(json.is_string(), "expected a string, got {}", json.type_name());
  return json.get_ref<const std::string&>();
}

// What an op, a type or an attribute is.
const std::string& Tag(const Json& object) { return AsText(Field(object, "#")); }

int64_t AsInteger(const Json& json) {
  SCULL_ENFORCE(json.is_number(), "expected an integer, got {}", json.type_name());
  SCULL_ENFORCE(json.is_number_integer() &&
                    !(json.is_number_unsigned() && json.get<uint64_t>() > uint64_t{INT64_MAX}),
                "expected a 64-bit integer, got {:#}", json.get<double>());
  return json.get<int64_t>();
}

double AsReal(const Json& json) {
  SCULL_ENFORCE(json.is_number(), "expected a number, got {}", json.type_name());
  return json.get<double>();
}

bool AsFlag(const Json& json) {
  return json.is_boolean() ? json.get<bool>() : AsInteger(json) != 0;
}

std::vector<int64_t> AsIntegers(const Json::array_t& items) {
  std::vector<int64_t> integers(items.size());
  std::transform(items.begin(), items.end(), integers.begin(), AsInteger);
  return integers;
}

// Types

struct ElementType {
  std::string_view tag;   // in a tensor's type
  std::string_view name;  // in an attribute
  int64_t code;           // in ProgramDesc
};

constexpr ElementType kElementTypes[] = {
    {"0.t_bool", "bool", 0},        {"0.t_i16", "int16", 1},
    {"0.t_i32", "int32", 2},        {"0.t_i64", "int64", 3},
    {"0.t_index", "int64", 3},      {"0.t_f16", "float16", 4},
    {"0.t_f32", "float32", 5},      {"0.t_f64", "float64", 6},
    {"0.t_ui8", "uint8", 20},       {"0.t_i8", "int8", 21},
    {"0.t_bf16", "bfloat16", 22},   {"0.t_c64", "complex64", 23},
    {"0.t_c128", "complex128", 24}, {"NULL", "Undefined(ALL_DTYPE)", -1}};

Value ParseTensorType(const Json& type, const std::string& name) {
  if (Tag(type) == "0.t_dtensor") {
    const Json::array_t& parts = List(type, "D", 2);
    const std::vector<int64_t> dims = AsIntegers(AsList(parts[1], "dims"));
    for (const ElementType& element : kElementTypes) {
      const std::optional<DataType> dtype = TypeOfCode(element.code);
      if (element.tag == Tag(parts[0]) && dtype && std::ssize(dims) <= Shape::kMaxRank) {
        return {.name = name, .dtype = *dtype, .shape = Shape(dims)};
      }
    }
  }
  return {.name = name, .kind = ValueKind::kOther};
}

PirValue ParseValue(const Json& json, const char* id_key) {
  PirValue value{.id = AsInteger(Field(json, id_key))};
  const std::string name = fmt::format("%{}", value.id);
  const Json& type = Field(json, "TT");
  if (Tag(type) != "0.t_vec") return {value.id, {ParseTensorType(type, name)}};
  for (const Json& member : List(type, "D")) {
    value.tensors.push_back(
        ParseTensorType(member, fmt::format("{}[{}]", name, value.tensors.size())));
  }
  return value;
}

// Attributes

double ParseReal(const Json& json) {
  if (!json.contains("VD")) return AsReal(Field(json, "D"));
  const std::string& word = AsText(Field(json, "VD"));
  using Real = std::numeric_limits<double>;
  if (word == "NaN") return Real::quiet_NaN();
  SCULL_ENFORCE(word == "INF" || word == "-INF", "expected NaN, INF or -INF, got '{}'", word);
  return word == "INF" ? Real::infinity() : -Real::infinity();
}

// A kind that scull has no use for becomes its tag, which no operator will take for a number.
Attribute ParseSingle(const Json& json) {
  const std::string& kind = Tag(json);
  if (kind == "0.a_f32" || kind == "0.a_f64") return ParseReal(json);
  if (kind == "0.a_bool") return AsFlag(Field(json, "D"));
  if (kind == "0.a_str" || kind == "1.a_layout") return AsText(Field(json, "D"));
  if (kind == "1.a_intarray") return AsIntegers(List(json, "D"));
  if (kind == "0.a_i32" || kind == "0.a_i64" || kind == "0.a_index") {
    return AsInteger(Field(json, "D"));
  }
  if (kind == "1.a_dtype") {
    for (const ElementType& element : kElementTypes) {
      if (element.name == AsText(Field(json, "D"))) return element.code;
    }
  } else if (kind == "1.a_scalar") {
    const Json& number = List(json, "D", 2)[1];
    if (number.is_boolean()) return AsFlag(number);
    if (number.is_number_integer()) return AsInteger(number);
    if (number.is_number()) return AsReal(number);
  }
  return kind;
}

// An array becomes the narrowest list that holds all of its items.
Attribute ParseAttribute(const Json& json) {
  if (Tag(json) != "0.a_array") return ParseSingle(json);
  const Json::array_t& items = List(json, "D");
  std::vector<int64_t> integers;
  std::vector<double> reals;
  std::vector<std::string> texts;
  for (const Json& item : items) {
    Attribute value = ParseSingle(item);
    if (const auto* flag = std::get_if<bool>(&value)) value = int64_t{*flag};
    if (const auto* integer = std::get_if<int64_t>(&value)) {
      reals.push_back(static_cast<double>(integers.emplace_back(*integer)));
    }
    if (const auto* real = std::get_if<double>(&value)) reals.push_back(*real);
    if (const auto* text = std::get_if<std::string>(&value)) texts.push_back(*text);
  }
  if (integers.size() == items.size()) return integers;
  if (reals.size() == items.size()) return reals;
  if (texts.size() == items.size()) return texts;
  return Tag(json);
}

Attributes ParseAttributes(const Json::array_t& items) {
  Attributes attributes;
  for (const Json& item : items) {
    const std::string& name = AsText(Field(item, "N"));
    if (name == "struct_name" || name == "place" || name.starts_with('@')) continue;
    try {
      attributes.Set(name, ParseAttribute(Field(item, "AT")));
    } catch (const Error& error) {
      Fail(error.code(), "the attribute {}: {}", name, error.what());
    }
  }
  return attributes;
}

// Ops and blocks

std::string OpName(const std::string& tag) {
  constexpr std::pair<std::string_view, const char*> kDialects[] = {
      {"0.", "builtin."}, {"1.", ""}, {"2.", "cf."}, {"3.", "custom_op."}, {"4.", "dist_op."}};
  for (const auto& [number, dialect] : kDialects) {
    if (tag.starts_with(number)) return dialect + tag.substr(number.size());
  }
  return tag == "p" ? "builtin.parameter" : tag;
}

void ParseParameter(const Json& json, PirOp& op) {
  op.results.push_back(ParseValue(Field(json, "O"), "%"));
  op.attributes.Set("name", AsText(List(json, "A", 4)[3]));
  // A program that was not saved as trainable has no such flags.
  op.attributes.Set("persistable", !json.contains("OA") || AsFlag(List(json, "OA", 1)[0]));
}

PirBlock ParseRegion(const Json& region, int depth, const Limits& limits);

void ParseOp(const Json& json, int depth, const Limits& limits, PirOp& op) {
  op.name = OpName(Tag(json));
  if (Tag(json) == "p") return ParseParameter(json, op);
  for (const Json& operand : List(json, "I")) op.operands.push_back(AsInteger(Field(operand, "%")));
  for (const Json& result : List(json, "O")) op.results.push_back(ParseValue(result, "%"));
  op.attributes = ParseAttributes(List(json, "A"));
  if (!json.contains("regions")) return;
  for (const Json& region : List(json, "regions")) {
    op.bodies.push_back(ParseRegion(region, depth + 1, limits));
  }
}

PirBlock ParseRegion(const Json& region, int depth, const Limits& limits) {
  CheckDepth(depth, limits);
  const Json::array_t& blocks = List(region, "blocks");
  SCULL_ENFORCE(blocks.size() <= 1, "a region must have one block, got {}", blocks.size());
  PirBlock block;
  if (blocks.empty()) return block;
  for (const Json& argument : List(blocks[0], "args")) {
    block.arguments.push_back(ParseValue(argument, "#"));
  }
  for (const Json& op : List(blocks[0], "ops")) {
    try {
      ParseOp(op, depth, limits, block.ops.emplace_back());
    } catch (const Error& error) {
      RethrowAtOp(block.ops.size() - 1, block.ops.back().name, error);
    }
  }
  return block;
}

Json ParseJson(std::string_view text) {
  try {
    return Json::parse(text.begin(), text.end());
  } catch (const Json::exception& error) {
    // Without the parser's error number, and the bytes that it quotes, which may be anything.
    std::string_view reason = error.what();
    reason.remove_prefix(reason.find(' ') + 1);
    Fail(ErrorCode::kInvalidArgument, "it is not valid JSON: {:.200}",
         reason.substr(0, reason.find("; last read")));
  }
}

}  // namespace

PirBlock ParsePir(std::string_view json, const Limits& limits) {
  const Json file = ParseJson(json);
  SCULL_ENFORCE(file.contains("base_code") && AsText(Field(file["base_code"], "magic")) == "pir",
                "it is not a Paddle program: expected a \"base_code\" whose magic is \"pir\"");
  return ParseRegion(List(Field(file, "program"), "regions", 1)[0], /*depth=*/0, limits);
}

void RethrowAtOp(size_t index, std::string_view name, const Error& error) {
  if (name.empty()) Fail(error.code(), "op {}: {}", index, error.what());
  Fail(error.code(), "op {} ({}): {}", index, name, error.what());
}

}  // namespace scull::io
