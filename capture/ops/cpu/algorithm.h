// Records a CPU's algorithms (devices/cpu/algorithms/) as routines.
//
// Each op that has an algorithm also has a composition of primitives, which gives the same bits.
// The composition serves other devices, gradients and exports, and the checking mode, whose
// reference evaluator knows only primitives.
#pragma once

#include <memory>
#include <optional>
#include <utility>

#include "capture/ops/routine.h"
#include "devices/cpu/algorithms/resources.h"

namespace stitchjit::capture {

// Less work, in nanoseconds, does not repay a hand-off to the stream and its workers.
inline constexpr int64_t kMostBriefWork = 30'000;

// A brief routine may be on a host's thread, which must not enter the pool.
devices::cpu::Resources ResourcesFor(const devices::Routine& routine, devices::Device& device);

bool HasAlgorithms(const Place& place);
// Whether an algorithm may compute an op on x. Its result would have no gradient.
bool SuitsAlgorithms(const Tensor& x);

// Whether the value of x is, or is about to be, dense in memory. A routine then costs no fusion.
bool IsStored(const Tensor& x);

// The elements of a tensor on a CPU. They stay unchanged while `owner` lives.
struct Elements {
  absl::Span<const std::byte> bytes;
  NodeRef owner;
};
// Absent unless x is dense and at hand; see IsAtHand. It neither computes nor waits.
std::optional<Elements> Peek(const Tensor& x);
// Computes x if need be, and waits.
Elements AwaitElements(const Tensor& x);

// One run of an algorithm, which has one result.
struct AlgorithmCall {
  const devices::cpu::Resources& resources;
  absl::Span<const devices::RoutineArray> operands;
  std::byte* result;

  devices::cpu::Lines LinesOf(size_t operand, int64_t count, int64_t length) const {
    return {operands[operand].dtype, operands[operand].data, count, length};
  }
  ir::Integers Integers(size_t operand, int64_t count) const {
    return absl::MakeSpan(reinterpret_cast<const int64_t*>(operands[operand].data), count);
  }
  template <typename T>
  T* ResultAs() const {
    return reinterpret_cast<T*>(result);
  }
};

class AlgorithmRoutine : public RecordedRoutine {
 public:
  // `work` estimates the nanoseconds that one thread would take.
  AlgorithmRoutine(ArrayType type, int64_t work) : type_(std::move(type)), work_(work) {}

  ir::RoutineKind kind() const override { return ir::RoutineKind::kAlgorithm; }
  absl::Span<const ArrayType> result_types() const override { return {&type_, 1}; }
  bool IsBrief() const override;
  void Run(devices::Device& device, absl::Span<const devices::RoutineArray> operands,
           absl::Span<const devices::RoutineArray> results) const override;

  // No operand is on the tape.
  std::string name() const override { return "an algorithm"; }
  bool Saves(size_t) const override { return false; }
  std::vector<Tensor> Apply(const Request&) const override { return {}; }

 private:
  virtual void Compute(const AlgorithmCall& call) const = 0;

  ArrayType type_;
  int64_t work_;
};

// The operands are on `place`, and SuitsAlgorithms holds for each.
Tensor RecordAlgorithm(Place& place, const std::shared_ptr<const RecordedRoutine>& routine,
                       absl::Span<const Tensor> operands);

// Null unless the work is brief, and the operands are at hand.
Tensor RunAtOnce(Place& place, const ArrayType& type, int64_t work,
                 absl::Span<const Tensor> operands,
                 absl::FunctionRef<void(const AlgorithmCall&)> compute);

// Leaves a new result uncommitted if all its operands are. No other thread may have seen it yet.
Tensor PlacedLike(absl::Span<const Tensor> operands, Tensor fresh);

// Runs or records a call of compute(AlgorithmCall), which fills a result of this type.
template <typename Function>
Tensor RecordAlgorithm(Place& place, ArrayType type, int64_t work,
                       absl::Span<const Tensor> operands, Function compute) {
  if (Tensor result = RunAtOnce(place, type, work, operands, compute)) return result;
  struct Bound final : AlgorithmRoutine {
    Bound(ArrayType type, int64_t work, Function given)
        : AlgorithmRoutine(std::move(type), work), function(std::move(given)) {}
    void Compute(const AlgorithmCall& call) const override { function(call); }

    Function function;
  };
  return RecordAlgorithm(place, std::make_shared<Bound>(std::move(type), work, std::move(compute)),
                         operands);
}

}  // namespace stitchjit::capture
