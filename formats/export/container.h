// The outside of an export: a header, two sections, the weights and a checksum. See
// docs/export.md.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "formats/files.h"
#include "formats/snapshot.h"

namespace stitchjit::formats {

inline constexpr int64_t kExportFormat = 1;

// The offset of a weight that follows `bytes` of other weights.
constexpr int64_t AlignWeight(int64_t bytes) { return (bytes + 63) / 64 * 64; }

class ContainerWriter {
 public:
  // Throws at once if the path cannot be written.
  explicit ContainerWriter(std::string path);
  ~ContainerWriter();

  // Call these in order. Each weight is padded to AlignWeight, and `weight_bytes` counts that.
  void Begin(std::string_view program, std::string_view compiled, int64_t weight_bytes);
  void AddWeight(const void* data, int64_t bytes);
  void Commit();

 private:
  struct Checksum;

  void Write(const void* data, int64_t bytes);

  AtomicFile file_;
  std::unique_ptr<Checksum> checksum_;
  int64_t written_ = 0;
};

// A private copy of a file, which has been checked.
struct Container {
  // `spare_folder` is as for a Snapshot.
  static Container Open(const std::string& path, const std::string& spare_folder);

  Snapshot copy;  // The other fields point into this.
  std::string_view program, compiled, weights;
};

}  // namespace stitchjit::formats
