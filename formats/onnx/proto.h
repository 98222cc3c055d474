// The messages of onnx.proto, as far as running a model needs them. Each refers to the bytes that
// it was parsed from. Nested messages stay unparsed bytes, so that parsing never recurses.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "capture/program/code.h"

namespace stitchjit::formats::onnx {

using Bytes = std::string_view;

// Thrown by parsing. The text says what is wrong with the file.
struct Damage : std::runtime_error {
  using runtime_error::runtime_error;
};

// The text itself if it is UTF-8 without control characters, and otherwise with escapes.
std::string Printable(Bytes text);

struct TensorProto {
  explicit TensorProto(Bytes message);
  // The elements of a tensor that has no `raw`. A float is given as its bits.
  static std::vector<uint64_t> Numbers(Bytes message);

  Bytes name;
  int64_t dtype = 0;
  ir::Shape shape;
  std::optional<Bytes> raw;  // Raw data, or packed floats, which have the same layout.
  bool is_external = false;
  Bytes location, offset, length;
};

struct ValueInfoProto {
  explicit ValueInfoProto(Bytes message);

  Bytes name;
  const char* kind = nullptr;  // Such as "sequence". Null for a tensor, or if unstated.
  int64_t dtype = 0;
  std::optional<std::vector<capture::Port::Axis>> axes;
};

struct AttributeProto {
  // The numbers are ONNX's.
  enum Type : uint8_t {
    kFloat = 1,
    kInt,
    kString,
    kTensor,
    kGraph,
    kFloats,
    kInts,
    kStrings,
    kSparseTensor = 11,
  };

  explicit AttributeProto(Bytes message);

  Bytes name;
  Bytes reference;  // In a function: the name of the call's attribute that supplies the value.
  int64_t type = 0;
  std::vector<double> reals;
  std::vector<int64_t> integers;
  std::vector<Bytes> texts;
  Bytes inner;  // A tensor or a graph.
};

struct NodeProto {
  explicit NodeProto(Bytes message);

  Bytes name, op, domain, overload;
  std::vector<Bytes> inputs, outputs, attributes;
};

struct GraphProto {
  explicit GraphProto(Bytes message);

  std::vector<Bytes> nodes, initializers, sparse_initializers, inputs, outputs;
};

struct Opset {
  Bytes domain;  // Empty for the standard's.
  int64_t version = 0;
};

struct FunctionProto {
  explicit FunctionProto(Bytes message);

  Bytes name, domain, overload;
  std::vector<Bytes> inputs, outputs, defaults, nodes;
  std::vector<Opset> opsets;
};

struct ModelProto {
  explicit ModelProto(Bytes message);

  int64_t ir_version = 0;
  Bytes graph;
  std::vector<Opset> opsets;
  std::vector<Bytes> functions;
};

}  // namespace stitchjit::formats::onnx
