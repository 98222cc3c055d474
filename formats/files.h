// Reading and writing files. Every failure is an error that names the path.
#pragma once

#include <cstdint>
#include <ctime>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace stitchjit::formats {

// Thread-safe.
class InputFile {
 public:
  explicit InputFile(std::string path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const std::string& path() const { return path_; }
  int64_t size() const { return size_; }
  // It fails if the file has been written to since it was opened, so that no reader mixes two
  // versions. A file that has only been renamed, replaced or deleted still reads.
  void Read(int64_t offset, void* data, int64_t bytes) const;

 private:
  std::string path_;
  int descriptor_;
  int64_t size_ = 0;
  timespec modified_ = {};
};

// Writes a draft beside the path. Only Commit touches the path, which holds either what it did or
// the whole new file, whenever the process or the machine stops.
class AtomicFile {
 public:
  explicit AtomicFile(std::string path);
  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;
  ~AtomicFile();

  void Write(const void* data, int64_t bytes);
  void Commit();

 private:
  std::string path_;
  std::string target_;  // Where the path leads, if it is a link.
  std::string draft_;
  bool is_named_;  // Whether there is a file of that name.
  int descriptor_;
};

// The file that a model's file refers to by `name`, or nothing, with errno set, if it is not there.
// A name that leads out of the model's folder is an error, whose message `claim` begins.
std::optional<std::string> FindBeside(const std::string& model, std::string_view name,
                                      const std::string& claim);

// The descriptor of a new file with room for `bytes`, which nothing else can open. It is -1 if the
// folder is itself in memory, or has no room to spare.
int CreateUnnamedFile(const std::string& folder, int64_t bytes);

// False, with errno set, if it fails.
bool WriteAll(int descriptor, const void* data, int64_t bytes);

// Zeros for a file to be read into, of which only the pages that are written take memory.
std::shared_ptr<char> ReserveZeros(int64_t bytes);

}  // namespace stitchjit::formats
