#include "formats/export/container.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "ir/error.h"

namespace stitchjit::formats {
namespace {

constexpr std::array<char, 8> kMagic = {'\x89', 'S', 'J', 'X', '\r', '\n', '\x1A', '\n'};

struct Header {
  std::array<char, 8> magic = {};
  uint64_t format = 0;  // Every later format also begins with these two fields.
  uint64_t file_bytes = 0, program_bytes = 0, compiled_bytes = 0;

  int64_t weights_start() const {
    return AlignWeight(static_cast<int64_t>(sizeof(Header) + program_bytes + compiled_bytes));
  }
};

constexpr int64_t kChecksumBytes = sizeof(XXH64_hash_t);

template <typename... Reason>
[[noreturn]] void Reject(const InputFile& file, const Reason&... reason) {
  Fail(ErrorCode::kValue, "\"", file.path(), "\" ", reason...);
}

// Rejects a file by its header, before the rest is read.
Header ReadHeader(const InputFile& file) {
  const auto reject = [&](const auto&... reason) { Reject(file, reason...); };
  const auto size = static_cast<uint64_t>(file.size());
  Header header;
  file.Read(0, &header, std::min<int64_t>(file.size(), sizeof header));
  const std::string_view start(header.magic.data(), std::min(size, kMagic.size()));
  if (start == "version ") reject("is a Git LFS pointer, not the export that it points to");
  if (!std::string_view(kMagic.data(), kMagic.size()).starts_with(start))
    reject("is not a stitchjit export");
  if (header.format > kExportFormat) {
    reject("has format version ", header.format, ", but this library reads only up to ",
           kExportFormat, "; it needs a newer stitchjit");
  }
  if (size < sizeof header + kChecksumBytes) reject("is truncated: it has only ", size, " bytes");
  if (size < header.file_bytes)
    reject("is truncated: it has ", size, " of its ", header.file_bytes, " bytes");
  if (size > header.file_bytes)
    reject("is corrupt: it has ", size, " bytes, but should have ", header.file_bytes);
  return header;
}

// The checks run on the private copy, so they hold even if the file changes meanwhile.
Snapshot TakeCheckedCopy(const InputFile& file, const Header& header,
                         const std::string& spare_folder) {
  const int64_t end = file.size() - kChecksumBytes;
  XXH3_state_t state;
  XXH3_64bits_reset(&state);
  int64_t left = end;
  Snapshot copy = Snapshot::Take(file, spare_folder, [&](std::string_view piece) {
    const int64_t bytes = std::min(left, std::ssize(piece));
    XXH3_64bits_update(&state, piece.data(), bytes);
    left -= bytes;
  });
  const XXH64_hash_t checksum = XXH3_64bits_digest(&state);
  if (std::memcmp(copy.bytes.get() + end, &checksum, kChecksumBytes) != 0 ||
      std::memcmp(copy.bytes.get(), &header, sizeof header) != 0) {
    Reject(file, "is corrupt: its checksum does not match");
  }
  return copy;
}

}  // namespace

struct ContainerWriter::Checksum {
  XXH3_state_t state;
};

ContainerWriter::ContainerWriter(std::string path)
    : file_(std::move(path)), checksum_(std::make_unique<Checksum>()) {
  XXH3_64bits_reset(&checksum_->state);
}

ContainerWriter::~ContainerWriter() = default;

void ContainerWriter::Write(const void* data, int64_t bytes) {
  file_.Write(data, bytes);
  XXH3_64bits_update(&checksum_->state, data, bytes);
  written_ += bytes;
}

void ContainerWriter::Begin(std::string_view program, std::string_view compiled,
                            int64_t weight_bytes) {
  Header header{kMagic, kExportFormat, 0, program.size(), compiled.size()};
  header.file_bytes = header.weights_start() + weight_bytes + kChecksumBytes;
  Write(&header, sizeof header);
  Write(program.data(), std::ssize(program));
  AddWeight(compiled.data(), std::ssize(compiled));
}

void ContainerWriter::AddWeight(const void* data, int64_t bytes) {
  constexpr std::array<char, AlignWeight(1)> kZeros = {};
  Write(data, bytes);
  Write(kZeros.data(), AlignWeight(written_) - written_);
}

void ContainerWriter::Commit() {
  const XXH64_hash_t checksum = XXH3_64bits_digest(&checksum_->state);
  file_.Write(&checksum, kChecksumBytes);
  file_.Commit();
}

Container Container::Open(const std::string& path, const std::string& spare_folder) {
  const InputFile file(path);
  const Header header = ReadHeader(file);
  const Snapshot copy = TakeCheckedCopy(file, header, spare_folder);
  const std::string_view all(copy.bytes.get(), file.size() - kChecksumBytes);
  if (header.format == 0 || std::max(header.program_bytes, header.compiled_bytes) > all.size() ||
      header.weights_start() > std::ssize(all)) {
    Reject(file, "is corrupt: its header makes no sense");
  }
  return {copy, all.substr(sizeof header, header.program_bytes),
          all.substr(sizeof header + header.program_bytes, header.compiled_bytes),
          all.substr(header.weights_start())};
}

}  // namespace stitchjit::formats
