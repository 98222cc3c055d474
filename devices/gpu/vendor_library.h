// A vendor's shared library, loaded at run time, so that one binary serves machines with and
// without it. It is never unloaded.
#pragma once

#include <string>
#include <type_traits>

#include "absl/types/span.h"

namespace stitchjit::devices::gpu {

class VendorLibrary {
 public:
  // Prefers a file that the host has already loaded, since two versions cannot share streams.
  // Otherwise takes the first that loads. If none does, throws kDevice with the reason for each.
  explicit VendorLibrary(absl::Span<const char* const> files);

  // Throws kDevice if the library lacks the symbol.
  template <typename Function>
  void Bind(Function*& function, const char* symbol) const {
    function = reinterpret_cast<Function*>(Find(symbol));
  }

  // Whether a parent process loaded it. A driver's threads and mappings do not survive a fork.
  bool inherited() const;
  void RequireOwnProcess() const;

 private:
  void* Find(const char* symbol) const;

  void* handle_ = nullptr;
  std::string file_;
  int process_;
};

// A table of functions is a list of X(member, symbol, type...), which the tests check against the
// vendor's header. These two declare a member, and bind it from `library`.
#define STITCHJIT_DECLARE_SYMBOL(member, symbol, ...) \
  std::add_pointer_t<__VA_ARGS__> member = nullptr;
#define STITCHJIT_BIND_SYMBOL(member, symbol, ...) library.Bind(member, #symbol);

}  // namespace stitchjit::devices::gpu
