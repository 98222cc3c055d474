// What the C functions for custom ops share.
#pragma once

#include <atomic>
#include <chrono>
#include <deque>
#include <memory>

#include "bindings_c/boundary.h"
#include "bindings_c/lease.h"
#include "capture/ops/routine.h"

namespace stitchjit::bindings_c {

// Tracks whether a kernel's last few runs were all brief, which the sizes of its arrays do not
// tell. A race between threads only loses a count.
class Brevity {
 public:
  bool is_brief() const { return streak_.load(std::memory_order_relaxed) >= kEnough; }
  // Reading the clock costs a fifth of a brief call, so a brief kernel is timed one run in four.
  void Run(absl::FunctionRef<void()> kernel) {
    const int64_t streak = streak_.load(std::memory_order_relaxed);
    streak_.store(streak + 1, std::memory_order_relaxed);
    if (streak >= kEnough && streak % 4 != 0) return kernel();
    const auto start = std::chrono::steady_clock::now();
    kernel();
    if (std::chrono::steady_clock::now() - start >= kBrief) streak_ = 0;
  }

 private:
  static constexpr std::chrono::microseconds kBrief{20};
  static constexpr int64_t kEnough = 8;

  std::atomic<int64_t> streak_ = 0;
};

}  // namespace stitchjit::bindings_c

// A checked copy of a definition, which owns its parameters and names.
struct sj_custom_op final : stitchjit::capture::Counted {
  explicit sj_custom_op(const sj_op_definition* given);
  static void Destroy(sj_custom_op* op) { delete op; }

  sj_op_definition definition;
  std::string function;  // "sj_" and its name. Errors are attributed to this C function.
  std::vector<sj_parameter> parameters;
  int64_t output_count = 0;
  std::deque<std::string> texts;
  stitchjit::bindings_c::Lease lease;
  stitchjit::capture::Ref<sj_custom_op> parent;  // The op whose gradient defined this one, if any.
  // Shared with the parent, as a gradient defines its op anew for each call.
  std::shared_ptr<stitchjit::bindings_c::Brevity> brevity =
      std::make_shared<stitchjit::bindings_c::Brevity>();
};

namespace stitchjit::bindings_c {

using OpRef = capture::Ref<sj_custom_op>;

// The struct that a host's callback gets, extended with the failure that the callback reports.
template <typename Struct>
struct Reporting : Struct {
  Reporting() : Struct() {
    this->struct_size = sizeof(Struct);
    this->fail = [](const Struct* self, int32_t code, const char* message) noexcept {
      const bool is_known = code >= SJ_ERROR_VALUE && code <= SJ_ERROR_LINALG;
      try {
        Fail(is_known ? static_cast<ErrorCode>(code) : ErrorCode::kValue,
             message ? message : "it failed");
      } catch (...) {
        static_cast<const Reporting*>(self)->Report(CurrentFailure());
      }
    };
  }

  // Only the first failure is kept.
  void Report(Failure reported) const {
    if (!failure) failure = std::move(reported);
  }

  mutable Failure failure;
};

// Checks and records a call. `objects` keeps alive whatever its arguments point to.
capture::TensorList CallOp(const Arguments& in, OpRef op, sj_device* device,
                           const sj_argument* arguments, std::shared_ptr<const void> objects);

// Runs a host's gradient. The caller has set the fields of `backward` that `request` lacks.
std::vector<Tensor> RunGradient(void (*gradient)(const sj_backward*),
                                Reporting<sj_backward>& backward,
                                const capture::GradientRule::Request& request,
                                const std::string& name);

}  // namespace stitchjit::bindings_c
