// An entry is one file: identity, key, a zero byte, the value, and a checksum of all that.
#include "jit/cache/disk_cache.h"

#include <fcntl.h>
#include <link.h>
#include <llvm/Support/xxhash.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"
#include "absl/types/span.h"

namespace stitchjit::jit {
namespace {

namespace fs = std::filesystem;

constexpr char kSuffix[] = ".sjkernel";
constexpr size_t kDigestSize = 16;
constexpr off_t kMaxEntryBytes = off_t{16} << 20;

std::string Digest(std::string_view bytes) {
  return absl::StrCat(absl::Hex(llvm::xxh3_64bits(llvm::StringRef(bytes)), absl::kZeroPad16));
}

bool IsOursAlone(const struct stat& status) {
  return status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

std::string BuildIdIn(const dl_phdr_info& module, const ElfW(Phdr) & notes) {
  const auto padded = [](size_t size) { return (size + 3) / 4 * 4; };
  const char* const start = std::bit_cast<const char*>(module.dlpi_addr + notes.p_vaddr);
  for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= notes.p_memsz;) {
    ElfW(Nhdr) note;
    std::memcpy(&note, start + at, sizeof note);
    at += sizeof note + padded(note.n_namesz);
    if (note.n_type == NT_GNU_BUILD_ID) return absl::BytesToHexString({start + at, note.n_descsz});
    at += padded(note.n_descsz);
  }
  return "";
}

// The linker's hash of the library that this code is in. Empty if it has none.
std::string BuildId() {
  std::string id;
  const auto visit = [](dl_phdr_info* module, size_t, void* result) {
    const uintptr_t here = reinterpret_cast<uintptr_t>(&kSuffix) - module->dlpi_addr;
    bool is_ours = false;
    std::string found;
    for (const ElfW(Phdr) & segment : absl::MakeConstSpan(module->dlpi_phdr, module->dlpi_phnum)) {
      is_ours |= segment.p_type == PT_LOAD && here - segment.p_vaddr < segment.p_memsz;
      if (segment.p_type == PT_NOTE && found.empty()) found = BuildIdIn(*module, segment);
    }
    if (is_ours) *static_cast<std::string*>(result) = found;
    return static_cast<int>(is_ours);
  };
  dl_iterate_phdr(visit, &id);
  return id;
}

}  // namespace

DiskCache::DiskCache(fs::path folder, const std::string& identity, int64_t capacity)
    : capacity_(capacity) {
  const std::string build = BuildId();
  if (!build.empty()) folder_ = std::move(folder);
  identity_ = absl::StrCat("stitchjit ", build, " ", identity, "\n");
}

std::string DiskCache::Heading(const std::string& key) const { return identity_ + key + '\0'; }

fs::path DiskCache::PathOf(const std::string& heading) const {
  return folder_ / (Digest(heading) + kSuffix);
}

bool DiskCache::IsPrivate() const {
  struct stat status;
  return !folder_.empty() && stat(folder_.c_str(), &status) == 0 && IsOursAlone(status);
}

std::optional<std::string> DiskCache::Find(const std::string& key) const {
  if (!IsPrivate()) return std::nullopt;
  const std::string heading = Heading(key);
  const int file = open(PathOf(heading).c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
  if (file < 0) return std::nullopt;
  const absl::Cleanup closer = [&] { close(file); };
  struct stat status;
  if (fstat(file, &status) != 0 || !IsOursAlone(status) || status.st_size > kMaxEntryBytes) {
    return std::nullopt;
  }
  std::string entry(status.st_size, '\0');
  if (read(file, entry.data(), entry.size()) != status.st_size ||
      entry.size() < heading.size() + kDigestSize || !entry.starts_with(heading)) {
    return std::nullopt;
  }
  const std::string_view body(entry.data(), entry.size() - kDigestSize);
  if (!entry.ends_with(Digest(body))) return std::nullopt;
  futimens(file, nullptr);  // Trimming goes by the time of last use.
  return std::string(body.substr(heading.size()));
}

void DiskCache::Insert(const std::string& key, const std::string& value) {
  if (folder_.empty()) return;
  std::error_code ignored;
  fs::create_directories(folder_.parent_path(), ignored);
  mkdir(folder_.c_str(), S_IRWXU);
  if (!IsPrivate()) return;

  const std::string heading = Heading(key);
  std::string entry = heading + value;
  entry += Digest(entry);
  // With the suffix, so that trimming also clears what a killed process left.
  std::string draft = (folder_ / "draft-XXXXXX").string() + kSuffix;
  const int file = mkostemps(draft.data(), sizeof kSuffix - 1, O_CLOEXEC);
  if (file < 0) return;
  const bool written = write(file, entry.data(), entry.size()) == std::ssize(entry);
  if (close(file) != 0 || !written || rename(draft.c_str(), PathOf(heading).c_str()) != 0) {
    unlink(draft.c_str());
  }
  if ((until_trim_ -= std::ssize(entry)) < 0) {
    until_trim_ = capacity_ / 4;
    Trim();
  }
}

// Leaves room for what may be inserted before the next trim.
void DiskCache::Trim() const {
  std::vector<std::tuple<time_t, int64_t, int64_t, fs::path>> entries;  // Time, then size.
  int64_t total = 0;
  std::error_code error;
  for (fs::directory_iterator it(folder_, error), end; !error && it != end; it.increment(error)) {
    struct stat status;
    if (it->path().extension() != kSuffix || lstat(it->path().c_str(), &status) != 0) continue;
    entries.emplace_back(status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_size, it->path());
    total += status.st_size;
  }
  std::ranges::sort(entries);
  for (const auto& [seconds, nanoseconds, size, path] : entries) {
    if (total <= capacity_ - capacity_ / 4) return;
    unlink(path.c_str());
    total -= size;
  }
}

}  // namespace stitchjit::jit
