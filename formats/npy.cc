#include "formats/npy.h"

#include <algorithm>
#include <cstring>
#include <optional>
#include <string_view>

#include "absl/strings/ascii.h"
#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "capture/host/from_host.h"
#include "capture/host/to_host.h"
#include "capture/record/record.h"
#include "formats/files.h"

namespace stitchjit::formats {
namespace {

using ir::DType;

constexpr std::string_view kMagic = "\x93NUMPY";
constexpr int64_t kAlignment = 64;  // Of the elements.
constexpr int64_t kMaxHeaderBytes = int64_t{1} << 20;

struct Spelling {
  DType dtype;
  std::string_view name;  // After the byte order.
};
constexpr Spelling kSpellings[] = {
    {DType::kBool, "b1"}, {DType::kI8, "i1"},    {DType::kI16, "i2"}, {DType::kI32, "i4"},
    {DType::kI64, "i8"},  {DType::kU8, "u1"},    {DType::kU16, "u2"}, {DType::kU32, "u4"},
    {DType::kU64, "u8"},  {DType::kF16, "f2"},   {DType::kF32, "f4"}, {DType::kF64, "f8"},
    {DType::kC64, "c8"},  {DType::kC128, "c16"},
};

class Reader {
 public:
  explicit Reader(const std::string& path) : file_(path) {}

  capture::Tensor Load(capture::Place& place) {
    const int64_t start = ReadHeader();
    if (header_.find("'descr':[") != std::string::npos) {
      Fail(ErrorCode::kType, "\"", file_.path(),
           "\" holds a structured array, and stitchjit has no dtype with named fields; save each "
           "field as an array of its own");
    }
    const std::string descr = Field("descr", '\'', '\'');
    const DType dtype = DTypeOf(descr);
    const ir::Shape shape = ReadShape();
    const int64_t bytes = ir::ElementCount(shape) * ByteWidth(dtype);
    if (file_.size() - start < bytes) {
      Reject("it is ", Describe(dtype, shape), ", but has only ", file_.size() - start, " of its ",
             bytes, " bytes");
    }
    const devices::BufferRef buffer = HostOf(place).device->Allocate(bytes);
    std::byte* const data = buffer->data();
    file_.Read(start, data, bytes);
    const int64_t width = ByteWidth(PartType(dtype));
    for (int64_t at = 0; descr[0] == '>' && at < bytes; at += width)
      std::reverse(data + at, data + at + width);
    for (int64_t at = 0; dtype == DType::kBool && at < bytes; ++at)
      data[at] = std::byte{data[at] != std::byte{}};

    if (header_.find("'fortran_order':False") != std::string::npos) {
      return IsComplex(dtype) ? FromHost(place, dtype, shape, data)
                              : FromHostBuffer(place, dtype, shape, buffer);
    }
    if (header_.find("'fortran_order':True") == std::string::npos)
      Reject("its header has no fortran_order");
    ir::Shape strides = ir::DenseStrides(ir::Shape(shape.rbegin(), shape.rend()));
    std::ranges::reverse(strides);
    return FromHost(place, dtype, shape, data, strides);
  }

 private:
  template <typename... Reason>
  [[noreturn]] void Reject(const Reason&... reason) const {
    Fail(ErrorCode::kValue, "\"", file_.path(), "\" is not a whole .npy file: ", reason...);
  }

  // Returns where the elements start. The header loses its spaces, and has one kind of quote.
  int64_t ReadHeader() {
    std::string start(kMagic.size() + 6, '\0');
    file_.Read(0, start.data(), std::min(file_.size(), std::ssize(start)));
    if (start.starts_with("PK\3\4")) Reject("it is a zip archive, as numpy.savez writes");
    if (!start.starts_with(kMagic)) Reject("it does not begin as one");
    const int version = static_cast<uint8_t>(start[kMagic.size()]);
    if (version < 1 || version > 3) Reject("its version is ", version, ", and not 1, 2 or 3");
    const int64_t length_bytes = version == 1 ? 2 : 4;
    int64_t length = 0;
    std::memcpy(&length, &start[kMagic.size() + 2], length_bytes);
    const int64_t first = std::ssize(kMagic) + 2 + length_bytes;
    if (length > std::min(kMaxHeaderBytes, file_.size() - first))
      Reject("it has ", file_.size(), " bytes, but claims a header of ", length);
    header_.resize(length);
    file_.Read(first, header_.data(), length);
    std::erase_if(header_, absl::ascii_isspace);
    std::ranges::replace(header_, '"', '\'');
    return first + length;
  }

  std::string Field(const char* key, char open, char close) const {
    const std::string before = absl::StrCat("'", key, "':") + open;
    const size_t at = header_.find(before);
    const size_t end = at == std::string::npos ? at : header_.find(close, at + before.size());
    if (end == std::string::npos) Reject("its header has no plain ", key);
    return header_.substr(at + before.size(), end - at - before.size());
  }

  DType DTypeOf(std::string_view descr) const {
    for (const auto& [dtype, name] : kSpellings) {
      if (descr.find_first_of("<>|=") == 0 && descr.substr(1) == name) return dtype;
    }
    Fail(ErrorCode::kType, "\"", file_.path(), "\" has the dtype ",
         absl::CHexEscape(std::string(descr)), ", which stitchjit lacks");
  }

  ir::Shape ReadShape() const {
    const std::string sizes = Field("shape", '(', ')');
    ir::Shape shape;
    for (const absl::string_view size : absl::StrSplit(sizes, ',', absl::SkipEmpty())) {
      if (!absl::SimpleAtoi(size, &shape.emplace_back())) Reject("its shape is not of integers");
    }
    try {
      capture::CheckShape(shape);
    } catch (const Error& error) {
      Reject(error.what());
    }
    return shape;
  }

  InputFile file_;
  std::string header_;
};

}  // namespace

void SaveNpy(const std::string& path, const capture::Tensor& x) {
  const Spelling* const spelling = std::ranges::find(kSpellings, x.dtype(), &Spelling::dtype);
  if (spelling == std::end(kSpellings))
    Fail(ErrorCode::kType, "the tensor is ", x.Describe(), ", and .npy has no such dtype");
  std::string header =
      absl::StrCat("{'descr': '", ByteWidth(x.dtype()) == 1 ? "|" : "<",
                   std::string(spelling->name), "', 'fortran_order': False, 'shape': (");
  for (const int64_t size : x.shape()) absl::StrAppend(&header, size, ", ");
  header += "), }";
  std::string start = std::string(kMagic) + '\1' + '\0';
  header.append(-(start.size() + sizeof(uint16_t) + header.size() + 1) % kAlignment, ' ') += '\n';
  start += {static_cast<char>(header.size() % 256), static_cast<char>(header.size() / 256)};

  const capture::LentArray elements = Lend(x.node, false);
  AtomicFile file(path);
  file.Write(start.data(), std::ssize(start));
  file.Write(header.data(), std::ssize(header));
  file.Write(elements.data, x.node->bytes());
  file.Commit();
}

capture::Tensor LoadNpy(capture::Place& place, const std::string& path) {
  return Reader(path).Load(place);
}

}  // namespace stitchjit::formats
