#include "ir/error.h"

#include <cerrno>
#include <new>
#include <system_error>

namespace stitchjit {

const Failure& OutOfHostMemory() {
  static const Failure& failure =
      *new Failure(std::make_shared<Error>(ErrorCode::kMemory, "the host is out of memory"));
  return failure;
}

void FailIo(const char* action, const std::string& path) {
  const int cause = errno;
  throw Error(
      ErrorCode::kIo,
      absl::StrCat("cannot ", action, " \"", path, "\": ", std::generic_category().message(cause)),
      cause);
}

void Unreachable(const char* what) { Fail(ErrorCode::kInternal, "internal error: ", what); }

Failure CurrentFailure() noexcept {
  try {
    try {
      throw;
    } catch (const Error& error) {
      return std::make_shared<Error>(error);
    } catch (const std::bad_alloc&) {
      return OutOfHostMemory();
    } catch (const std::exception& error) {
      if (const auto* system = dynamic_cast<const std::system_error*>(&error);
          system && system->code() == std::errc::resource_unavailable_try_again) {
        return std::make_shared<Error>(
            ErrorCode::kMemory, "cannot start a thread: the host is out of memory or of threads",
            EAGAIN);
      }
      return std::make_shared<Error>(ErrorCode::kInternal,
                                     absl::StrCat("internal error: ", error.what()));
    } catch (...) {
      return std::make_shared<Error>(ErrorCode::kInternal, "an exception of an unknown type");
    }
  } catch (...) {
    return OutOfHostMemory();
  }
}

}  // namespace stitchjit
