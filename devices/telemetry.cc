#include "devices/telemetry.h"

#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "absl/strings/str_format.h"
#include "ir/error.h"

namespace stitchjit::devices {
namespace {

// The file ends with this after every event, so it is whole whenever the process stops.
constexpr char kClosing[] = "\n]\n";

}  // namespace

Telemetry::Telemetry(unsigned topics, const std::string& timeline_path) : topics_(topics) {
  if (timeline_path.empty()) return;
  timeline_.reset(std::fopen(timeline_path.c_str(), "we"));
  if (!timeline_) {
    Fail(ErrorCode::kIo, "STITCHJIT_PROFILE: cannot write \"", timeline_path,
         "\": ", std::generic_category().message(errno));
  }
  process_ = getpid();
  std::fprintf(timeline_.get(),
               "[\n"
               R"({"name":"process_name","ph":"M","pid":%d,"args":{"name":"stitchjit"}}%s)",
               process_, kClosing);
  std::fflush(timeline_.get());
}

void Telemetry::Log(Topic topic, const std::string& text) {
  std::fprintf(stderr, "stitchjit %s: %s%s", kTopicNames[static_cast<int>(topic)], text.c_str(),
               text.ends_with('\n') ? "" : "\n");
}

// In the Trace Event format, which Perfetto opens.
void Telemetry::Append(const char* name, int64_t number, Clock::time_point start) {
  using Microseconds = std::chrono::duration<double, std::micro>;
  const Microseconds duration = Clock::now() - start;
  if (getpid() != process_) return;
  const std::string event =
      absl::StrFormat(R"({"name":"%s%s","ph":"X","pid":%d,"tid":%d,"ts":%.3f,"dur":%.3f})", name,
                      number < 0 ? "" : absl::StrCat(" ", number), process_, gettid(),
                      Microseconds(start.time_since_epoch()).count(), duration.count());
  const std::lock_guard lock(timeline_mutex_);
  std::fseek(timeline_.get(), 1 - static_cast<int>(sizeof kClosing), SEEK_END);
  std::fprintf(timeline_.get(), ",\n%s%s", event.c_str(), kClosing);
  std::fflush(timeline_.get());
}

}  // namespace stitchjit::devices
