#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

#include "absl/functional/function_ref.h"
#include "absl/types/span.h"
#include "devices/allocator.h"
#include "devices/gpu_driver.h"
#include "devices/plan/plan.h"
#include "devices/stream.h"
#include "devices/telemetry.h"

namespace stitchjit::devices {

// The state that the steps of one replay share.
struct ReplayFrame {
  const int64_t* registers;
  std::byte* scratch;
  absl::Span<const BufferRef> inputs;
};

// The recorded routine that an input of a replay holds.
inline const Routine& RoutineIn(const Buffer& holder) {
  return *reinterpret_cast<const Routine*>(holder.data());
}

// One stage of a chain, with the code chosen for this run.
struct ChainStage {
  const Launch* launch;
  void* entry;
  int64_t nanoseconds = 0;  // Set by the run.
};

// Memory, an in-order stream, and a way to run kernels.
class Device : public std::enable_shared_from_this<Device> {
 public:
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  virtual ~Device() { stream_->Close(); }

  const std::string& name() const { return name_; }
  Allocator& allocator() const { return *allocator_; }
  Stream& stream() const { return *stream_; }
  // The stream in which a buffer of this device becomes ready.
  Stream& StreamOf(const Buffer& buffer) const {
    return buffer.producer ? *buffer.producer : *stream_;
  }
  Telemetry& telemetry() const { return *telemetry_; }
  const std::shared_ptr<Telemetry>& shared_telemetry() const { return telemetry_; }
  // Null for a CPU. The host cannot follow pointers into the memory of any other device.
  const std::shared_ptr<gpu::Driver>& driver() const { return driver_; }

  // Queues a task, and returns the event at which its work is done. One thread at a time.
  virtual Event Enqueue(std::unique_ptr<Stream::Task> task) {
    return stream_->Submit(std::move(task));
  }
  // The stream that runs tasks. On a GPU, running a task only puts its work in the driver's queue.
  virtual Stream& issuer() const { return *stream_; }

  // Why nothing on the device can be read or computed any more, or null.
  virtual Failure lost() const { return nullptr; }
  void RequireUsable() const;

  // Copies a finished value to the host. Thread-safe.
  virtual void Download(std::byte* to, const std::byte* from, int64_t bytes) = 0;

  // If there is no room, it waits for queued work to give memory back before it throws.
  BufferRef Allocate(int64_t bytes);
  // Memory for one replay's temporaries. Replays run in order, so all queued replays share one
  // arena. Only the submitting thread may call this.
  BufferRef Arena(int64_t bytes);
  // Releases spare memory if too little is left for a compile.
  void MakeRoomToCompile();

  // How many tiles may run at once, each with scratch of its own.
  virtual int workers() const = 0;
  // Whether this much work is better done at once by the thread that submits it.
  virtual bool IsTiny(int64_t work) const = 0;

  // Returns whether any kernel had to be compiled. Only a task may pass more than one.
  virtual bool Load(absl::Span<Executable* const> kernels) = 0;

  // Only tasks and tiny replays may call the rest.
  virtual void Run(const Launch& launch, void* entry, const ReplayFrame& frame) = 0;
  // The chain's intermediates must have room for `height` rows for each worker.
  virtual void RunInBands(const Chain& chain, int64_t height, absl::Span<ChainStage> stages,
                          const ReplayFrame& frame) = 0;
  // Runs body(0) to body(tasks - 1) on the host. A CPU divides them among its threads.
  virtual void ForEach(int64_t tasks, absl::FunctionRef<void(int64_t)> body) {
    for (int64_t task = 0; task < tasks; ++task) body(task);
  }
  virtual void Copy(std::byte* to, const std::byte* from, int64_t bytes) = 0;
  virtual void Upload(std::byte* to, const std::byte* from, int64_t bytes) = 0;
  virtual void Zero(std::byte* to, int64_t bytes) = 0;
  // Waits for the work that the calls above have started.
  virtual void Finish() {}
  // Keeps a borrowed buffer until the current task's work is done, as its owner may then reuse it.
  virtual void KeepUntilDone(const BufferRef&) {}

 protected:
  Device(std::string name, std::unique_ptr<MemorySource> memory,
         std::shared_ptr<Telemetry> telemetry, std::shared_ptr<gpu::Driver> driver = nullptr);

  // Releases the memory that is kept only for speed. Thread-safe.
  virtual void ShedCaches() {}

 private:
  std::string name_;
  std::shared_ptr<Allocator> allocator_;
  std::shared_ptr<Stream> stream_;
  std::shared_ptr<Telemetry> telemetry_;
  std::shared_ptr<gpu::Driver> driver_;
  std::weak_ptr<Buffer> arena_;
};

}  // namespace stitchjit::devices
