// A task passes through two threads. The issuer runs the task, which only fills the driver's queue,
// and then destroys it. Later work can reuse the task's buffers at once, because that work queues
// behind it. The device's stream then waits for the driver, so its events mean that work is done.

#include "devices/gpu/gpu_device.h"

#include <algorithm>
#include <atomic>
#include <bit>
#include <limits>

#include "devices/cpu/thread_pool.h"
#include "devices/gpu/protocol.h"
#include "devices/gpu/staging.h"
#include "devices/spin.h"

namespace stitchjit::devices::gpu {
namespace {

// HIP and OpenCL count a launch's threads in 32 bits.
constexpr int64_t kMaxBlocks = (int64_t{1} << 31) / kThreadsPerBlock;

class GpuMemory final : public MemorySource {
 public:
  explicit GpuMemory(std::shared_ptr<Driver> driver) : driver_(std::move(driver)) {}
  void* Acquire(int64_t bytes) override { return driver_->Allocate(bytes); }
  void Release(void* block, int64_t) override { driver_->Free(block); }

 private:
  std::shared_ptr<Driver> driver_;
};

// What the issuer tells the device's stream about one task.
struct Submission {
  std::atomic<bool> issued = false;
  Driver::Marker end;
  std::vector<BufferRef> kept;
};

class GpuDevice final : public Device {
 public:
  GpuDevice(const std::shared_ptr<Driver>& driver, int threads,
            std::shared_ptr<Telemetry> telemetry)
      : Device(driver->description().name(), std::make_unique<GpuMemory>(driver),
               std::move(telemetry), driver),
        issuer_(Stream::Create()),
        compilers_(cpu::ThreadPool::Create(threads)),
        staging_(*driver) {
    driver->OnShortage([pool = allocator().weak_from_this()] {
      if (const std::shared_ptr<Allocator> alive = pool.lock()) alive->Trim();
    });
  }

  ~GpuDevice() override { issuer_->Close(); }

  // The completion is queued first, so that nothing has run if either submission throws.
  Event Enqueue(std::unique_ptr<Stream::Task> task) override {
    const auto self = std::static_pointer_cast<GpuDevice>(shared_from_this());
    const auto submission = std::make_shared<Submission>();
    const int64_t bytes = task->bytes;
    auto issue = std::make_unique<Issue>(self, submission, std::move(task));
    const Event done = stream().Submit(Stream::TaskOf([=] { self->Complete(*submission); }, bytes));
    issuer_->Submit(std::move(issue));
    return done;
  }

  Stream& issuer() const override { return *issuer_; }

  Failure lost() const override {
    if (is_lost_.load(std::memory_order_acquire)) return loss_;
    if (!driver()->inherited()) return nullptr;
    return std::make_shared<Error>(ErrorCode::kDevice,
                                   name() +
                                       " was opened before this process was forked, and works only "
                                       "in the parent; spawn the process instead");
  }

  void Download(std::byte* to, const std::byte* from, int64_t bytes) override {
    RequireUsable();
    staging_.Download(to, from, bytes);
  }

  int workers() const override { return 1; }
  bool IsTiny(int64_t) const override { return false; }

  bool Load(absl::Span<Executable* const> kernels) override {
    const bool compiled = cpu::LoadAll(*compilers_, kernels);
    // By now an OpenCL driver's compiler has created the globals that exit will destroy.
    std::call_once(first_load_, FinishWorkAtExit);
    return compiled;
  }

  void Run(const Launch& launch, void* entry, const ReplayFrame& frame) override {
    for (size_t first = 0; first < launch.dispatches.size(); first += launch.dispatches_at_once) {
      RunTogether(absl::MakeSpan(launch.dispatches).subspan(first, launch.dispatches_at_once),
                  launch.dispatches_at_once, entry, frame);
    }
  }

  void RunInBands(const Chain&, int64_t, absl::Span<ChainStage>, const ReplayFrame&) override {
    Unreachable("a GPU has no chains");
  }

  void Copy(std::byte* to, const std::byte* from, int64_t bytes) override {
    driver()->Copy(to, from, bytes);
  }
  void Upload(std::byte* to, const std::byte* from, int64_t bytes) override {
    staging_.Upload(to, from, bytes);
  }
  void Zero(std::byte* to, int64_t bytes) override { driver()->Zero(to, bytes); }
  void Finish() override { driver()->Wait(driver()->Mark(Driver::Queue::kWork)); }
  void KeepUntilDone(const BufferRef& buffer) override { issuing_->kept.push_back(buffer); }

 private:
  class Issue final : public Stream::Task {
   public:
    Issue(std::shared_ptr<GpuDevice> device, std::shared_ptr<Submission> submission,
          std::unique_ptr<Task> task)
        : device_(std::move(device)), submission_(std::move(submission)), task_(std::move(task)) {}

    ~Issue() override {
      task_.reset();
      submission_->issued = true;
      submission_->issued.notify_one();
    }

    void Run() noexcept override {
      device_->issuing_ = submission_.get();
      task_->Run();
      device_->OrLose([&] { submission_->end = device_->driver()->Mark(Driver::Queue::kWork); });
    }

   private:
    std::shared_ptr<GpuDevice> device_;
    std::shared_ptr<Submission> submission_;
    std::unique_ptr<Task> task_;
  };

  // Runs on the device's stream, and returns when the driver has done the task's work.
  void Complete(Submission& submission) noexcept {
    if (!SpinUntil([&] { return submission.issued.load(); })) submission.issued.wait(false);
    if (submission.end) OrLose([&] { driver()->Wait(submission.end); });
    submission.kept.clear();
  }

  // If we cannot tell when some work has ended, no value on the device can be trusted.
  void OrLose(absl::FunctionRef<void()> step) noexcept {
    try {
      step();
    } catch (...) {
      const Failure failure = CurrentFailure();
      std::call_once(losing_, [&] {
        loss_ = failure;
        is_lost_.store(true, std::memory_order_release);
      });
    }
  }

  // The kernel has `room` for so many dispatches. Unused ones start beyond the last block.
  void RunTogether(absl::Span<const Launch::Dispatch> dispatches, size_t room, void* entry,
                   const ReplayFrame& frame) {
    absl::InlinedVector<int64_t, 64> words(LaunchHeader::kWords);
    words[LaunchHeader::kScratch] = std::bit_cast<int64_t>(frame.scratch);
    int64_t blocks = 0;
    for (size_t i = 0; i < room; ++i) {
      const Launch::Dispatch& dispatch = dispatches[std::min(i, dispatches.size() - 1)];
      words.push_back(i < dispatches.size() ? blocks : std::numeric_limits<int64_t>::max());
      for (const Register argument : dispatch.arguments) words.push_back(frame.registers[argument]);
      if (i < dispatches.size()) blocks += frame.registers[dispatch.blocks];
    }
    const std::optional<Launch::Rounds>& rounds = dispatches[0].rounds;
    const int64_t count = rounds ? frame.registers[rounds->count] : 1;
    for (int64_t round = 0; round < count; ++round) {
      if (rounds && round + 1 == count) blocks = frame.registers[rounds->last_blocks];
      words[LaunchHeader::kRound] = round;
      for (int64_t first = 0; first < blocks; first += kMaxBlocks) {
        words[LaunchHeader::kFirstBlock] = first;
        driver()->Launch(entry, std::min(blocks - first, kMaxBlocks), words);
      }
    }
  }

  std::shared_ptr<Stream> issuer_;
  std::shared_ptr<cpu::ThreadPool> compilers_;
  Staging staging_;
  Submission* issuing_ = nullptr;
  std::once_flag first_load_, losing_;
  std::atomic<bool> is_lost_ = false;
  Failure loss_;
};

}  // namespace

std::shared_ptr<Device> CreateDevice(const std::shared_ptr<Driver>& driver, int threads,
                                     std::shared_ptr<Telemetry> telemetry) {
  FinishWorkAtExit();  // Before the driver's own handlers run.
  return std::make_shared<GpuDevice>(driver, threads, std::move(telemetry));
}

}  // namespace stitchjit::devices::gpu
