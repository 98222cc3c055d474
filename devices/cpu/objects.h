// Loads the object files of CPU kernels without LLVM. They are position-independent, have no
// writable data, and call nothing but the fallbacks, so few kinds of relocation occur.
#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "absl/types/span.h"

namespace stitchjit::devices::cpu {

// A function that LLVM calls if the processor lacks an instruction.
struct Fallback {
  const char* name;
  const void* function;
};
absl::Span<const Fallback> Fallbacks();

// Code and constants that can run from the start of any page in this process.
struct LinkedCode {
  std::string bytes;
  size_t entry = 0;
};

// `object` is an ELF file for x86-64 or AArch64 that defines one global function.
LinkedCode Link(std::string_view object);

// Returns the entry. The code is freed with the last copy of the pointer.
std::shared_ptr<void> Load(const LinkedCode& image);

}  // namespace stitchjit::devices::cpu
