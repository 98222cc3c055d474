#include "formats/backings.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <span>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "formats/files.h"

namespace stitchjit::formats {
namespace {

using Pages = std::span<std::byte>;

Pages WholePagesIn(std::byte* data, int64_t bytes) {
  const int64_t page = sysconf(_SC_PAGESIZE);
  const int64_t skipped = std::min<int64_t>(bytes, -reinterpret_cast<uintptr_t>(data) % page);
  return {data + skipped, static_cast<size_t>((bytes - skipped) / page * page)};
}

class Mapped final : public devices::Backing {
 public:
  explicit Mapped(Pages pages) : pages_(pages) {}

  void Evict() override { madvise(pages_.data(), pages_.size(), MADV_DONTNEED); }

 private:
  Pages pages_;
};

class Spill final : public devices::Backing {
 public:
  Spill(std::string folder, Pages pages) : folder_(std::move(folder)), pages_(pages) {}

  // The allocator gets back memory of the kind that it lent, and the disk its space.
  ~Spill() override {
    if (is_in_file_) MapOver(MAP_ANONYMOUS, -1);
  }

  // The file has the same bytes, so a thread that is reading them sees no change.
  void Evict() override {
    if (std::exchange(has_tried_, true)) return;
    const int file = CreateUnnamedFile(folder_, std::ssize(pages_));
    if (file < 0) return;
    const absl::Cleanup closer = [&] { close(file); };
    is_in_file_ = WriteAll(file, pages_.data(), std::ssize(pages_)) && MapOver(0, file);
  }

 private:
  // Writable, as the buffer may yet be donated.
  bool MapOver(int flags, int file) const {
    return mmap(pages_.data(), pages_.size(), PROT_READ | PROT_WRITE,
                MAP_PRIVATE | MAP_FIXED | flags, file, 0) != MAP_FAILED;
  }

  std::string folder_;
  Pages pages_;
  bool has_tried_ = false;
  bool is_in_file_ = false;
};

}  // namespace

std::unique_ptr<devices::Backing> MappedBacking(std::byte* data, int64_t bytes) {
  return std::make_unique<Mapped>(WholePagesIn(data, bytes));
}

std::unique_ptr<devices::Backing> SpillBacking(std::string folder, std::byte* data, int64_t bytes) {
  return std::make_unique<Spill>(std::move(folder), WholePagesIn(data, bytes));
}

}  // namespace stitchjit::formats
