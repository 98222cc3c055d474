#include "formats/onnx/source.h"

#include <sys/mman.h>

#include <algorithm>
#include <charconv>
#include <cstring>
#include <filesystem>

#include "capture/from_host.h"
#include "capture/record.h"
#include "formats/backings.h"
#include "formats/onnx/dtypes.h"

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
      mapping_(file_->Map()),
      bytes_(mapping_.get(), file_->size()) {}

const InputFile& Source::OpenExternal(const TensorProto& tensor) {
  if (external_ && location_ == tensor.location) return *external_;
  const auto refuse = [&](const char* reason) {
    Fail(ErrorCode::kValue, "the tensor \"", Printable(tensor.name), "\" has external data in \"",
         Printable(tensor.location), "\", ", reason);
  };
  if (!file_) refuse("so the model must be loaded from its path");
  const fs::path location = tensor.location;
  if (location.empty() || tensor.location.find('\0') != Bytes::npos) refuse("which names no file");
  if (location.is_absolute() || std::ranges::count(location, fs::path("..")) != 0)
    refuse("which is outside the model's folder");
  const fs::path given_folder = fs::absolute(file_->path()).parent_path();
  std::error_code error;
  const fs::path folder = fs::canonical(given_folder, error);
  const fs::path target = error ? fs::path() : fs::canonical(folder / location, error);
  if (error) {
    errno = error.value();
    FailIo("read the external data", Printable((given_folder / location).string()));
  }
  const auto is_in = [&](const fs::path& top) {
    return !top.empty() && std::ranges::mismatch(top, target).in1 == top.end();
  };
  // In a download cache, the model and its data are both links into one other folder.
  if (!is_in(folder) && !is_in(fs::canonical(file_->path(), error).parent_path()))
    refuse("which is a link out of the model's folder");
  external_ = std::make_unique<InputFile>(target.string());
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
    file = count > Known::kMaxElements ? file_.get() : nullptr;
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
    Known known{dtype, tensor.shape, {}};
    for (int64_t i = 0; i < count; ++i)
      known.bits.push_back(ir::Scalar::Load(dtype, data + i * width).bits);
    return Value::Constant(place, std::move(known));
  }
  // Lets go of the pages that parsing has touched, which come with their neighbours.
  constexpr int64_t kLarge = 1 << 20;
  if (file_ && bytes >= kLarge)
    madvise(const_cast<char*>(bytes_.data()), bytes_.size(), MADV_DONTNEED);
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
