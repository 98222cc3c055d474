#include "devices/allocator.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "devices/pooled.h"

namespace stitchjit::devices {
namespace {

// Sizes step by quarters of a power of two: 256, 320, 384, 448, 512, 640...
constexpr int kSmallestShift = 6;
constexpr int64_t kLargestBytes = int64_t{1} << 60;
constexpr int64_t kPoolAllowance = int64_t{64} << 20;
// From this size on, a buffer may get a block twice as large; or if it is brief, 16 times.
constexpr int64_t kMinLooseBytes = int64_t{32} << 10;
constexpr int kLooseClasses = 4, kBriefClasses = 16;

constexpr int64_t BytesOf(int size_class) {
  return int64_t{4 + size_class % 4} << (kSmallestShift + size_class / 4);
}

constexpr int ClassOf(int64_t bytes) {
  if (bytes <= BytesOf(0)) return 0;
  const int shift = static_cast<int>(std::bit_width(static_cast<uint64_t>(bytes - 1))) - 3;
  return 4 * (shift - kSmallestShift) + static_cast<int>((bytes - 1) >> shift) - 3;
}

static_assert(BytesOf(ClassOf(257)) == 320 && BytesOf(ClassOf(512)) == 512);

template <size_t kCapacity>
class TinyBuffer final : public Buffer {
 public:
  TinyBuffer() : Buffer(room_ + -reinterpret_cast<uintptr_t>(room_) % kAlignment, kCapacity) {}

 private:
  static constexpr size_t kAlignment = 64;

  alignas(8) std::byte room_[kCapacity + kAlignment - 8];
};

template <typename T, typename... Arguments>
BufferRef NewBuffer(Arguments&&... arguments) {
  return std::allocate_shared<T>(PoolAllocator<T>(), std::forward<Arguments>(arguments)...);
}

}  // namespace

BufferRef TryAllocateTiny(int64_t bytes) {
  if (bytes <= 256) return NewBuffer<TinyBuffer<256>>();
  return bytes <= 1024 ? NewBuffer<TinyBuffer<1024>>() : nullptr;
}

Buffer::Buffer(const void* data, std::shared_ptr<const void> lender)
    : data_(static_cast<std::byte*>(const_cast<void*>(data))), lender_(std::move(lender)) {}

Buffer::Buffer(std::shared_ptr<Allocator> owner, void* block, int block_class, int64_t capacity)
    : data_(static_cast<std::byte*>(block)),
      capacity_(capacity),
      owner_(std::move(owner)),
      block_class_(block_class) {}

Buffer::~Buffer() {
  backing.reset();  // While the memory is still this buffer's.
  if (owner_) owner_->Return(data_, block_class_, capacity_);
}

Allocator::Allocator(std::unique_ptr<MemorySource> source)
    : source_(std::move(source)), pool_(ClassOf(kLargestBytes) + 1) {}

std::shared_ptr<Allocator> Allocator::Create(std::unique_ptr<MemorySource> source) {
  std::shared_ptr<Allocator> allocator(new Allocator(std::move(source)));
  Enlist(allocator);
  return allocator;
}

BufferRef Allocator::TryAllocate(int64_t bytes, bool is_brief) {
  if (bytes > kLargestBytes) return nullptr;
  int size_class = ClassOf(bytes);
  const int64_t capacity = BytesOf(size_class);
  void* block = Take(size_class, is_brief);
  if (block == nullptr) return nullptr;
  try {
    return NewBuffer<Buffer>(shared_from_this(), block, size_class, capacity);
  } catch (...) {
    Return(block, size_class, capacity);
    throw;
  }
}

// When sizes keep changing, a larger idle block saves the page faults of a new one. Its spare part
// is not counted, so under a limit a block must fit exactly.
int Allocator::PooledClassFor(int size_class, bool is_brief) const {
  if (BytesOf(size_class) < kMinLooseBytes || usage_.limit != Usage().limit || !source_->is_paged())
    return size_class;
  const int end =
      std::min<int>(size_class + (is_brief ? kBriefClasses : kLooseClasses) + 1, std::ssize(pool_));
  for (int larger = size_class; larger < end; ++larger) {
    if (!pool_[larger].empty()) return larger;
  }
  return size_class;
}

void* Allocator::Take(int& size_class, bool is_brief) {
  const int64_t bytes = BytesOf(size_class);
  const std::lock_guard lock(mutex_);
  if (bytes > usage_.limit - usage_.live) return nullptr;
  size_class = PooledClassFor(size_class, is_brief);
  void* block = nullptr;
  if (std::vector<void*>& spare = pool_[size_class]; !spare.empty()) {
    block = spare.back();
    spare.pop_back();
    usage_.pooled -= BytesOf(size_class);
  } else {
    if (usage_.pooled > 2 * usage_.peak + kPoolAllowance ||
        usage_.pooled > usage_.limit - usage_.live - bytes) {
      ReleasePool();
    }
    block = source_->Acquire(bytes);
    if (block == nullptr) {
      ReleasePool();
      block = source_->Acquire(bytes);
    }
    if (block == nullptr) return nullptr;
  }
  usage_.live += bytes;
  usage_.peak = std::max(usage_.peak, usage_.live);
  return block;
}

void Allocator::Return(void* block, int block_class, int64_t capacity) noexcept {
  const int64_t bytes = BytesOf(block_class);
  const std::lock_guard lock(mutex_);
  usage_.live -= capacity;
  try {
    pool_[block_class].push_back(block);
    usage_.pooled += bytes;
  } catch (const std::bad_alloc&) {
    source_->Release(block, bytes);
  }
}

void Allocator::ReleasePool() {
  for (int size_class = 0; size_class < std::ssize(pool_); ++size_class) {
    for (void* block : pool_[size_class]) source_->Release(block, BytesOf(size_class));
    pool_[size_class].clear();
  }
  usage_.pooled = 0;
}

void Allocator::Trim() {
  const std::lock_guard lock(mutex_);
  ReleasePool();
}

Allocator::Usage Allocator::usage() {
  const std::lock_guard lock(mutex_);
  return usage_;
}

void Allocator::SetLimit(int64_t bytes) {
  const std::lock_guard lock(mutex_);
  usage_.limit = bytes;
  if (usage_.pooled > usage_.limit - usage_.live) ReleasePool();
}

}  // namespace stitchjit::devices
