// A list of op calls that runs at any size. A run records those calls, so a program has no shape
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

  // Code that was saved from a Program is not folded again, since folding may need a compiler.
  enum class Folding : uint8_t { kDue, kDone };

  // Verifies the code, which may come from a damaged file, folds constants, and removes dead calls.
  // The code's constants are on `place`.
  Program(Code code, Place& place, const Binder& bind, Folding folding = Folding::kDue);

  const Code& code() const { return code_; }
  Place& place() const { return place_; }
  Generator& generator() const { return *generator_; }

  // Checks and converts the inputs as Run does.
  std::vector<Tensor> PrepareInputs(absl::Span<const Tensor> inputs) const;
  // Takes one tensor for each input. Only records, and waits only where a size is read from data.
  // `optional` is empty, or has a tensor or null for each optional input. A run with optional
  // inputs uses no folded constant.
  std::vector<Tensor> Run(absl::Span<const Tensor> inputs,
                          absl::Span<const Tensor> optional = {}) const;

 private:
  Ref<Context> context_;
  Place& place_;
  Ref<Generator> generator_;
  Code code_;
  // Only with optional inputs: the code before folding. Their default values are in `defaults_`.
  Code unfolded_;
  std::vector<Value> defaults_;
};

}  // namespace stitchjit::capture
