#pragma once

#include <functional>

namespace stitchjit::devices {

// Runs host code (a completion callback, a deleter) soon, in order, on a thread that nothing in
// the library waits for. It may therefore take the host's locks, and call back into the library.
void RunHostCallback(std::function<void()> callback) noexcept;

// Call this once, with no lock held. RunHostCallback is then safe to call under a lock.
void PrepareHostCallbacks();

}  // namespace stitchjit::devices
