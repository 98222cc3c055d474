#include "formats/safetensors.h"

#include <algorithm>

#include "capture/host/from_host.h"
#include "capture/host/to_host.h"
#include "capture/record/record.h"
#include "capture/sync/sync.h"
#include "formats/json.h"
#include "formats/minifloats.h"
#include "ir/error.h"

namespace stitchjit::formats {
namespace {

using ir::DType;

constexpr char kMetadataKey[] = "__metadata__";
constexpr int64_t kLengthBytes = 8;
constexpr uint64_t kMaxHeaderBytes = 100'000'000;  // The format's own limit.

struct Spelling {
  DType dtype;
  std::string_view name;
};
constexpr Spelling kSpellings[] = {
    {DType::kBool, "BOOL"}, {DType::kI8, "I8"},   {DType::kI16, "I16"},   {DType::kI32, "I32"},
    {DType::kI64, "I64"},   {DType::kU8, "U8"},   {DType::kU16, "U16"},   {DType::kU32, "U32"},
    {DType::kU64, "U64"},   {DType::kF16, "F16"}, {DType::kBF16, "BF16"}, {DType::kF32, "F32"},
    {DType::kF64, "F64"},   {DType::kC64, "C64"},
};

struct MinifloatSpelling {
  Minifloat format;
  std::string_view name;
};
using enum Minifloat::Specials;
constexpr MinifloatSpelling kMinifloats[] = {
    {{8, 4, 3, 7, kAllOnesIsNan}, "F8_E4M3"},       {{8, 5, 2, 15, kIeee}, "F8_E5M2"},
    {{8, 4, 3, 8, kMinusZeroIsNan}, "F8_E4M3FNUZ"}, {{8, 5, 2, 16, kMinusZeroIsNan}, "F8_E5M2FNUZ"},
    {{8, 8, 0, 127, kAllOnesIsNan}, "F8_E8M0"},     {{4, 2, 1, 1, kNone}, "F4"},
};

void ReadWidened(const InputFile& file, const SafetensorsFile::Entry& entry,
                 const Minifloat& format, uint16_t* widened) {
  constexpr int64_t kPieceBytes = int64_t{256} << 10;
  std::vector<uint8_t> codes;
  for (int64_t at = entry.begin; at < entry.end; at += kPieceBytes) {
    codes.resize(std::min(kPieceBytes, entry.end - at));
    file.Read(at, codes.data(), std::ssize(codes));
    WidenToBfloat16(format, codes, widened + (at - entry.begin) * 8 / format.bits);
  }
}

std::string WriteHeader(const std::vector<NamedTensor>& tensors, const Metadata& metadata) {
  Json header = Json::object();
  for (const auto& [key, value] : metadata) header[kMetadataKey][key] = value;
  int64_t end = 0;
  for (const auto& [name, x] : tensors) {
    if (name == kMetadataKey || header.contains(name)) {
      Fail(ErrorCode::kValue, "the name \"", name, "\" is reserved, or is given twice");
    }
    const Spelling* const spelling = std::ranges::find(kSpellings, x.dtype(), &Spelling::dtype);
    if (spelling == std::end(kSpellings)) {
      Fail(ErrorCode::kType, "\"", name, "\" is ", x.Describe(),
           ", and the format has no such dtype");
    }
    const int64_t begin = std::exchange(end, end + x.node->bytes());
    header[name] = {{"dtype", spelling->name},
                    {"shape", std::vector(x.shape().begin(), x.shape().end())},
                    {"data_offsets", {begin, end}}};
  }
  try {
    std::string text = header.dump();
    return text.append(-text.size() % kLengthBytes, ' ');
  } catch (const Json::type_error&) {
    Fail(ErrorCode::kValue, "names and metadata must be UTF-8");
  }
}

bool IsSizes(const Json& list) {
  return list.is_array() && std::ranges::all_of(list, [](const Json& n) {
           return n.is_number_unsigned() && n.get<uint64_t>() <= INT64_MAX;
         });
}

bool IsEntry(const Json& json) {
  return json.contains("dtype") && json["dtype"].is_string() && json.contains("shape") &&
         IsSizes(json["shape"]) && json.contains("data_offsets") && IsSizes(json["data_offsets"]) &&
         json["data_offsets"].size() == 2;
}

}  // namespace

void SaveSafetensors(const std::string& path, std::vector<NamedTensor> tensors,
                     const Metadata& metadata) {
  // The widest first, so that each is aligned.
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const NamedTensor& t) { return ByteWidth(t.tensor.dtype()); });
  const std::string header = WriteHeader(tensors, metadata);
  if (header.size() > kMaxHeaderBytes)
    Fail(ErrorCode::kValue, "the names and metadata exceed the format's 100 MB");
  capture::NodeRefs nodes;
  for (const NamedTensor& named : tensors) nodes.push_back(named.tensor.node);
  capture::Evaluate(nodes);

  AtomicFile file(path);
  const uint64_t length = header.size();
  file.Write(&length, kLengthBytes);
  file.Write(header.data(), std::ssize(header));
  for (const capture::NodeRef& node : nodes)
    file.Write(capture::Lend(node, false).data, node->bytes());
  file.Commit();
}

template <typename... Reason>
void SafetensorsFile::Reject(const Reason&... reason) const {
  Fail(ErrorCode::kValue, "\"", file_.path(), "\" is not a whole safetensors file: ", reason...);
}

SafetensorsFile::SafetensorsFile(std::string path) : file_(std::move(path)) {
  if (file_.size() < kLengthBytes) Reject("it has only ", file_.size(), " bytes");
  std::string start(kLengthBytes, '\0');
  file_.Read(0, start.data(), kLengthBytes);
  uint64_t length = 0;
  std::memcpy(&length, start.data(), kLengthBytes);
  if (length > std::min<uint64_t>(kMaxHeaderBytes, file_.size() - kLengthBytes)) {
    if (start.starts_with("PK\3\4"))
      Reject("it is a zip archive, as torch.save and numpy.savez write");
    if (start == "version ") Reject("it is a Git LFS pointer, not the file that it points to");
    Reject("it has ", file_.size(), " bytes, but claims a header of ", length);
  }
  std::string header(length, '\0');
  file_.Read(kLengthBytes, header.data(), std::ssize(header));
  Parse(header);
}

void SafetensorsFile::Parse(const std::string& header) {
  const Json json =
      ParseJsonObject(header, [&](const std::string& fault) { Reject("its header ", fault); });
  const auto text = [&](const std::string& string) {
    if (string.find('\0') != std::string::npos) Reject("a name or a value has a zero byte");
    return string;
  };
  const int64_t data = kLengthBytes + std::ssize(header);
  for (const auto& [name, item] : json.items()) {
    if (name == kMetadataKey) {
      for (const auto& [key, value] : item.items()) {
        if (!value.is_string()) Reject("its metadata must be strings");
        metadata_.emplace_back(text(key), text(value));
      }
      continue;
    }
    if (!IsEntry(item)) Reject("\"", name, "\" needs a dtype, a shape and two data_offsets");
    const int64_t begin = item["data_offsets"][0];
    const int64_t end = item["data_offsets"][1];
    if (begin > end || end > file_.size() - data) {
      Reject("\"", name, "\" lies at bytes ", begin, " to ", end, ", but the data has only ",
             file_.size() - data);
    }
    const std::vector<int64_t> shape = item["shape"];
    entries_.push_back(
        {text(name), item["dtype"], {shape.begin(), shape.end()}, data + begin, data + end});
  }
  // Otherwise a damaged offset would give another tensor's bytes.
  std::vector<std::pair<int64_t, int64_t>> spans = {{file_.size(), file_.size()}};
  for (const Entry& entry : entries_) spans.emplace_back(entry.begin, entry.end);
  std::ranges::sort(spans);
  for (int64_t covered = data; const auto& [begin, end] : spans) {
    if (begin != covered)
      Reject("its tensors overlap, or leave a gap, at byte ", std::min(begin, covered) - data);
    covered = end;
  }
}

capture::Tensor SafetensorsFile::Load(capture::Place& place, const Entry& entry) const {
  const auto* const plain = std::ranges::find(kSpellings, entry.dtype, &Spelling::name);
  const auto* const small = std::ranges::find(kMinifloats, entry.dtype, &MinifloatSpelling::name);
  const bool widens = small != std::end(kMinifloats);
  if (!widens && plain == std::end(kSpellings)) {
    Fail(ErrorCode::kType, "\"", entry.name, "\" in \"", file_.path(), "\" has the dtype ",
         entry.dtype, ", which stitchjit lacks");
  }
  capture::CheckShape(entry.shape);
  const DType dtype = widens ? DType::kBF16 : plain->dtype;
  const int64_t bytes = ir::ElementCount(entry.shape) * ByteWidth(dtype);
  const int64_t stored = entry.end - entry.begin;
  if (bytes != (widens ? stored * (16 / small->format.bits) : stored)) {
    Reject("\"", entry.name, "\" is ", entry.dtype, ir::Describe(entry.shape), ", but has ", stored,
           " bytes");
  }
  const devices::BufferRef buffer = HostOf(place).device->Allocate(bytes);
  if (widens) {
    ReadWidened(file_, entry, small->format, reinterpret_cast<uint16_t*>(buffer->data()));
  } else {
    file_.Read(entry.begin, buffer->data(), bytes);
  }
  if (IsComplex(dtype)) return FromHost(place, dtype, entry.shape, buffer->data());
  return FromHostBuffer(place, dtype, entry.shape, buffer);
}

}  // namespace stitchjit::formats
