// A list of op calls that runs at any size. Running it records those calls, so it has no shape
// rules of its own, and reaches the same plans and kernels as eager code.
#pragma once

#include <vector>

#include "capture/context.h"
#include "capture/ops/random.h"
#include "capture/program/code.h"

namespace stitchjit::capture {

// Finds the operator for a call. It throws if there is none, or the arguments do not suit it.
using Binder = std::function<Operator(const Call&)>;

// Immutable and thread-safe, but for the counter of its generator.
class Program {
 public:
  static constexpr int kMaxNesting = 64;  // Of blocks.

  // Code that a program has had is not folded again, as that may need a compiler.
  enum class Folding : uint8_t { kDue, kDone };

  // Checks the code, which may have come from a damaged file, does the calls that need no input,
  // and drops those that no output needs. The constants are on the place.
  Program(Code code, Place& place, const Binder& bind, Folding folding = Folding::kDue);

  const Code& code() const { return code_; }
  Place& place() const { return place_; }
  Generator& generator() const { return *generator_; }

  // The inputs as a run would use them. Throws if it would refuse them.
  std::vector<Tensor> Admit(absl::Span<const Tensor> inputs) const;
  // One tensor for each input. It starts nothing, and waits only where a size is read from data.
  std::vector<Tensor> Run(absl::Span<const Tensor> inputs) const;
  // The same, with a tensor or null for each optional input too. Such a run uses no folded
  // constant.
  std::vector<Tensor> Run(absl::Span<const Tensor> inputs, absl::Span<const Tensor> optional) const;

 private:
  std::vector<Tensor> RunIn(Frame& frame, const Code& code, absl::Span<const Tensor> inputs) const;

  Ref<Context> context_;
  Place& place_;
  Ref<Generator> generator_;
  Code code_;
  // If there are optional inputs: the code before folding, without their constants, which are
  // apart.
  Code unfolded_;
  std::vector<Value> defaults_;
};

}  // namespace stitchjit::capture
