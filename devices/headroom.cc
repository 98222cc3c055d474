#include "devices/headroom.h"

#include <sys/mman.h>

#include <atomic>

#include "ir/error.h"

namespace stitchjit::devices {
namespace {

// glibc maps that many addresses to give a thread its heap, and without one takes a page for each
// allocation. The largest compiles write about a third of the second figure.
constexpr size_t kAddressBytes = size_t{128} << 20, kWritableBytes = size_t{64} << 20;

constinit std::atomic<int> claims = 0;
constinit thread_local int nesting = 0;

void Withdraw() {
  --claims;
  claims.notify_all();
}

}  // namespace

// A claim counts before its probe, so only one that stands alone is refused.
Headroom::Headroom() {
  for (int count; nesting == 0 && !Exists(count = ++claims); claims.wait(count - 1)) {
    Withdraw();
    if (count > 1) continue;
    Fail(ErrorCode::kMemory, "the host is out of memory: compiling needs ", kAddressBytes >> 20,
         " MiB to spare");
  }
  ++nesting;
}

Headroom::~Headroom() {
  if (--nesting == 0) Withdraw();
}

// Only a limit on the process, or strict overcommit, makes the system refuse.
bool Headroom::Exists(int count) {
  void* const probe = mmap(nullptr, count * kAddressBytes, PROT_NONE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (probe == MAP_FAILED) return false;
  const bool is_writable = mprotect(probe, count * kWritableBytes, PROT_READ | PROT_WRITE) == 0;
  munmap(probe, count * kAddressBytes);
  return is_writable;
}

}  // namespace stitchjit::devices
