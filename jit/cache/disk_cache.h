#pragma once

#include <atomic>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>

namespace stitchjit::jit {

// Compiled kernels that outlive the process. Any number of threads and processes may share a
// folder. Whatever goes wrong is a miss: a damaged entry, another build's, a folder that cannot be
// written. Entries are machine code, so a folder that another user could write to is not used.
class DiskCache {
 public:
  static constexpr int64_t kDefaultCapacity = int64_t{256} << 20;

  // An empty `folder` turns the cache off. `identity` names all but the key that an entry depends
  // on; this build of the library is added to it.
  DiskCache(std::filesystem::path folder, const std::string& identity,
            int64_t capacity = kDefaultCapacity);

  std::optional<std::string> Find(const std::string& key) const;
  void Insert(const std::string& key, const std::string& value);

 private:
  std::string Heading(const std::string& key) const;
  std::filesystem::path PathOf(const std::string& heading) const;
  bool IsPrivate() const;
  void Trim() const;

  std::filesystem::path folder_;
  std::string identity_;
  int64_t capacity_;
  std::atomic<int64_t> until_trim_ = 0;  // In bytes inserted.
};

}  // namespace stitchjit::jit
