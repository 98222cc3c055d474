#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace stitchjit::capture {

// A count that threads raise without sharing a cache line, and mostly without an atomic addition.
class StripedCounter {
 public:
  void Increment() {
    // Threads' control blocks are whole stacks apart, so these address bits tell most of them
    // apart.
    const auto thread = reinterpret_cast<uintptr_t>(__builtin_thread_pointer());
    Stripe& stripe = stripes_[(thread >> 12) % stripes_.size()];
    if (stripe.owner.load(std::memory_order_relaxed) == thread) [[likely]] {
      const int64_t count = stripe.by_owner.load(std::memory_order_relaxed);
      return stripe.by_owner.store(count + 1, std::memory_order_relaxed);
    }
    if (stripe.by_others.fetch_add(1, std::memory_order_relaxed) == 0) stripe.owner = thread;
  }

  int64_t total() const {
    int64_t sum = 0;
    for (const Stripe& stripe : stripes_) sum += stripe.by_owner + stripe.by_others;
    return sum;
  }

 private:
  // The first thread to use a stripe becomes its owner.
  struct alignas(64) Stripe {
    std::atomic<uintptr_t> owner = 0;
    std::atomic<int64_t> by_owner = 0, by_others = 0;
  };

  std::array<Stripe, 16> stripes_;
};

}  // namespace stitchjit::capture
