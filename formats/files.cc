#include "formats/files.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <new>
#include <random>
#include <utility>

#include "ir/error.h"

namespace stitchjit::formats {

namespace fs = std::filesystem;

InputFile::InputFile(std::string path)
    : path_(std::move(path)), descriptor_(open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) FailIo("read", path_);
  struct stat status = {};
  if (fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    close(descriptor_);
    errno = S_ISDIR(status.st_mode) ? EISDIR : ESPIPE;
    FailIo("read", path_);
  }
  size_ = status.st_size;
  modified_ = status.st_mtim;
}

InputFile::~InputFile() { close(descriptor_); }

void InputFile::Read(int64_t offset, void* data, int64_t bytes) const {
  for (int64_t done = 0; done < bytes;) {
    const ssize_t count =
        pread(descriptor_, static_cast<char*>(data) + done, bytes - done, offset + done);
    if (count == 0) Fail(ErrorCode::kIo, "\"", path_, "\" has become shorter since it was opened");
    if (count < 0 && errno != EINTR) FailIo("read", path_);
    if (count > 0) done += count;
  }
  // A write sets the time before it changes any byte.
  struct stat now = {};
  if (fstat(descriptor_, &now) != 0) FailIo("read", path_);
  if (now.st_size != size_ || now.st_mtim.tv_sec != modified_.tv_sec ||
      now.st_mtim.tv_nsec != modified_.tv_nsec) {
    Fail(ErrorCode::kIo, "\"", path_, "\" has been written to since it was opened");
  }
}

AtomicFile::AtomicFile(std::string path) : path_(std::move(path)) {
  std::error_code absent;
  const fs::path resolved = fs::canonical(path_, absent);
  target_ = absent ? path_ : resolved.string();
  struct stat old = {};
  const bool replaces = stat(target_.c_str(), &old) == 0;
  if (replaces && !S_ISREG(old.st_mode)) {
    errno = S_ISDIR(old.st_mode) ? EISDIR : ESPIPE;
    FailIo("write", path_);
  }
  std::random_device random;
  draft_ = fs::path(target_).replace_filename(
      absl::StrCat(".draft-", absl::Hex(random()), absl::Hex(random())));
  // Where it can, the draft has no name until it is whole, so that a kill leaves nothing behind.
  const fs::path folder = fs::path(target_).replace_filename(".");
  descriptor_ = access("/proc/self/fd", X_OK) == 0
                    ? open(folder.c_str(), O_WRONLY | O_TMPFILE | O_CLOEXEC, 0666)
                    : -1;
  is_named_ = descriptor_ < 0;
  if (is_named_) descriptor_ = open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) FailIo("write", path_);
  if (replaces) fchmod(descriptor_, old.st_mode & 0777);
}

AtomicFile::~AtomicFile() {
  close(descriptor_);
  if (is_named_) unlink(draft_.c_str());
}

void AtomicFile::Write(const void* data, int64_t bytes) {
  if (!WriteAll(descriptor_, data, bytes)) FailIo("write", path_);
}

void AtomicFile::Commit() {
  if (fsync(descriptor_) != 0) FailIo("write", path_);
  const std::string own = absl::StrCat("/proc/self/fd/", descriptor_);
  is_named_ =
      is_named_ || linkat(AT_FDCWD, own.c_str(), AT_FDCWD, draft_.c_str(), AT_SYMLINK_FOLLOW) == 0;
  if (!is_named_ || rename(draft_.c_str(), target_.c_str()) != 0) FailIo("write", path_);
  is_named_ = false;
}

std::optional<std::string> FindBeside(const std::string& model, std::string_view name,
                                      const std::string& claim) {
  const auto refuse = [&](const char* reason) { Fail(ErrorCode::kValue, claim, reason); };
  const fs::path relative = name;
  if (name.empty() || name.find('\0') != std::string_view::npos) refuse("which names no file");
  if (relative.is_absolute() || std::ranges::count(relative, fs::path("..")) != 0)
    refuse("which is outside the model's folder");
  std::error_code error;
  const fs::path folder = fs::canonical(fs::absolute(model).parent_path(), error);
  const fs::path target = error ? fs::path() : fs::canonical(folder / relative, error);
  if (error) {
    errno = error.value();
    return std::nullopt;
  }
  const auto is_in = [&](const fs::path& top) {
    return !top.empty() && std::ranges::mismatch(top, target).in1 == top.end();
  };
  // In a download cache, the model and its data are both links into one other folder.
  if (!is_in(folder) && !is_in(fs::canonical(model, error).parent_path()))
    refuse("which is a link out of the model's folder");
  return target;
}

int CreateUnnamedFile(const std::string& folder, int64_t bytes) {
  const int file = open(folder.c_str(), O_TMPFILE | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
  if (file < 0) return -1;
  const auto size = static_cast<uint64_t>(bytes);
  struct statfs system = {};
  rlimit limit = {};
  // Going past the limit on a file's size would kill the host.
  if (fstatfs(file, &system) == 0 && system.f_type != TMPFS_MAGIC &&
      size <= system.f_bavail * system.f_bsize / 2 && getrlimit(RLIMIT_FSIZE, &limit) == 0 &&
      size <= limit.rlim_cur && (fallocate(file, 0, 0, bytes) == 0 || errno == EOPNOTSUPP)) {
    return file;
  }
  close(file);
  return -1;
}

bool WriteAll(int descriptor, const void* data, int64_t bytes) {
  for (int64_t done = 0; done < bytes;) {
    const ssize_t count = write(descriptor, static_cast<const char*>(data) + done, bytes - done);
    if (count < 0 && errno != EINTR) return false;
    if (count > 0) done += count;
  }
  return true;
}

std::shared_ptr<char> ReserveZeros(int64_t bytes) {
  const size_t size = std::max<int64_t>(bytes, 1);
  void* const data = mmap(nullptr, size, PROT_READ | PROT_WRITE,
                          MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (data == MAP_FAILED) throw std::bad_alloc();
  return {static_cast<char*>(data), [size](char* start) { munmap(start, size); }};
}

}  // namespace stitchjit::formats
