// The bytes of a model, and the tensors that it has in them or beside them.
#pragma once

#include <memory>
#include <string>

#include "formats/files.h"
#include "formats/onnx/proto.h"

namespace stitchjit::formats::onnx {

class Source {
 public:
  // Reads the file's outline, for parsing. Large weights are read by Load, and only by it.
  explicit Source(const std::string& path);
  // Refers to the bytes. Such a model cannot have external data.
  Source(const void* data, size_t size) : bytes_(static_cast<const char*>(data), size) {}

  Bytes bytes() const { return bytes_; }
  // For errors.
  std::string name() const { return file_ ? '"' + file_->path() + '"' : "the model"; }

  // The constant for a TensorProto among the bytes, whose dtype is supported.
  capture::Value Load(capture::Place& place, Bytes message);

 private:
  const InputFile& OpenExternal(const TensorProto& tensor);

  std::unique_ptr<InputFile> file_;
  std::shared_ptr<const char> outline_;
  Bytes bytes_;
  std::unique_ptr<InputFile> external_;  // The last one used,
  Bytes location_;                       // and what the model calls it.
};

}  // namespace stitchjit::formats::onnx
