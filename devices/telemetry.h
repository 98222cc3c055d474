// What a context reports about itself: counters, logs and a timeline. Thread-safe.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_set>

#include "ir/error.h"

namespace stitchjit::devices {

enum class Topic : uint8_t { kMisses, kPlans, kIr, kLlvm, kAsm };
inline constexpr const char* kTopicNames[] = {"misses", "plans", "ir", "llvm", "asm"};

class Telemetry {
 public:
  using Clock = std::chrono::steady_clock;

  // Measures its own life as one slice of the timeline, if there is a timeline.
  class Span {
   public:
    // The name is ours, and needs no escaping in JSON.
    Span(Telemetry& telemetry, const char* name, int64_t number = -1)
        : telemetry_(telemetry), name_(name), number_(number) {
      if (telemetry.has_timeline_) start_ = Clock::now();
    }
    Span(const Span&) = delete;
    Span& operator=(const Span&) = delete;
    ~Span() {
      if (start_ != Clock::time_point())
        Quietly([&] { telemetry_.Append(name_, number_, start_); });
    }

   private:
    Telemetry& telemetry_;
    const char* name_;
    int64_t number_;
    Clock::time_point start_;
  };

  // `topics` has a bit for each Topic. Throws if a timeline is named and cannot be written.
  explicit Telemetry(unsigned topics = 0, const std::string& timeline_path = "");

  // Ends the timeline, and begins another unless the path is empty. If the file cannot be written,
  // this throws and changes nothing.
  void SetTimeline(const std::string& path);

  // Returns a copy of the text that lives as long as this object, or null if the source has too
  // many labels. One thread at a time may call this.
  enum LabelSource : uint8_t { kHost, kProgram };
  const char* InternLabel(const std::string& text, LabelSource source = kHost);

  bool Logs(Topic topic) const { return (topics_ >> static_cast<int>(topic) & 1) != 0; }
  // Writes to standard error.
  static void Log(Topic topic, const std::string& text);

  std::atomic<int64_t> kernels_compiled = 0;
  std::atomic<int64_t> kernels_specialised = 0;
  std::atomic<int64_t> kernels_loaded = 0;  // From the disk cache.
  std::atomic<int64_t> compile_nanoseconds = 0;
  std::atomic<int64_t> compile_waits = 0;
  std::atomic<int64_t> kernels_launched = 0;
  std::atomic<int64_t> matmuls_run = 0;
  std::atomic<int64_t> plans_built = 0;
  std::atomic<int64_t> plan_hits = 0;
  std::atomic<int64_t> buffers_allocated = 0;
  std::atomic<int64_t> buffers_donated = 0;
  std::atomic<int64_t> trace_cuts = 0;
  std::atomic<int64_t> collectives_run = 0;
  std::atomic<int64_t> collective_bytes = 0;
  std::atomic<int64_t> bytes_written = 0;
  std::atomic<int64_t> ops_run_singly = 0;
  std::atomic<int64_t> traces_rolled = 0;

 private:
  void Append(const char* name, int64_t number, Clock::time_point start);

  unsigned topics_;
  std::unordered_set<std::string> labels_[2];  // By source.
  std::atomic<bool> has_timeline_ = false;
  std::mutex timeline_mutex_;
  std::unique_ptr<std::FILE, int (*)(std::FILE*)> timeline_{nullptr, std::fclose};
  std::atomic<int> process_ = 0;  // A forked child leaves its parent's file alone.
};

}  // namespace stitchjit::devices
