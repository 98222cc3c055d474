#include "formats/snapshot.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "absl/cleanup/cleanup.h"
#include "ir/error.h"

namespace stitchjit::formats {
namespace {

using Inspect = absl::FunctionRef<void(std::string_view)>;

// It stays in the processor's cache between being read, inspected and written.
constexpr int64_t kPieceBytes = int64_t{512} << 10;
constexpr int64_t kWorthAFile = int64_t{1} << 20;

Snapshot CopyToMemory(const InputFile& file, Inspect inspect) {
  const std::shared_ptr<char> copy = ReserveZeros(file.size());
  madvise(copy.get(), file.size(), MADV_HUGEPAGE);
  for (int64_t at = 0; at < file.size(); at += kPieceBytes) {
    const int64_t bytes = std::min(kPieceBytes, file.size() - at);
    file.Read(at, copy.get() + at, bytes);
    inspect({copy.get() + at, static_cast<size_t>(bytes)});
  }
  return {copy, false};
}

Snapshot CopyToFile(const InputFile& file, int copy, Inspect inspect) {
  const auto piece = std::make_unique_for_overwrite<char[]>(kPieceBytes);
  for (int64_t at = 0; at < file.size(); at += kPieceBytes) {
    const int64_t bytes = std::min(kPieceBytes, file.size() - at);
    file.Read(at, piece.get(), bytes);
    inspect({piece.get(), static_cast<size_t>(bytes)});
    if (!WriteAll(copy, piece.get(), bytes)) FailIo("make a private copy of", file.path());
  }
  void* const data = mmap(nullptr, file.size(), PROT_READ, MAP_PRIVATE, copy, 0);
  if (data == MAP_FAILED) FailIo("read", file.path());
  return {{static_cast<char*>(data), [size = file.size()](char* start) { munmap(start, size); }},
          true};
}

}  // namespace

Snapshot Snapshot::Take(const InputFile& file, const std::string& spare_folder, Inspect inspect) {
  if (file.size() < kWorthAFile) return CopyToMemory(file, inspect);
  const std::string own_folder = std::filesystem::path(file.path()).replace_filename(".");
  for (const std::string& folder : {own_folder, spare_folder}) {
    const int copy = CreateUnnamedFile(folder, file.size());
    if (copy < 0) continue;
    const absl::Cleanup closer = [&] { close(copy); };
    return CopyToFile(file, copy, inspect);
  }
  return CopyToMemory(file, inspect);
}

}  // namespace stitchjit::formats
