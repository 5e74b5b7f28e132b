#include "paddle/fluid/framework/data_type.h"

namespace scull {
namespace {

struct Traits {
  std::string_view name;
  int64_t size;
};

constexpr Traits kTraits[] = {{"bool", 1},    {"int8", 1},   {"uint8", 1},   {"int16", 2},
                              {"int32", 4},   {"int64", 8},  {"float16", 2}, {"bfloat16", 2},
                              {"float32", 4}, {"float64", 8}};

}  // namespace

int64_t SizeOf(DataType type) { return kTraits[static_cast<int>(type)].size; }

std::string_view ToString(DataType type) { return kTraits[static_cast<int>(type)].name; }

}  // namespace scull
