#pragma once

#include <functional>

namespace stitchjit::devices {

// Runs host code (a completion callback, a deleter) soon, in order, on a thread that nothing in
// the library waits for. It may therefore take the host's locks, and call back into the library.
void RunHostCallback(std::function<void()> callback) noexcept;

// Makes RunHostCallback safe to call with a lock held. Call it first, with none.
void PrepareHostCallbacks();

}  // namespace stitchjit::devices
