#include "capture/settings.h"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>

#include "absl/strings/escaping.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_split.h"
#include "devices/collective/job.h"
#include "devices/cpu/topology.h"
#include "devices/telemetry.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

constexpr int kMaxThreads = 1024;
constexpr int kMaxCpuDevices = 64;
constexpr int kMpiTimeoutSeconds = 1800, kMaxMpiTimeoutSeconds = 100'000'000;

std::string Environment(const char* variable) {
  const char* const value = secure_getenv(variable);
  return value == nullptr ? "" : value;
}

// A setting's text, and the option or variable that it came from.
struct Setting {
  Setting(const std::optional<std::string>& given, const char* option, const char* variable)
      : text(given ? *given : Environment(variable)),
        name(given ? absl::StrCat("the option ", option, " (", variable, ")") : variable) {}

  [[noreturn]] void Reject(const std::string& expected) const {
    Fail(ErrorCode::kValue, name, " is \"", absl::CHexEscape(text), "\", but must be ", expected);
  }

  std::string text;
  std::string name;
};

template <typename T>
std::optional<std::string> AsText(const std::optional<T>& number) {
  return number ? std::optional(absl::StrCat(static_cast<int64_t>(*number))) : std::nullopt;
}

int Count(const Setting& setting, int most, int otherwise) {
  if (setting.text.empty()) return otherwise;
  int count = 0;
  if (!absl::SimpleAtoi(setting.text, &count) || count < 1 || count > most) {
    setting.Reject(absl::StrCat("a whole number from 1 to ", most));
  }
  return count;
}

// The names are in the order of the enumerators. The first is the default.
template <typename Mode>
Mode Choice(const Setting& setting, absl::Span<const char* const> names) {
  if (setting.text.empty()) return Mode{};
  const auto* const found = std::ranges::find(names, setting.text);
  if (found == names.end())
    setting.Reject(
        absl::StrCat(absl::StrJoin(names.first(names.size() - 1), ", "), " or ", names.back()));
  return static_cast<Mode>(found - names.begin());
}

bool Flag(const Setting& setting) {
  bool on = false;
  if (!setting.text.empty() && !absl::SimpleAtob(setting.text, &on)) setting.Reject("0 or 1");
  return on;
}

unsigned LogTopics(const Setting& setting) {
  unsigned topics = 0;
  for (const absl::string_view word :
       absl::StrSplit(setting.text, absl::ByAnyChar(", "), absl::SkipEmpty())) {
    if (word == "forwards") continue;  // The Python package writes this topic.
    const auto* found = std::ranges::find(devices::kTopicNames, word);
    if (found == std::end(devices::kTopicNames)) {
      setting.Reject("a list of: " + absl::StrJoin(devices::kTopicNames, ", ") + ", forwards");
    }
    topics |= 1U << (found - devices::kTopicNames);
  }
  return topics;
}

// Absolute, so that it survives a change of the working directory.
std::string CacheFolder(const Setting& setting) {
  if (setting.text == "off") return "";
  std::error_code error;
  if (!setting.text.empty()) return std::filesystem::absolute(setting.text, error);
  if (const std::string xdg = Environment("XDG_CACHE_HOME"); xdg.starts_with('/')) {
    return xdg + "/stitchjit";
  }
  const std::string home = Environment("HOME");
  return home.starts_with('/') ? home + "/.cache/stitchjit" : "";
}

}  // namespace

std::string TimelineOfThisRank(const std::string& path) {
  const int rank = devices::collective::ReadJob().rank;
  if (path.empty() || rank == 0) return path;
  std::filesystem::path own = path;
  return own.replace_extension(absl::StrCat(".", rank, own.extension().string()));
}

Settings Resolve(const Options& options) {
  const devices::collective::Job job = devices::collective::ReadJob();
  const int timeout = Count({AsText(options.mpi_timeout), "mpi_timeout", "STITCHJIT_MPI_TIMEOUT"},
                            kMaxMpiTimeoutSeconds, kMpiTimeoutSeconds);
  const Setting device(options.device, "device", "STITCHJIT_DEVICE");
  return {
      .device = device.text.empty() ? "cpu" : device.text,
      .device_setting = device.name,
      .cache_folder = CacheFolder({options.cache_dir, "cache_dir", "STITCHJIT_CACHE_DIR"}),
      .profile = TimelineOfThisRank(Setting(options.profile, "profile", "STITCHJIT_PROFILE").text),
      .log_topics = LogTopics({options.log, "log", "STITCHJIT_LOG"}),
      .threads =
          Count({AsText(options.threads), "num_threads", "STITCHJIT_NUM_THREADS"}, kMaxThreads,
                std::min(devices::cpu::AllowedThreads("", job.local_size), kMaxThreads)),
      .cpu_devices = Count({AsText(options.cpu_devices), "cpu_devices", "STITCHJIT_CPU_DEVICES"},
                           kMaxCpuDevices, 1),
      .cublas = Choice<devices::gpu::LibraryUse>({options.cublas, "cublas", "STITCHJIT_CUBLAS"},
                                                 {"on", "tf32", "off"}),
      .check = Flag({AsText(options.check), "check", "STITCHJIT_CHECK"}),
      .hot_kernels =
          Choice<HotKernels>({options.hot_kernels, "hot_kernels", "STITCHJIT_HOT_KERNELS"},
                             {"tune", "specialise", "off"}),
      .tiers = Choice<Tiers>({std::nullopt, "", "STITCHJIT_TIERS"},
                             {"auto", "fused", "at_once", "op_by_op", "rolled"}),
      .mpi = {Setting(options.mpi_plugin, "mpi_plugin", "STITCHJIT_MPI_PLUGIN").text,
              std::chrono::seconds(timeout)},
  };
}

}  // namespace stitchjit::capture
