#include "devices/telemetry.h"

#include <unistd.h>

#include "ir/error.h"

namespace stitchjit::devices {
namespace {

constexpr size_t kMaxLabels = 65536;

// The file ends with this after every event, so it is whole whenever the process stops.
constexpr char kClosing[] = "\n]\n";

}  // namespace

Telemetry::Telemetry(unsigned topics, const std::string& timeline_path) : topics_(topics) {
  SetTimeline(timeline_path);
}

void Telemetry::SetTimeline(const std::string& path) {
  decltype(timeline_) file(path.empty() ? nullptr : std::fopen(path.c_str(), "we"), std::fclose);
  if (!path.empty()) {
    if (!file) FailIo("write the timeline (STITCHJIT_PROFILE)", path);
    std::fprintf(file.get(),
                 "[\n"
                 R"({"name":"process_name","ph":"M","pid":%d,"args":{"name":"stitchjit"}}%s)",
                 getpid(), kClosing);
    std::fflush(file.get());
  }
  const std::lock_guard lock(timeline_mutex_);
  timeline_ = std::move(file);
  has_timeline_ = timeline_ != nullptr;
  process_ = getpid();
}

const char* Telemetry::InternLabel(const std::string& text, LabelSource source) {
  std::unordered_set<std::string>& labels = labels_[source];
  if (labels.size() >= kMaxLabels && !labels.contains(text)) return nullptr;
  return labels.insert(text).first->c_str();
}

void Telemetry::Log(Topic topic, const std::string& text) {
  std::fprintf(stderr, "stitchjit %s: %s%s", kTopicNames[static_cast<int>(topic)], text.c_str(),
               text.ends_with('\n') ? "" : "\n");
}

// In the Trace Event format, which Perfetto opens.
void Telemetry::Append(const char* name, int64_t number, Clock::time_point start) {
  const auto microseconds = [](std::chrono::nanoseconds time) {
    return absl::StrCat(time.count() / 1000, ".", absl::Dec(time.count() % 1000, absl::kZeroPad3));
  };
  const std::string duration = microseconds(Clock::now() - start);
  if (getpid() != process_) return;
  const std::string event =
      absl::StrCat(R"({"name":")", name, number < 0 ? "" : absl::StrCat(" ", number),
                   R"(","ph":"X","pid":)", getpid(), R"(,"tid":)", gettid(), R"(,"ts":)",
                   microseconds(start.time_since_epoch()), R"(,"dur":)", duration, "}");
  const std::lock_guard lock(timeline_mutex_);
  if (!timeline_) return;
  std::fseek(timeline_.get(), 1 - static_cast<int>(sizeof kClosing), SEEK_END);
  std::fprintf(timeline_.get(), ",\n%s%s", event.c_str(), kClosing);
  std::fflush(timeline_.get());
}

}  // namespace stitchjit::devices
