#pragma once

#include <memory>
#include <string>

namespace stitchjit::jit::native {

// Links object files into this process with LLVM ORC. Thread-safe.
class Loader {
 public:
  Loader();

  // Returns the address of the object's kEntryName. The code shares pooled pages, and is freed with
  // the last copy of the pointer.
  std::shared_ptr<void> Load(const std::string& object) const;

 private:
  struct Session;
  std::shared_ptr<Session> session_;
};

}  // namespace stitchjit::jit::native
