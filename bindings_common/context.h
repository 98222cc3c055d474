// The one context of a process, or in Java of a class loader.
#pragma once

#include <stitchjit/core.h>

#include <memory>

#include "bindings_common/message.h"

namespace stitchjit::common {

// The first call creates it, from the environment.
sj_context* Context();
// Creates it with options. It must not exist yet.
void CreateContext(const sj_context_options& options);
// For a host that unloads this library, once no thread can call it.
void ReleaseContext();

// Null names the default.
sj_device* DeviceNamed(const char* name);

// What each thread has of its own.
class Caller {
 public:
  static Caller& OfThisThread();

  // Its results are temporaries, and the caller releases them.
  sj_scope* scope() { return scope_ ? scope_.get() : CreateScope(); }

  Reply reply;  // Of its last request: the values, or what Failure::Describe gives.

 private:
  sj_scope* CreateScope();

  std::unique_ptr<sj_scope, decltype(&sj_scope_destroy)> scope_{nullptr, sj_scope_destroy};
};

// In use, on all devices.
int64_t BufferBytes();

}  // namespace stitchjit::common
