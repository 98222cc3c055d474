// A safetensors checkpoint: one file, or shards with a JSON index whose "weight_map" names the
// shard of each tensor.
#pragma once

#include <deque>
#include <string>
#include <vector>

#include "formats/safetensors.h"

namespace stitchjit::formats {

// Open files whose headers have been checked. Thread-safe.
class Checkpoint {
 public:
  // The path is that of a safetensors file, of an index, or of the folder that holds either.
  explicit Checkpoint(const std::string& path);

  const std::vector<std::string>& names() const { return names_; }  // Sorted.
  // That of the index and of all shards. For a key that several have, the first one's.
  const Metadata& metadata() const { return metadata_; }
  capture::Tensor Load(capture::Place& place, const std::string& name) const;

 private:
  void OpenShards(const InputFile& index);

  std::string path_;
  std::deque<SafetensorsFile> files_;
  std::vector<std::string> names_;
  std::vector<const SafetensorsFile*> homes_;  // For each name.
  Metadata metadata_;
};

}  // namespace stitchjit::formats
