#pragma once

#include "devices/host_callbacks.h"

namespace stitchjit::bindings_c {

// Stands for the host's memory. Once it is armed, its end calls the host's deleter.
class Lease {
 public:
  Lease() = default;
  Lease(const Lease&) = delete;
  Lease& operator=(const Lease&) = delete;
  ~Lease() {
    if (deleter_) devices::RunHostCallback([deleter = deleter_, user = user_] { deleter(user); });
  }

  // After the call that made it can no longer fail. The deleter may be null.
  void Arm(void (*deleter)(void*), void* user) noexcept {
    deleter_ = deleter;
    user_ = user;
  }

 private:
  void (*deleter_)(void*) = nullptr;
  void* user_ = nullptr;
};

}  // namespace stitchjit::bindings_c
