#include <algorithm>
#include <cstring>
#include <limits>

#include "bindings_c/boundary.h"
#include "bindings_c/compiler/compiler.h"
#include "capture/sync/sync.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using capture::Context;

namespace {

capture::Options ToOptions(const sj_context_options* given) {
  capture::Options options;
  if (given == nullptr) return options;
  sj_context_options c;
  ReadVersioned(given, &c, sizeof c,
                offsetof(sj_context_options, mpi_timeout) + sizeof c.mpi_timeout);
  if (c.device) options.device = c.device;
  if (c.cache_dir) options.cache_dir = c.cache_dir;
  if (c.log) options.log = c.log;
  if (c.profile) options.profile = c.profile;
  if (c.hot_kernels) options.hot_kernels = c.hot_kernels;
  if (c.cublas) options.cublas = c.cublas;
  if (c.cpu_devices != 0) options.cpu_devices = c.cpu_devices;
  if (c.mpi_plugin) options.mpi_plugin = c.mpi_plugin;
  if (c.mpi_timeout != 0) options.mpi_timeout = c.mpi_timeout;
  if (c.num_threads != 0) options.threads = c.num_threads;
  if (c.check < SJ_DEFAULT || c.check > SJ_OFF) {
    Fail(ErrorCode::kValue, "the option check is ", c.check,
         ", but must be SJ_DEFAULT, SJ_ON or SJ_OFF");
  }
  if (c.check != SJ_DEFAULT) options.check = c.check == SJ_ON;
  return options;
}

sj_stats StatsOf(const Context& context) {
  const devices::Telemetry& t = context.telemetry();
  sj_stats stats = {
      .struct_size = 0,
      .ops_recorded = context.ops_recorded(),
      .kernels_launched = t.kernels_launched + t.ops_run_singly + context.ops_run_at_once(),
      .matmuls_run = t.matmuls_run,
      .kernels_compiled = t.kernels_compiled,
      .kernels_specialised = t.kernels_specialised,
      .kernels_loaded = t.kernels_loaded,
      .compile_nanoseconds = t.compile_nanoseconds,
      .compile_waits = t.compile_waits,
      .plans_built = t.plans_built,
      .plan_hits = t.plan_hits,
      .trace_cuts = t.trace_cuts,
      .buffers_allocated = t.buffers_allocated,
      .buffers_donated = t.buffers_donated,
      .bytes_live = 0,
      .bytes_peak = 0,
      .collectives_run = t.collectives_run,
      .collective_bytes = t.collective_bytes,
      .bytes_written = t.bytes_written,
      .ops_run_singly = t.ops_run_singly,
      .traces_rolled = t.traces_rolled,
  };
  for (const auto& place : context.places().added()) {
    const devices::Allocator::Usage usage = place->device->allocator().usage();
    stats.bytes_live += usage.live;
    stats.bytes_peak += usage.peak;
  }
  return stats;
}

Context& ToContext(sj_context* context) { return *Required(Unwrap(context), "the context"); }

std::vector<capture::Place*> AllPlaces(sj_context* context) noexcept {
  std::vector<capture::Place*> all;
  Quietly([&] { all = ToContext(context).places().All(); });
  return all;
}

}  // namespace

int32_t sj_version(void) { return SJ_VERSION; }

int64_t sj_dtype_size(sj_dtype dtype) { return IsDType(dtype) ? ByteWidth(ToDType(dtype)) : 0; }

sj_dtype sj_dtype_promote(sj_dtype a, sj_dtype b) {
  if (!IsDType(a) || !IsDType(b)) return SJ_NO_DTYPE;
  return static_cast<sj_dtype>(Promote(ToDType(a), ToDType(b)));
}

sj_dtype sj_dtype_promote_scalar(sj_dtype tensor, sj_dtype scalar) {
  if (!IsDType(tensor) || !IsDType(scalar)) return SJ_NO_DTYPE;
  const ir::DType kind = ToDType(scalar);
  const ir::DType widest = IsInteger(kind)            ? ir::DType::kI64
                           : kind == ir::DType::kBool ? kind
                                                      : Promote(kind, ir::DType::kF64);
  return static_cast<sj_dtype>(PromoteWithScalar(ToDType(tensor), widest));
}

sj_error* sj_context_create(const sj_context_options* options, sj_context** context) {
  return MakeInto(__func__, context, "the context", [&] {
    return Wrap(Context::Create(ToOptions(options), MakePlanner, OneOpKernels()).release());
  });
}

sj_context* sj_context_retain(sj_context* context) {
  return Wrap(capture::Ref<Context>::Share(Unwrap(context)).release());
}

void sj_context_release(sj_context* context) { capture::Ref<Context>::Adopt(Unwrap(context)); }

sj_device* sj_context_default_device(sj_context* context) {
  return context ? Wrap(&Unwrap(context)->default_place()) : nullptr;
}

sj_error* sj_context_find_device(sj_context* context, const char* name, sj_device** device) {
  return MakeInto(__func__, device, "the device", [&] {
    return Wrap(&ToContext(context).places().Find(Required(name, "the name")));
  });
}

int64_t sj_context_device_count(sj_context* context) { return std::ssize(AllPlaces(context)); }

sj_device* sj_context_device(sj_context* context, int64_t number) {
  const std::vector<capture::Place*> all = AllPlaces(context);
  return number >= 0 && number < std::ssize(all) ? Wrap(all[number]) : nullptr;
}

sj_error* sj_context_describe_devices(sj_context* context, sj_string** text) {
  return MakeInto(__func__, text, "the text",
                  [&] { return new sj_string{ToContext(context).places().Describe()}; });
}

const char* sj_device_name(const sj_device* device) {
  return device ? Unwrap(device)->device->name().c_str() : "";
}

sj_error* sj_context_evaluate(sj_context* context) {
  return CatchErrors(__func__, [&] { EvaluateHeld(ToContext(context)); });
}

sj_error* sj_context_wait(sj_context* context) {
  return CatchErrors(__func__, [&] { ToContext(context).AwaitAll(); });
}

sj_error* sj_context_set_memory_limit(sj_context* context, int64_t bytes) {
  return CatchErrors(__func__, [&] {
    if (bytes < 0) Fail(ErrorCode::kValue, "the limit ", bytes, " is negative");
    ToContext(context).SetMemoryLimit(bytes == 0 ? std::numeric_limits<int64_t>::max() : bytes);
  });
}

sj_error* sj_context_set_profile(sj_context* context, const char* path) {
  return CatchErrors(__func__, [&] {
    const std::lock_guard lock(ToContext(context).lock());  // Keeps a fork out.
    ToContext(context).telemetry().SetTimeline(capture::TimelineOfThisRank(path ? path : ""));
  });
}

void sj_context_set_waiter(sj_context* context, bool (*waiter)(void*, sj_wait*), void* user) {
  if (context == nullptr) return;
  Unwrap(context)->SetWaiter(
      [=](capture::PendingWait& wait) { return !waiter || waiter(user, Wrap(&wait)); });
}

bool sj_wait_for(sj_wait* wait, int64_t milliseconds) {
  const std::chrono::milliseconds patience(std::clamp<int64_t>(milliseconds, 0, INT32_MAX));
  return !wait || Unwrap(wait)->wait_for(patience);
}

sj_error* sj_context_stats(sj_context* context, sj_stats* stats) {
  return CatchErrors(__func__, [&] {
    const int64_t size = Required(stats, "stats")->struct_size;
    if (size < static_cast<int64_t>(offsetof(sj_stats, collective_bytes) +
                                    sizeof stats->collective_bytes)) {
      Fail(ErrorCode::kValue, "struct_size is ", size, ", but must be the size of the struct, ",
           sizeof *stats);
    }
    sj_stats known = StatsOf(ToContext(context));
    known.struct_size = std::min<int64_t>(size, sizeof known);
    std::memcpy(stats, &known, known.struct_size);
  });
}
