#include "formats/onnx/ops/dtypes.h"

#include <iterator>

namespace stitchjit::formats::onnx {
namespace {

using enum ir::DType;

struct Entry {
  const char* name;
  std::optional<ir::DType> dtype = {};
};

constexpr Entry kByNumber[] = {
    {"UNDEFINED"},       {"FLOAT", kF32},  {"UINT8", kU8},     {"INT8", kI8},
    {"UINT16", kU16},    {"INT16", kI16},  {"INT32", kI32},    {"INT64", kI64},
    {"STRING"},          {"BOOL", kBool},  {"FLOAT16", kF16},  {"DOUBLE", kF64},
    {"UINT32", kU32},    {"UINT64", kU64}, {"COMPLEX64"},      {"COMPLEX128"},
    {"BFLOAT16", kBF16}, {"FLOAT8E4M3FN"}, {"FLOAT8E4M3FNUZ"}, {"FLOAT8E5M2"},
    {"FLOAT8E5M2FNUZ"},  {"UINT4"},        {"INT4"},           {"FLOAT4E2M1"},
    {"FLOAT8E8M0"},      {"UINT2"},        {"INT2"},           {"FLOAT6E2M3"},
    {"FLOAT6E3M2"},
};

bool IsListed(int64_t number) { return number >= 0 && number < std::ssize(kByNumber); }

}  // namespace

std::optional<ir::DType> DTypeOf(int64_t number) {
  return IsListed(number) ? kByNumber[number].dtype : std::nullopt;
}

std::string DTypeName(int64_t number) {
  return IsListed(number) ? kByNumber[number].name : "number " + std::to_string(number);
}

}  // namespace stitchjit::formats::onnx
