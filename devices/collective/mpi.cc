#include "devices/collective/mpi.h"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "devices/collective/job.h"
#include "devices/collective/member.h"
#include "devices/collective/mpi_plugin.h"

#define STITCHJIT_QUOTE(name) #name
#define STITCHJIT_NAME_OF(macro) STITCHJIT_QUOTE(macro)

namespace stitchjit::devices::collective {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;

constexpr char kPluginFile[] = "libstitchjit_mpi.so";

void Check(const char* error) {
  if (error != nullptr) Fail(ErrorCode::kGroup, "MPI failed: ", error);
}

// The state of MPI in this process. It is never destroyed.
struct Runtime {
  std::mutex mutex;
  const MpiTable* table = nullptr;  // Once it has started.
  std::atomic<int> process = 0;
  std::vector<std::weak_ptr<Member>> members;
  std::atomic<int> open_channels = 0;
  std::atomic<bool> is_broken = false, has_ended = false;
};
Runtime& runtime = *new Runtime;

const MpiTable& Load(const std::string& chosen) {
  std::string file = chosen;
  if (Dl_info own; file.empty() && dladdr(reinterpret_cast<void*>(Check), &own) != 0)
    file = std::filesystem::path(own.dli_fname).replace_filename(kPluginFile);
  void* const handle = dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* const table =
      handle ? dlsym(handle, STITCHJIT_NAME_OF(STITCHJIT_MPI_TABLE)) : nullptr;
  if (table != nullptr) return *static_cast<const MpiTable*>(table);
  Fail(ErrorCode::kGroup,
       "this process was started by an MPI launcher, but the MPI plug-in was "
       "not loaded: ",
       dlerror(), "; install Open MPI, or name a plug-in in STITCHJIT_MPI_PLUGIN");
}

// A rank leaves its groups before it finalises, so a rank that expects a collective gets an error.
void LeaveAll() {
  if (runtime.process != getpid()) return;
  const std::lock_guard lock(runtime.mutex);
  runtime.has_ended = true;
  for (const auto& weak : runtime.members) {
    if (const auto member = weak.lock()) member->Leave();
  }
  for (int open; (open = runtime.open_channels) != 0;) runtime.open_channels.wait(open);
}

// Finalising waits for all ranks. After a failure we skip it, and mpirun ends the job.
void FinalizeAtExit(int status, void*) {
  if (runtime.process != getpid() || status != 0 || runtime.has_ended) return;
  LeaveAll();
  if (!runtime.is_broken) runtime.table->finalize();
}

// A rank's child inherits the rank's environment, and MPI would abort it for claiming that rank.
void RefuseChildOfRank() {
  std::ifstream mappings(absl::StrCat("/proc/", getppid(), "/maps"));
  for (std::string line; std::getline(mappings, line);) {
    if (!line.ends_with(kPluginFile)) continue;
    Fail(ErrorCode::kGroup,
         "this process was started by a rank, and cannot be one too; with "
         "STITCHJIT_MPI_PLUGIN=off it is a group of its own");
  }
}

void Start(const std::string& plugin) {
  RefuseChildOfRank();
  const MpiTable& table = Load(plugin);
  bool was_running = false;
  Check(table.start(LeaveAll, &was_running));
  runtime.table = &table;
  runtime.process = getpid();
  if (!was_running) on_exit(FinalizeAtExit, nullptr);
  FinishWorkAtExit();  // Before MPI's own handlers run.
}

class Channel {
 public:
  Channel() {
    Check(runtime.table->open(&handle, &self.rank, &self.size, &self.local_rank));
    ++runtime.open_channels;
  }
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel() {
    if (runtime.process != getpid()) return;
    if (!runtime.is_broken) runtime.table->close(handle);
    --runtime.open_channels;
    runtime.open_channels.notify_all();
  }

  // MPI moves data only while it is polled, and its own waits would take a core from the kernels.
  // So this polls and yields for as long as the transfer could take. After that a rank must be
  // late, and this sleeps between polls.
  bool Finish(int64_t bytes, std::optional<Clock::duration> patience) const {
    constexpr auto kSlowestByte = 10ns;
    const Clock::time_point start = Clock::now();
    for (bool done = false; Check(runtime.table->test(handle, &done)), !done;) {
      const Clock::duration waited = Clock::now() - start;
      if (patience && waited > *patience) return false;
      if (RemoteWork::is_abandoned())
        Fail(ErrorCode::kGroup, "the process is ending with an error");
      if (waited < 500us + bytes * self.size * kSlowestByte) {
        std::this_thread::yield();
      } else {
        std::this_thread::sleep_for(std::min<Clock::duration>(waited / 16, 1ms));
      }
    }
    return true;
  }

  MpiChannel* handle = nullptr;
  RankInfo self;
};

class MpiTransport final : public Transport {
 public:
  MpiTransport(std::unique_ptr<Channel> channel, std::chrono::seconds timeout)
      : Transport(channel->self), channel_(std::move(channel)), timeout_(timeout) {}

  void AllGather(RankBlocks blocks) override {
    Finish(blocks.bytes, runtime.table->all_gather(channel_->handle, blocks.data,
                                                   static_cast<int>(blocks.bytes), blocks.stride));
  }

  void AllToAll(RankBlocks blocks, std::byte* received) override {
    Finish(blocks.bytes,
           runtime.table->all_to_all(channel_->handle, blocks.data, static_cast<int>(blocks.bytes),
                                     blocks.stride, received));
  }

  void Broadcast(std::byte* data, int64_t bytes, int root) override {
    Finish(bytes, runtime.table->broadcast(channel_->handle, data, static_cast<int>(bytes), root));
  }

  // The other ranks may work on for hours. A stream that waited for them would hold up a fork.
  void Depart(int64_t bytes) override {
    std::thread([channel = std::move(channel_), bytes,
                 zeros = std::vector<std::byte>(bytes * self.size)]() mutable {
      try {
        Check(runtime.table->all_gather(channel->handle, zeros.data(), static_cast<int>(bytes),
                                        bytes));
        channel->Finish(bytes, std::nullopt);
      } catch (...) {
        runtime.is_broken = true;
      }
    }).detach();
  }

  void Break() noexcept override { runtime.is_broken = true; }

 private:
  void Finish(int64_t bytes, const char* error) const {
    Check(error);
    if (channel_->Finish(bytes, timeout_)) return;
    Fail(ErrorCode::kGroup, "rank ", self.rank, " waited ", timeout_.count(),
         " s in a collective (STITCHJIT_MPI_TIMEOUT): another rank has stopped, or has not called "
         "it");
  }

  std::unique_ptr<Channel> channel_;
  std::chrono::seconds timeout_;
};

}  // namespace

std::shared_ptr<Member> JoinMpi(const MpiSettings& settings,
                                const std::shared_ptr<Telemetry>& telemetry) {
  const Job job = ReadJob();
  if (!job.is_mpi || settings.plugin == "off") return nullptr;
  if (runtime.process != 0 && runtime.process != getpid()) {
    Fail(ErrorCode::kGroup,
         "MPI was started before this process was forked, and works only in the parent");
  }
  const std::lock_guard lock(runtime.mutex);
  if (runtime.table == nullptr) Start(settings.plugin);
  if (runtime.has_ended) Fail(ErrorCode::kGroup, "MPI has been finalised");
  auto member = std::make_shared<Member>(
      std::make_unique<MpiTransport>(std::make_unique<Channel>(), settings.timeout),
      Rendezvous::Create(1), 0, telemetry);
  std::erase_if(runtime.members, [](const auto& weak) { return weak.expired(); });
  runtime.members.push_back(member);
  const RankInfo& self = member->rank_info();
  if (self.size == 1 && (job.size > 1 || job.rank > 0)) {
    Fail(ErrorCode::kGroup,
         "the launcher started several processes, but MPI sees only this one; "
         "the two must be of one MPI, whose plug-in STITCHJIT_MPI_PLUGIN can name");
  }
  return self.size == 1 ? nullptr : member;
}

}  // namespace stitchjit::devices::collective
