#include "tests/faults/interposers.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <utility>

#include "devices/device.h"
#include "devices/headroom.h"

namespace stitchjit::test {

using devices::Allocator;
using devices::BufferRef;
using devices::Device;
using devices::Headroom;

// CMakeLists.txt lists these. A member function takes its object as the first argument.
#define TRY_ALLOCATE "_ZN9stitchjit7devices9Allocator11TryAllocateElb"
#define TRY_ALLOCATE_TINY "_ZN9stitchjit7devices15TryAllocateTinyEl"
#define ARENA "_ZN9stitchjit7devices6Device5ArenaEl"
#define HEADROOM "_ZN9stitchjit7devices8Headroom"
BufferRef RealTryAllocate(Allocator*, int64_t, bool) asm("__real_" TRY_ALLOCATE);
BufferRef TryAllocate(Allocator*, int64_t, bool) asm("__wrap_" TRY_ALLOCATE);
BufferRef TryAllocateTiny(int64_t) asm("__wrap_" TRY_ALLOCATE_TINY);
BufferRef RealArena(Device*, int64_t) asm("__real_" ARENA);
BufferRef Arena(Device*, int64_t) asm("__wrap_" ARENA);
void RealClaim(Headroom*) asm("__real_" HEADROOM "C1Ev");
void Claim(Headroom*) asm("__wrap_" HEADROOM "C1Ev");
void RealEndClaim(Headroom*) asm("__real_" HEADROOM "D1Ev");
void EndClaim(Headroom*) asm("__wrap_" HEADROOM "D1Ev");
void* RealNew(size_t) asm("__real__Znwm");
void* New(size_t) asm("__wrap__Znwm");
ssize_t RealWrite(int, const void*, size_t) asm("__real_write");
ssize_t Write(int, const void*, size_t) asm("__wrap_write");

namespace {

constinit thread_local int claims = 0;

// It owns the one block of a buffer, which has to have an allocator to be donated.
class OneBlock final : public devices::MemorySource {
 public:
  explicit OneBlock(std::shared_ptr<uint8_t> block) : block_(std::move(block)) {}
  void* Acquire(int64_t) override { return block_.get(); }
  void Release(void*, int64_t) override {}

 private:
  std::shared_ptr<uint8_t> block_;
};

}  // namespace

std::shared_ptr<uint8_t> AllocateFenced(int64_t bytes, Fence fence) {
  const int64_t page = getpagesize();
  const int64_t inside = (bytes + page - 1) / page * page;
  void* const all = mmap(nullptr, inside + 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  uint8_t* const start = static_cast<uint8_t*>(all) + page;
  if (all == MAP_FAILED || mprotect(start, inside, PROT_READ | PROT_WRITE) != 0)
    throw std::bad_alloc();
  std::fill_n(start, inside, 0xA5);  // So that no kernel can rely on zeros.
  return {start + (fence == Fence::kAfter ? inside - bytes : 0),
          [=](uint8_t*) { munmap(all, inside + 2 * page); }};
}

// So that every array comes from an allocator, where it can fail or be fenced.
BufferRef TryAllocateTiny(int64_t) { return nullptr; }

BufferRef TryAllocate(Allocator* allocator, int64_t bytes, bool is_brief) {
  const int64_t number = faults.allocations++;
  if (number >= faults.first_failing && number <= faults.last_failing) return nullptr;
  if (faults.fence == Fence::kNone) return RealTryAllocate(allocator, bytes, is_brief);
  auto block = std::make_unique<OneBlock>(AllocateFenced(bytes, faults.fence));
  return RealTryAllocate(Allocator::Create(std::move(block)).get(), bytes, false);
}

// Each replay then has its own, which keeps its alignment.
BufferRef Arena(Device* device, int64_t bytes) {
  return faults.fence == Fence::kNone ? RealArena(device, bytes)
                                      : device->Allocate((bytes + 63) / 64 * 64);
}

void Claim(Headroom* headroom) {
  RealClaim(headroom);
  ++claims;
}

void EndClaim(Headroom* headroom) {
  --claims;
  RealEndClaim(headroom);
}

void* New(size_t bytes) {
  int64_t left = faults.heap_space;
  do {
    if (left == Faults::kNever || claims > 0) return RealNew(bytes);
  } while (!faults.heap_space.compare_exchange_weak(left, left - 1));
  if (left == 0 || (left < 0 && faults.heap_stays_full)) throw std::bad_alloc();
  return RealNew(bytes);
}

ssize_t Write(int file, const void* data, size_t bytes) {
  if (faults.disk_space == Faults::kNever || bytes == 0) return RealWrite(file, data, bytes);
  if (faults.kills && std::cmp_greater(bytes, faults.disk_space.load())) {
    RealWrite(file, data, faults.disk_space);
    raise(SIGKILL);
  }
  if (faults.disk_space == 0) {
    errno = ENOSPC;
    return -1;
  }
  const ssize_t written = RealWrite(file, data, std::min<size_t>(bytes, faults.disk_space));
  faults.disk_space -= std::max<ssize_t>(written, 0);
  return written;
}

}  // namespace stitchjit::test
