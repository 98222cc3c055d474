#include "tests/faults/stress.h"

#include <algorithm>

#include "bindings_c/boundary.h"
#include "jit/backend/targets.h"
#include "jit/planner.h"
#include "tests/faults/every_op.h"
#include "tests/faults/interposers.h"
#include "tests/support/random_program.h"

namespace stitchjit::test {
namespace {

using Results = std::vector<std::vector<uint8_t>>;

bool IsLarge(uint64_t seed) { return seed % 41 == 0; }
bool IsHot(uint64_t seed) { return seed % 3 == 0; }
bool IsCut(uint64_t seed) { return seed % 4 == 0; }

// A hot site takes its next version at each run, untimed.
sj::Context ContextWith(const std::string& folder, const char* log, bool check, bool hot) {
  const auto planner = [=](const capture::Settings& settings, const devices::Device& device) {
    const jit::HotPolicy at_once = {
        .nanoseconds = 0, .runs = 0, .in_background = false, .tunes = !device.driver(), .pairs = 0};
    return jit::CreatePlanner(
        device.driver() ? jit::GpuBackend(device.driver()) : jit::CpuBackend(jit::HostTarget()),
        device.workers(), settings.cache_folder, device.shared_telemetry(),
        hot ? std::optional(at_once) : std::nullopt);
  };
  const capture::Options options = {
      .cache_dir = folder, .log = log, .threads = hot ? 3 : 1 + check, .check = check};
  return sj::Context(bindings_c::Wrap(capture::Context::Create(options, planner).release()));
}

// A trace is cut once it alone keeps any array alive, at the first result that is not far larger.
// The devices keep no limit.
void SetCutting(const sj::Context& context, bool on) {
  capture::Context& inner = *bindings_c::Unwrap(context.get());
  inner.SetMemoryLimit(on ? 8 : INT64_MAX);
  inner.places().SetMemoryLimit(INT64_MAX);
}

class Player {
 public:
  Player(const sj::Context& context, uint64_t seed, bool unfused)
      : r_(context, seed, IsLarge(seed)), is_unfused_(unfused) {
    const Fence fence = unfused ? Fence::kBefore : Fence::kAfter;
    r_.allocate = [=](int64_t bytes) { return AllocateFenced(bytes, fence); };
    const bool is_cpu = std::string_view(sj_device_name(context.device())).starts_with("cpu");
    faults.fence = is_cpu ? fence : Fence::kNone;
    r_.live.push_back(MaybeLeaf(r_.Input(r_.NewShape(), r_.main_dtype), 50));
  }
  Player(const Player&) = delete;
  Player& operator=(const Player&) = delete;
  ~Player() { faults.fence = Fence::kNone; }

  Results Play(const std::vector<uint64_t>& steps) && {
    for (const uint64_t step : steps) {
      r_.rng.seed(step);
      try {
        TakeStep();
      } catch (const sj::Error& error) {
        constexpr std::array kRefusals = {SJ_ERROR_VALUE, SJ_ERROR_TYPE, SJ_ERROR_AXIS,
                                          SJ_ERROR_OVERFLOW};
        if (std::ranges::count(kRefusals, error.code()) == 0) throw;
      }
      r_.rng.seed(~step);
      Disturb();
    }
    if (r_.Chance(70)) evaluate(r_.live);
    Results results;
    for (const Tensor& x : r_.live) results.push_back(CanonicalBytes(x));
    return results;
  }

 private:
  Tensor MaybeLeaf(const Tensor& x, int percent) {
    if (!r_.Chance(percent) || !IsFloat(static_cast<ir::DType>(x.dtype()))) return x;
    return leaves_.emplace_back(require_grad(x));
  }

  Tensor Gradient(const Tensor& x) {
    const Tensor loss = sum(r_.Chance(50) ? x * r_.Input(x.shape(), SJ_FLOAT32) : x * x);
    return r_.Pick(
        grad(loss, leaves_,
             r_.Pick(std::array<int32_t, 3>{0, SJ_GRAD_RETAIN_GRAPH, SJ_GRAD_CREATE_GRAPH})));
  }

  Tensor Apply(const Tensor& x) {
    if (r_.Chance(25) && x.requires_grad() && !leaves_.empty()) return Gradient(x);
    const bool any_op = r_.Chance(45) || x.dtype() >= SJ_COMPLEX64;
    return any_op ? r_.Pick(EveryOp())(r_, x, false) : r_.Step(x);
  }

  void TakeStep() {
    std::vector<Tensor>& live = r_.live;
    const int64_t which = r_.Chance(70) ? std::ssize(live) - 1 : r_.Below(std::ssize(live));
    const Tensor result = Apply(live[which]);
    if (result.element_count() > r_.most_elements()) return;
    if (is_unfused_) result.wait();
    if (r_.Chance(60)) live.erase(live.begin() + which);
    live.push_back(r_.Chance(70) ? Temporary(result) : MaybeLeaf(result, 25));
  }

  // Syncs of each kind, and handles that end or change early.
  void Disturb() {
    std::vector<Tensor>& live = r_.live;
    const int64_t which = r_.Below(std::ssize(live));
    switch (r_.Below(50)) {
        // clang-format off
      case 0: return live[which].wait();
      case 1: return evaluate({live[which], live.back()});
      case 2: return sj::check(sj_context_evaluate(r_.context.get()));
      case 3: return sj_tensor_release(sj_tensor_keep(live[which].get()));
      case 4: return leaves_.clear();
      case 5: if (live.size() > 1) live.erase(live.begin() + which); return;
      default: return;
        // clang-format on
    }
  }

  RandomSteps r_;
  const bool is_unfused_;
  std::vector<Tensor> leaves_;
};

}  // namespace

Script Script::FromSeed(uint64_t seed) {
  std::mt19937_64 rng(~seed);
  std::vector<uint64_t> steps(3 + rng() % (IsLarge(seed) ? 4 : 10));
  std::ranges::generate(steps, std::ref(rng));
  return {seed, steps};
}

Stress::Stress(const std::string& folder, const char* log)
    : cold_(ContextWith(folder, log, true, false)),
      hot_(ContextWith(folder, log, true, true)),
      unfused_(ContextWith(folder, "", false, false)) {}

void Stress::Play(const Script& script) const try {
  const auto play = [&](const sj::Context& context, bool unfused) {
    Results results = Player(context, script.seed, unfused).Play(script.steps);
    sj::check(sj_context_wait(context.get()));
    return results;
  };
  const sj::Context& context = IsHot(script.seed) ? hot_ : cold_;
  SetCutting(context, IsCut(script.seed));
  const Results fused = play(context, false);
  if (play(unfused_, true) != fused) throw std::runtime_error("the bits differ when nothing fuses");
  for (int run = 0; IsHot(script.seed) && script.seed % 5 == 0 && run < 3; ++run) {
    if (play(hot_, false) != fused) throw std::runtime_error("the bits differ in a later version");
  }
} catch (const sj::Error& error) {
  // A matrix that cannot be factorised ends the script. When that is found depends on the syncs.
  if (error.code() != SJ_ERROR_LINALG) throw;
  for (const sj::Context* context : {&cold_, &hot_, &unfused_})
    sj_error_release(sj_context_wait(context->get()));
}

Script Shrink(Script script, const std::function<bool(const Script&)>& fails) {
  for (bool shrank = true; std::exchange(shrank, false);) {
    for (int64_t step = std::ssize(script.steps); step-- > 0;) {
      Script shorter = script;
      shorter.steps.erase(shorter.steps.begin() + step);
      if (!fails(shorter)) continue;
      script = shorter;
      shrank = true;
    }
  }
  return script;
}

}  // namespace stitchjit::test
