// Named tensors in the safetensors format: the length of a JSON header in 8 bytes, the header, and
// then each tensor's little-endian, row-major bytes.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "capture/record/tensor.h"
#include "formats/files.h"

namespace stitchjit::formats {

using Metadata = std::vector<std::pair<std::string, std::string>>;

struct NamedTensor {
  std::string name;
  capture::Tensor tensor;
};

// Computes the tensors, and replaces the file atomically.
void SaveSafetensors(const std::string& path, std::vector<NamedTensor> tensors,
                     const Metadata& metadata);

// An open file whose header has been checked. Thread-safe.
class SafetensorsFile {
 public:
  struct Entry {
    std::string name;
    std::string dtype;  // As the format spells it. We may lack it.
    ir::Shape shape;
    int64_t begin, end;  // In the file.
  };

  explicit SafetensorsFile(std::string path);

  const std::vector<Entry>& entries() const { return entries_; }  // By name.
  const Metadata& metadata() const { return metadata_; }
  // Floats of 8 or 4 bits become bfloat16.
  capture::Tensor Load(capture::Place& place, const Entry& entry) const;

 private:
  void Parse(const std::string& header);
  template <typename... Reason>
  [[noreturn]] void Reject(const Reason&... reason) const;

  InputFile file_;
  std::vector<Entry> entries_;
  Metadata metadata_;
};

}  // namespace stitchjit::formats
