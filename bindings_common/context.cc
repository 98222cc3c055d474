#include "bindings_common/context.h"

#include <atomic>
#include <mutex>

#include "bindings_common/failure.h"

namespace stitchjit::common {
namespace {

// It is not released at exit, as a host's threads may still be calling then.
std::atomic<sj_context*> context = nullptr;

// False if it exists already.
bool TryToCreate(const sj_context_options* options) {
  static std::mutex mutex;
  const std::lock_guard lock(mutex);
  if (context != nullptr) return false;
  sj_context* created = nullptr;
  Check(sj_context_create(options, &created));
  context = created;
  return true;
}

}  // namespace

sj_context* Context() {
  if (context == nullptr) TryToCreate(nullptr);
  return context;
}

void CreateContext(const sj_context_options& options) {
  if (!TryToCreate(&options))
    throw Failure(SJ_ERROR_VALUE, "configure: it must come once, before any other call");
}

void ReleaseContext() { sj_context_release(context.exchange(nullptr)); }

sj_device* DeviceNamed(const char* name) {
  sj_device* device = sj_context_default_device(Context());
  if (name != nullptr) Check(sj_context_find_device(Context(), name, &device));
  return device;
}

Caller& Caller::OfThisThread() {
  thread_local Caller caller;
  return caller;
}

sj_scope* Caller::CreateScope() {
  scope_.reset(sj_scope_create_collected(Context()));
  if (scope_ == nullptr) throw std::bad_alloc();
  return scope_.get();
}

int64_t BufferBytes() {
  sj_stats stats{};
  stats.struct_size = sizeof stats;
  if (context != nullptr) sj_error_release(sj_context_stats(context, &stats));
  return stats.bytes_live;
}

}  // namespace stitchjit::common
