#include "formats/onnx/proto.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <protozero/pbf_reader.hpp>

#include "absl/functional/function_ref.h"
#include "absl/strings/escaping.h"

namespace stitchjit::formats::onnx {
namespace {

using Wire = protozero::pbf_wire_type;

// One field of a message. Its wire type is checked, which protozero only asserts.
class Field {
 public:
  Field(protozero::pbf_reader& reader, const char* message) : reader_(reader), message_(message) {}

  uint32_t tag() const { return reader_.tag(); }
  bool is_packed() const { return reader_.wire_type() == Wire::length_delimited; }

  void Skip() { reader_.skip(); }
  int64_t Integer() { return Expect(Wire::varint).get_int64(); }
  Bytes Text() {
    const protozero::data_view view = Expect(Wire::length_delimited).get_view();
    return {view.data(), view.size()};
  }

  // Numbers that are `width` bytes wide, or varints for 0, be they packed or not.
  void Numbers(size_t width, absl::FunctionRef<void(uint64_t)> take) {
    if (!is_packed()) {
      return take(width == 0   ? Integer()
                  : width == 4 ? uint64_t{Expect(Wire::fixed32).get_fixed32()}
                               : Expect(Wire::fixed64).get_fixed64());
    }
    const Bytes packed = Text();
    if (width != 0 && packed.size() % width != 0) throw protozero::invalid_length_exception();
    const char* const end = packed.data() + packed.size();
    for (const char* next = packed.data(); next != end; next += width) {
      uint64_t number = width == 0 ? protozero::decode_varint(&next, end) : 0;
      std::memcpy(&number, next, width);
      take(number);
    }
  }

 private:
  protozero::pbf_reader& Expect(Wire wire) {
    if (reader_.wire_type() == wire) return reader_;
    throw Damage(absl::StrCat("field ", tag(), " of ", message_, " has the wrong wire type"));
  }

  protozero::pbf_reader& reader_;
  const char* message_;
};

// `visit` must read or skip each field.
void Parse(Bytes bytes, const char* message, absl::FunctionRef<void(Field&)> visit) {
  try {
    protozero::pbf_reader reader(bytes.data(), bytes.size());
    for (Field field(reader, message); reader.next();) visit(field);
  } catch (const protozero::end_of_buffer_exception&) {
    throw Damage(absl::StrCat(message, " is cut short"));
  } catch (const protozero::exception&) {
    throw Damage(absl::StrCat(message, " is not valid protobuf"));
  }
}

Bytes Domain(Field& field) {
  const Bytes domain = field.Text();
  return domain == "ai.onnx" ? "" : domain;
}

Opset ParseOpset(Bytes message) {
  Opset opset;
  Parse(message, "an opset", [&](Field& field) {
    switch (field.tag()) {
      case 1:
        opset.domain = Domain(field);
        break;
      case 2:
        opset.version = field.Integer();
        break;
      default:
        field.Skip();
    }
  });
  return opset;
}

void ParseExternalEntry(Bytes message, TensorProto& tensor) {
  Bytes key;
  Bytes value;
  Parse(message, "a tensor's external data", [&](Field& field) {
    if (field.tag() > 2) return field.Skip();
    (field.tag() == 1 ? key : value) = field.Text();
  });
  if (key == "location") tensor.location = value;
  if (key == "offset") tensor.offset = value;
  if (key == "length") tensor.length = value;
}

std::vector<capture::Port::Axis> ParseShape(Bytes message) {
  std::vector<capture::Port::Axis> axes;
  Parse(message, "a shape", [&](Field& entry) {
    if (entry.tag() != 1) return entry.Skip();
    if (axes.size() == ir::kMaxRank) throw Damage("a shape has too many axes");
    capture::Port::Axis& axis = axes.emplace_back();
    Parse(entry.Text(), "a dimension", [&](Field& field) {
      switch (field.tag()) {
        case 1:
          axis.size = std::max(field.Integer(), capture::Port::kDynamic);
          break;
        case 2:
          axis.name = Printable(field.Text());
          break;
        default:
          field.Skip();
      }
    });
  });
  return axes;
}

void ParseType(Bytes message, ValueInfoProto& info) {
  Parse(message, "a type", [&](Field& type) {
    switch (type.tag()) {
      case 4:
        info.kind = "sequence";
        break;
      case 5:
        info.kind = "map";
        break;
      case 7:
        info.kind = "opaque";
        break;
      case 8:
        info.kind = "sparse tensor";
        break;
      case 9:
        info.kind = "optional";
        break;
      default:
        break;
    }
    if (type.tag() != 1) return type.Skip();
    Parse(type.Text(), "a tensor's type", [&](Field& field) {
      switch (field.tag()) {
        case 1:
          info.dtype = field.Integer();
          break;
        case 2:
          info.axes = ParseShape(field.Text());
          break;
        default:
          field.Skip();
      }
    });
  });
}

// The length of the printable character that the text starts with, or 0.
size_t PrintableLength(Bytes text) {
  const auto first = static_cast<uint8_t>(text[0]);
  const size_t length = std::countl_one(first);
  if (length == 0) return first >= ' ' ? 1 : 0;
  if (length == 1 || length > std::min<size_t>(4, text.size())) return 0;
  uint32_t point = first & (0x7F >> length);
  for (const char next : text.substr(1, length - 1)) {
    if ((next & 0xC0) != 0x80) return 0;
    point = point << 6 | (next & 0x3F);
  }
  constexpr uint32_t kLeast[] = {0x80, 0x800, 0x10000};
  return point >= kLeast[length - 2] && point <= 0x10FFFF && point >> 11 != 0x1B ? length : 0;
}

}  // namespace

std::string Printable(Bytes text) {
  for (Bytes rest = text; !rest.empty();) {
    const size_t length = PrintableLength(rest);
    if (length == 0) return absl::CHexEscape({text.data(), text.size()});
    rest.remove_prefix(length);
  }
  return std::string(text);
}

TensorProto::TensorProto(Bytes message) {
  int float_fields = 0;
  Parse(message, "a tensor", [&](Field& field) {
    switch (field.tag()) {
      case 1:
        return field.Numbers(0, [&](uint64_t size) {
          if (shape.size() == ir::kMaxRank) throw Damage("a tensor has too many axes");
          shape.push_back(static_cast<int64_t>(size));
        });
      case 2:
        dtype = field.Integer();
        break;
      case 4:
      case 10:
        if (++float_fields == 1 && field.is_packed()) return void(raw = field.Text());
        raw.reset();
        return field.Skip();
      case 8:
        name = field.Text();
        break;
      case 9:
        raw = field.Text();
        break;
      case 13:
        return ParseExternalEntry(field.Text(), *this);
      case 14:
        is_external = field.Integer() == 1;
        break;
      default:
        field.Skip();
    }
  });
}

std::vector<uint64_t> TensorProto::Numbers(Bytes message) {
  std::vector<uint64_t> numbers;
  const auto append = [&](uint64_t number) { numbers.push_back(number); };
  Parse(message, "a tensor", [&](Field& field) {
    switch (field.tag()) {
      case 4:
        return field.Numbers(sizeof(float), append);
      case 10:
        return field.Numbers(sizeof(double), append);
      case 5:
      case 7:
      case 11:
        return field.Numbers(0, append);
      default:
        field.Skip();
    }
  });
  return numbers;
}

ValueInfoProto::ValueInfoProto(Bytes message) {
  Parse(message, "an input or output", [&](Field& field) {
    switch (field.tag()) {
      case 1:
        name = field.Text();
        break;
      case 2:
        return ParseType(field.Text(), *this);
      default:
        field.Skip();
    }
  });
}

AttributeProto::AttributeProto(Bytes message) {
  int64_t implied = 0;  // The oldest files state no type.
  Parse(message, "an attribute", [&](Field& field) {
    if (field.tag() >= 2 && field.tag() <= 9) implied = field.tag() - 1;
    switch (field.tag()) {
      case 1:
        name = field.Text();
        break;
      case 2:
      case 7:
        return field.Numbers(sizeof(float), [&](uint64_t bits) {
          reals.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
        });
      case 3:
      case 8:
        return field.Numbers(0, [&](uint64_t i) { integers.push_back(static_cast<int64_t>(i)); });
      case 4:
      case 9:
        return texts.push_back(field.Text());
      case 5:
      case 6:
        inner = field.Text();
        break;
      case 20:
        type = field.Integer();
        break;
      case 21:
        reference = field.Text();
        break;
      default:
        field.Skip();
    }
  });
  if (type == 0) type = implied;
  // A writer may leave out a zero.
  if (type == kFloat) reals.resize(1);
  if (type == kInt) integers.resize(1);
  if (type == kString) texts.resize(1);
}

NodeProto::NodeProto(Bytes message) {
  Parse(message, "a node", [&](Field& field) {
    switch (field.tag()) {
      case 1:
        return inputs.push_back(field.Text());
      case 2:
        return outputs.push_back(field.Text());
      case 3:
        name = field.Text();
        break;
      case 4:
        op = field.Text();
        break;
      case 5:
        return attributes.push_back(field.Text());
      case 7:
        domain = Domain(field);
        break;
      case 8:
        overload = field.Text();
        break;
      default:
        field.Skip();
    }
  });
  if (op.empty()) throw Damage("a node has no op");
}

GraphProto::GraphProto(Bytes message) {
  Parse(message, "a graph", [&](Field& field) {
    has_sparse_initializers |= field.tag() == 15;
    switch (field.tag()) {
      case 1:
        return nodes.push_back(field.Text());
      case 5:
        return initializers.push_back(field.Text());
      case 11:
        return inputs.push_back(field.Text());
      case 12:
        return outputs.push_back(field.Text());
      default:
        field.Skip();
    }
  });
}

FunctionProto::FunctionProto(Bytes message) {
  Parse(message, "a function", [&](Field& field) {
    switch (field.tag()) {
      case 1:
        name = field.Text();
        break;
      case 4:
        return inputs.push_back(field.Text());
      case 5:
        return outputs.push_back(field.Text());
      case 7:
        return nodes.push_back(field.Text());
      case 9:
        return opsets.push_back(ParseOpset(field.Text()));
      case 10:
        domain = Domain(field);
        break;
      case 11:
        return defaults.push_back(field.Text());
      case 13:
        overload = field.Text();
        break;
      default:
        field.Skip();
    }
  });
}

ModelProto::ModelProto(Bytes message) {
  if (message.empty()) throw Damage("it is empty");
  if (message.starts_with("PK\3\4")) throw Damage("it is a zip archive, as torch.save writes");
  if (message.starts_with("version https://git-lfs"))
    throw Damage("it is a Git LFS pointer, not the file that it points to");
  Parse(message, "the model", [&](Field& field) {
    switch (field.tag()) {
      case 1:
        ir_version = field.Integer();
        break;
      case 7:
        graph = field.Text();
        break;
      case 8:
        return opsets.push_back(ParseOpset(field.Text()));
      case 25:
        return functions.push_back(field.Text());
      default:
        field.Skip();
    }
  });
  if (graph.empty()) throw Damage("it has no graph");
  if (opsets.empty()) throw Damage("it names no opset");
}

}  // namespace stitchjit::formats::onnx
