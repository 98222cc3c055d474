#include "formats/onnx/proto.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <protozero/pbf_reader.hpp>
#include <variant>

#include "absl/functional/function_ref.h"
#include "absl/strings/escaping.h"

namespace stitchjit::formats::onnx {
namespace {

using capture::Port;
using Wire = protozero::pbf_wire_type;

// One field of a message. Its wire type is checked, which protozero only asserts.
class Field {
 public:
  using Reader = absl::FunctionRef<void(Field&)>;  // Must read or skip the field.

  Field(protozero::pbf_reader& reader, const char* message) : reader_(reader), message_(message) {}

  uint32_t tag() const { return reader_.tag(); }
  bool is_packed() const { return reader_.wire_type() == Wire::length_delimited; }

  void Skip() { reader_.skip(); }
  int64_t Integer() { return Expect(Wire::varint).get_int64(); }
  Bytes Text() {
    const protozero::data_view view = Expect(Wire::length_delimited).get_view();
    return {view.data(), view.size()};
  }

  // Reads a repeated number, packed or not. Each is `width` bytes wide, or a varint if that is 0.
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

  void ReadInto(int64_t* integer) { *integer = Integer(); }
  void ReadInto(Bytes* text) { *text = Text(); }
  void ReadInto(std::vector<Bytes>* list) { list->push_back(Text()); }
  void ReadInto(Reader read) { read(*this); }

 private:
  protozero::pbf_reader& Expect(Wire wire) {
    if (reader_.wire_type() == wire) return reader_;
    throw Damage(absl::StrCat("field ", tag(), " of ", message_, " has the wrong wire type"));
  }

  protozero::pbf_reader& reader_;
  const char* message_;
};

// A field's number in onnx.proto, and the variable or the function that takes its value.
struct Target {
  uint32_t tag;
  std::variant<int64_t*, Bytes*, std::vector<Bytes>*, Field::Reader> into;
};

// `message` names the message in errors. `others` gets the fields that have no target.
void Parse(
    Bytes bytes, const char* message, std::initializer_list<Target> targets,
    Field::Reader others = [](Field& field) { field.Skip(); }) {
  try {
    protozero::pbf_reader reader(bytes.data(), bytes.size());
    for (Field field(reader, message); reader.next();) {
      const Target* const target = std::ranges::find(targets, field.tag(), &Target::tag);
      std::visit([&](auto into) { field.ReadInto(into); },
                 target == targets.end() ? others : target->into);
    }
  } catch (const protozero::end_of_buffer_exception&) {
    throw Damage(absl::StrCat(message, " is cut short"));
  } catch (const protozero::exception&) {
    throw Damage(absl::StrCat(message, " is not valid protobuf"));
  }
}

// The standard's domain has two names, and we use the empty one.
auto DomainInto(Bytes& domain) {
  return [&](Field& field) {
    domain = field.Text();
    if (domain == "ai.onnx") domain = "";
  };
}

auto OpsetInto(std::vector<Opset>& opsets) {
  return [&](Field& field) {
    Opset& opset = opsets.emplace_back();
    Parse(field.Text(), "an opset", {{1, DomainInto(opset.domain)}, {2, &opset.version}});
  };
}

void ParseExternalEntry(Bytes message, TensorProto& tensor) {
  Bytes key;
  Bytes value;
  Parse(message, "a tensor's external data", {{1, &key}, {2, &value}});
  if (key == "location") tensor.location = value;
  if (key == "offset") tensor.offset = value;
  if (key == "length") tensor.length = value;
}

std::vector<Port::Axis> ParseShape(Bytes message) {
  std::vector<Port::Axis> axes;
  const auto size = [&](Field& f) { axes.back().size = std::max(f.Integer(), Port::kDynamic); };
  const auto name = [&](Field& f) { axes.back().name = Printable(f.Text()); };
  const auto dimension = [&](Field& field) {
    if (axes.size() == ir::kMaxRank) throw Damage("a shape has too many axes");
    axes.emplace_back();
    Parse(field.Text(), "a dimension", {{1, size}, {2, name}});
  };
  Parse(message, "a shape", {{1, dimension}});
  return axes;
}

void ParseType(Bytes message, ValueInfoProto& info) {
  const auto shape = [&](Field& field) { info.axes = ParseShape(field.Text()); };
  const auto tensor = [&](Field& field) {
    Parse(field.Text(), "a tensor's type", {{1, &info.dtype}, {2, shape}});
  };
  const auto other = [&](const char* kind) {
    return [&info, kind](Field& field) {
      info.kind = kind;
      field.Skip();
    };
  };
  Parse(message, "a type",
        {{1, tensor},
         {4, other("sequence")},
         {5, other("map")},
         {7, other("opaque")},
         {8, other("sparse tensor")},
         {9, other("optional")}});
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
  const auto sizes = [&](Field& field) {
    field.Numbers(0, [&](uint64_t size) {
      if (shape.size() == ir::kMaxRank) throw Damage("a tensor has too many axes");
      shape.push_back(static_cast<int64_t>(size));
    });
  };
  // Floats that are all in one packed field have the layout of raw data.
  int float_fields = 0;
  const auto floats = [&](Field& field) {
    if (++float_fields == 1 && field.is_packed()) return void(raw = field.Text());
    raw.reset();
    field.Skip();
  };
  Parse(message, "a tensor",
        {{1, sizes},
         {2, &dtype},
         {4, floats},
         {8, &name},
         {9, [&](Field& field) { raw = field.Text(); }},
         {10, floats},
         {13, [&](Field& field) { ParseExternalEntry(field.Text(), *this); }},
         {14, [&](Field& field) { is_external = field.Integer() == 1; }}});
}

std::vector<uint64_t> TensorProto::Numbers(Bytes message) {
  std::vector<uint64_t> numbers;
  const auto append = [&](uint64_t number) { numbers.push_back(number); };
  const auto floats = [&](Field& field) { field.Numbers(sizeof(float), append); };
  const auto doubles = [&](Field& field) { field.Numbers(sizeof(double), append); };
  const auto varints = [&](Field& field) { field.Numbers(0, append); };
  Parse(message, "a tensor",
        {{4, floats}, {5, varints}, {7, varints}, {10, doubles}, {11, varints}});
  return numbers;
}

ValueInfoProto::ValueInfoProto(Bytes message) {
  const auto type = [&](Field& field) { ParseType(field.Text(), *this); };
  Parse(message, "an input or output", {{1, &name}, {2, type}});
}

AttributeProto::AttributeProto(Bytes message) {
  int64_t implied = 0;  // The oldest files state no type.
  const auto value = [&](Field& field) {
    // Fields 2 to 9 hold the value, for the types 1 to 8.
    if (field.tag() > 9) return field.Skip();
    implied = field.tag() - 1;
    if (implied == kFloat || implied == kFloats) {
      field.Numbers(sizeof(float), [&](uint64_t bits) {
        reals.push_back(std::bit_cast<float>(static_cast<uint32_t>(bits)));
      });
    } else if (implied == kInt || implied == kInts) {
      field.Numbers(0, [&](uint64_t i) { integers.push_back(static_cast<int64_t>(i)); });
    } else {
      (implied == kString || implied == kStrings ? texts.emplace_back() : inner) = field.Text();
    }
  };
  Parse(message, "an attribute", {{1, &name}, {20, &type}, {21, &reference}}, value);
  if (type == 0) type = implied;
  // A writer may leave out a zero.
  if (type == kFloat) reals.resize(1);
  if (type == kInt) integers.resize(1);
  if (type == kString) texts.resize(1);
}

NodeProto::NodeProto(Bytes message) {
  Parse(message, "a node",
        {{1, &inputs},
         {2, &outputs},
         {3, &name},
         {4, &op},
         {5, &attributes},
         {7, DomainInto(domain)},
         {8, &overload}});
  if (op.empty()) throw Damage("a node has no op");
}

GraphProto::GraphProto(Bytes message) {
  Parse(
      message, "a graph",
      {{1, &nodes}, {5, &initializers}, {11, &inputs}, {12, &outputs}, {15, &sparse_initializers}});
}

FunctionProto::FunctionProto(Bytes message) {
  Parse(message, "a function",
        {{1, &name},
         {4, &inputs},
         {5, &outputs},
         {7, &nodes},
         {9, OpsetInto(opsets)},
         {10, DomainInto(domain)},
         {11, &defaults},
         {13, &overload}});
}

ModelProto::ModelProto(Bytes message) {
  if (message.empty()) throw Damage("it is empty");
  if (message.starts_with("PK\3\4")) throw Damage("it is a zip archive, as torch.save writes");
  if (message.starts_with("version https://git-lfs"))
    throw Damage("it is a Git LFS pointer, not the file that it points to");
  Parse(message, "the model",
        {{1, &ir_version}, {7, &graph}, {8, OpsetInto(opsets)}, {25, &functions}});
  if (graph.empty()) throw Damage("it has no graph");
  if (opsets.empty()) throw Damage("it names no opset");
}

}  // namespace stitchjit::formats::onnx
