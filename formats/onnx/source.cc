#include "formats/onnx/source.h"

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>

#include "capture/host/from_host.h"
#include "capture/record/record.h"
#include "formats/backings.h"
#include "formats/onnx/ops/dtypes.h"
#include "formats/onnx/outline.h"

namespace stitchjit::formats::onnx {
namespace {

namespace fs = std::filesystem;
using capture::Known;
using capture::Value;

[[noreturn]] void Reject(const TensorProto& tensor, const std::string& reason) {
  throw Damage(absl::StrCat("the tensor \"", Printable(tensor.name), "\" ", reason));
}

int64_t NumberIn(const TensorProto& tensor, Bytes text, int64_t otherwise) {
  int64_t number = otherwise;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (!text.empty() && (error != std::errc() || end != text.end() || number < 0))
    Reject(tensor, absl::StrCat("has the offset or length \"", Printable(text), "\""));
  return number;
}

}  // namespace

Source::Source(const std::string& path)
    : file_(std::make_unique<InputFile>(path)),
      outline_(ReadOutline(*file_)),
      bytes_(outline_.get(), file_->size()) {}

const InputFile& Source::OpenExternal(const TensorProto& tensor) {
  if (external_ && location_ == tensor.location) return *external_;
  const std::string claim =
      absl::StrCat("the tensor \"", Printable(tensor.name), "\" has external data in \"",
                   Printable(tensor.location), "\", ");
  if (!file_) Fail(ErrorCode::kValue, claim, "so the model must be loaded from its path");
  const std::optional<std::string> target = FindBeside(file_->path(), tensor.location, claim);
  if (!target) {
    FailIo("read the external data",
           Printable(fs::absolute(file_->path()).replace_filename(tensor.location).string()));
  }
  external_ = std::make_unique<InputFile>(*target);
  location_ = tensor.location;
  return *external_;
}

Value Source::Load(capture::Place& place, Bytes message) {
  const TensorProto tensor(message);
  const ir::DType dtype = DTypeOf(tensor.dtype).value();
  try {
    capture::CheckShape(tensor.shape);
  } catch (const Error&) {
    Reject(tensor, "has the impossible shape " + ir::Describe(tensor.shape));
  }
  const int64_t count = ir::ElementCount(tensor.shape);
  const int64_t width = ByteWidth(dtype);
  const int64_t bytes = count * width;

  // Nothing is allocated until the data is known to be there.
  const InputFile* file = nullptr;
  int64_t offset = 0;
  int64_t present = 0;
  std::vector<uint64_t> numbers;
  if (tensor.is_external) {
    file = &OpenExternal(tensor);
    offset = NumberIn(tensor, tensor.offset, 0);
    present = std::clamp<int64_t>(file->size() - offset, 0, NumberIn(tensor, tensor.length, bytes));
  } else if (tensor.raw) {
    file = std::ssize(*tensor.raw) >= kLeastOmittedBytes ? file_.get() : nullptr;
    offset = tensor.raw->data() - bytes_.data();
    present = std::ssize(*tensor.raw);
  } else {
    numbers = TensorProto::Numbers(message);
    present = std::ssize(numbers) * width;
  }
  if (present != bytes) {
    Reject(tensor,
           absl::StrCat("is ", Describe(dtype, tensor.shape), ", but has ", present, " bytes",
                        tensor.is_external ? " in \"" + Printable(location_) + '"' : ""));
  }
  const auto copy_to = [&](std::byte* data) {
    if (file != nullptr) {
      file->Read(offset, data, bytes);
    } else if (tensor.raw && bytes != 0) {
      std::memcpy(data, tensor.raw->data(), bytes);
    }
    for (size_t i = 0; i < numbers.size(); ++i) std::memcpy(data + i * width, &numbers[i], width);
    if (dtype == ir::DType::kBool)
      std::transform(data, data + bytes, data,
                     [](std::byte b) { return std::byte{b != std::byte{}}; });
  };

  if (count <= Known::kMaxElements) {
    std::byte data[Known::kMaxElements * sizeof(uint64_t)];
    copy_to(data);
    return Value::Constant(place, Known::Load(dtype, tensor.shape, data));
  }
  const devices::BufferRef buffer = HostOf(place).device->Allocate(bytes);
  copy_to(buffer->data());
  constexpr int64_t kWorthAFile = 256 << 10;
  if (const std::string& folder = place.context->settings().cache_folder;
      !folder.empty() && bytes >= kWorthAFile) {
    buffer->backing = SpillBacking(folder, buffer->data(), bytes);
  }
  return FromHostBuffer(place, dtype, tensor.shape, buffer);
}

}  // namespace stitchjit::formats::onnx
