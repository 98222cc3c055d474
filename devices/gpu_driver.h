// One GPU, as its vendor's interface offers it: all that differs between CUDA, HIP and OpenCL.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "devices/routine.h"
#include "ir/error.h"

namespace stitchjit::devices::gpu {

enum class Kind : uint8_t { kCuda, kHip, kOpenCl };
inline constexpr const char* kKindNames[] = {"cuda", "hip", "opencl"};

struct Description {
  Kind kind = Kind::kCuda;
  int number = 0;  // Among the devices of its kind.
  std::string model = {};
  std::string architecture = {};  // "sm_90", "gfx90a:xnack-", or the version of OpenCL.
  std::string obstacle = {};      // Why the device cannot be used. Empty if it can.
  int64_t memory_bytes = 0;

  int warp = 1;                                  // How many threads can exchange registers.
  int max_parameters = 512, max_pointers = 512;  // As in optimizer::DeviceFacts.
  bool rounds_division = true;  // Float division and square root are correctly rounded.

  // The compute capability of a CUDA device, as in 90. For any other device, 0.
  int capability() const { return kind == Kind::kCuda ? std::stoi(architecture.substr(3)) : 0; }
  std::string name() const {
    return kKindNames[static_cast<int>(kind)] + (':' + std::to_string(number));
  }
};

// How large matmuls use a vendor's library.
enum class LibraryUse : uint8_t { kOn, kTf32, kOff };

// Thread-safe. The device is opened on first use. A call that fails throws kMemory or kDevice.
class Driver {
 public:
  // Each queue runs in order. Reads have their own, so that they need not wait for later work.
  enum class Queue : uint8_t { kWork, kReads };
  // A point in a queue.
  using Marker = std::shared_ptr<void>;

  explicit Driver(Description description) : description_(std::move(description)) {}
  Driver(const Driver&) = delete;
  Driver& operator=(const Driver&) = delete;
  virtual ~Driver() = default;

  const Description& description() const { return description_; }
  // Whether this process is a fork of the one that loaded the driver. Every call then fails.
  virtual bool inherited() const = 0;

  // The vendor's driver allocates memory for kernels and libraries. If it finds none, we call
  // `make_room` and try again. Set this before any other call.
  void OnShortage(std::function<void()> make_room) { make_room_ = std::move(make_room); }

  // An address that only the device can follow, or null if there is no room.
  virtual void* Allocate(int64_t bytes) = 0;
  // Queued work may still be using the block.
  virtual void Free(void* block) noexcept = 0;
  // Host memory that the device can copy while the host goes on.
  virtual std::shared_ptr<std::byte> AllocatePinned(int64_t bytes) = 0;

  // Returns the kernel in an image that the JIT has compiled.
  virtual std::shared_ptr<void> Load(const std::string& image) = 0;

  // These join the queue of work, and return at once. One thread at a time may call them.
  virtual void Launch(void* kernel, int64_t blocks, absl::Span<const int64_t> words) = 0;
  virtual void Upload(std::byte* to, const std::byte* pinned, int64_t bytes) = 0;
  virtual void Copy(std::byte* to, const std::byte* from, int64_t bytes) = 0;
  virtual void Zero(std::byte* to, int64_t bytes) = 0;
  // This joins the queue of reads.
  virtual void Download(std::byte* pinned, const std::byte* from, int64_t bytes) = 0;

  virtual Marker Mark(Queue queue) = 0;
  virtual void Wait(const Marker& marker) = 0;

  // The vendor's library's routine of a kind, or null. The first call loads the library.
  virtual const Routine* FindRoutine(ir::RoutineKind) { return nullptr; }

  // For routines. Makes the device current, and calls `queue` with the vendor's handle for the
  // queue of work.
  virtual void WithWorkQueue(absl::FunctionRef<void(void*)> queue) = 0;
  // An address as the vendor's interface takes it.
  struct Memory {
    void* handle;
    size_t offset;
  };
  virtual Memory MemoryAt(void* address) { return {address, 0}; }

  // For sharing memory with other libraries, which only CUDA and HIP can do. A stream here is the
  // vendor's handle.
  virtual bool shares_memory() const { return false; }
  virtual void* WorkStream() { SharesNoStream(); }
  // Makes `stream` wait for the work that is queued now.
  virtual void Precede(void* /*stream*/) { SharesNoStream(); }
  // Waits for every stream of the device, including those of other libraries.
  virtual void WaitForAll() { SharesNoStream(); }

  // Runs `step`. If that runs out of memory, makes room and runs it once more.
  template <typename Step>
  auto WithRoom(Step step) {
    try {
      return step();
    } catch (const Error& error) {
      if (error.code() != ErrorCode::kMemory || !make_room_) throw;
    }
    make_room_();
    return step();
  }

 private:
  [[noreturn]] static void SharesNoStream() { Unreachable("the device shares no stream"); }

  Description description_;
  std::function<void()> make_room_;
};

using Drivers = std::vector<std::shared_ptr<Driver>>;

}  // namespace stitchjit::devices::gpu
