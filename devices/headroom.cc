#include "devices/headroom.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cstdlib>

#include "ir/error.h"

namespace stitchjit::devices {
namespace {

// The address space that glibc maps for a thread's heap. Without a heap, each allocation takes a
// page.
constexpr size_t kAddressBytes = size_t{128} << 20;
// The largest compiles of the random programs write 24 MiB.
constexpr size_t kWritableBytes = size_t{64} << 20;

constinit std::atomic<int> claims = 0;
constinit thread_local int nesting = 0;

// A forked child has only the claim of the thread that forked.
[[gnu::constructor]] void ForgetOthersAtFork() {
  pthread_atfork(nullptr, nullptr, [] { claims = nesting > 0 ? 1 : 0; });
}

void Withdraw() {
  --claims;
  claims.notify_all();
}

// A field of /proc/self/statm, in bytes, or 0 if there is none. It must not allocate.
size_t BytesInUse(int field) {
  std::array<char, 160> text = {};
  const int file = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
  if (file < 0) return 0;
  const bool is_read = read(file, text.data(), text.size() - 1) > 0;
  close(file);
  size_t pages = 0;
  char* rest = text.data();
  for (int i = 0; is_read && i <= field; ++i) pages = std::strtoull(rest, &rest, 10);
  return pages * getpagesize();
}

bool LimitAllows(decltype(RLIMIT_AS) resource, size_t bytes) {
  rlimit limit = {};
  return getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY ||
         BytesInUse(resource == RLIMIT_AS ? 0 : 5) + bytes <= limit.rlim_cur;
}

// Whether the system would map this much now. Under strict overcommit it may refuse.
bool SystemGrants(size_t bytes) {
  void* const probe = mmap(nullptr, bytes, PROT_READ | PROT_WRITE,
                           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  return probe != MAP_FAILED && munmap(probe, bytes) == 0;
}

}  // namespace

// A claim is counted before it looks for room, so it is refused only if there are no others.
Headroom::Headroom() {
  for (int count; nesting == 0 && !Exists(count = ++claims); claims.wait(count - 1)) {
    Withdraw();
    if (count > 1) continue;
    Fail(ErrorCode::kMemory, "the host is out of memory: compiling needs up to ",
         kAddressBytes >> 20, " MiB to spare");
  }
  ++nesting;
}

Headroom::~Headroom() {
  if (--nesting == 0) Withdraw();
}

// The probe maps only one claim's share, so that it cannot starve a running compile.
bool Headroom::Exists(int count) {
  return LimitAllows(RLIMIT_AS, count * kAddressBytes) &&
         LimitAllows(RLIMIT_DATA, count * kWritableBytes) && SystemGrants(kWritableBytes);
}

}  // namespace stitchjit::devices
