// The library's error type.
//
// Bad input throws an Error, which the C boundary turns into a value. A failure found during replay
// is stored with the results that depend on it, and thrown when one of them is read.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>

#include "absl/strings/str_cat.h"

namespace stitchjit {

// The numbers are public: they equal the SJ_ERROR_ constants.
enum class ErrorCode : int32_t {
  kValue = 1,
  kType = 2,
  kIndex = 3,
  kMemory = 4,
  kIo = 5,
  kInternal = 6,
  kAxis = 7,
  kOverflow = 8,
  kInterrupted = 9,
  kDevice = 10,
  kGroup = 11,
  kLinalg = 12,
};

class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message, int os_code = 0)
      : std::runtime_error(message), code_(code), os_code_(os_code) {}
  ErrorCode code() const { return code_; }
  int os_code() const { return os_code_; }  // The errno behind it, or 0.

 private:
  ErrorCode code_;
  int os_code_;
};

// A stored error; null means success.
using Failure = std::shared_ptr<const Error>;

// A stored error that is thrown again. Its message already names the op that caused it.
class EarlierError : public Error {
 public:
  explicit EarlierError(const Error& error) : Error(error) {}
};

template <typename... Parts>
[[noreturn, gnu::cold, gnu::noinline]] void Fail(ErrorCode code, const Parts&... parts) {
  throw Error(code, absl::StrCat(parts...));
}

// Reports errno: `cannot <action> "<path>": <reason>`.
[[noreturn, gnu::cold]] void FailIo(const char* action, const std::string& path);

// Reports a broken invariant. It throws rather than aborts, because the process is the host's.
[[noreturn, gnu::cold]] void Unreachable(const char* what);

// Needs no memory after its first call.
const Failure& OutOfHostMemory();

// Describes the exception being handled. Never null, even when memory has run out.
Failure CurrentFailure() noexcept;

// Runs `work` and ignores any exception, as a destructor must.
template <typename Work>
void Quietly(Work work) noexcept {
  try {
    work();
  } catch (...) {  // NOLINT(bugprone-empty-catch)
  }
}

}  // namespace stitchjit
