// Gradients that come from a rule, such as a host supplies, and not from the op table.
//
// On the tape, one entry stands for the call: it has the rule, and as operands the inputs and then
// the outputs. Each output has an entry of its own, whose one operand is the call's.
#pragma once

#include <memory>
#include <vector>

#include "absl/types/span.h"
#include "capture/record/tensor.h"

namespace stitchjit::capture {

class GradientRule {
 public:
  struct Request {
    Context& context;
    std::vector<Tensor> inputs, outputs;  // Null unless saved.
    std::vector<Tensor> gradients;        // Of the outputs. Null unless one is a float.
    absl::InlinedVector<bool, 8> wanted;  // By input.
    bool create_graph;
  };

  virtual ~GradientRule() = default;
  virtual std::string name() const = 0;
  // Positions count the inputs, and then the outputs.
  virtual bool Saves(size_t position) const = 0;
  // Rules for which this is not 0 are applied from the greatest to the least. It must rise as they
  // are recorded.
  virtual int64_t order() const { return 0; }
  // By input, with null for zero. It may run any code of the host's, so hold no lock.
  virtual std::vector<Tensor> Apply(const Request& request) const = 0;
};

// Replaces the outputs' tapes.
void AttachRule(std::shared_ptr<const GradientRule> rule, absl::Span<const Tensor> inputs,
                absl::Span<Tensor> outputs);

inline bool IsOutputOfRule(const TapeEntry& entry) {
  return entry.op == ir::Op::kCustom && !entry.rule;
}

// One step of a backward pass through a call, which needs the tape only while it is made.
class RuleStep {
 public:
  // `gradients` goes by output, with null for zero, and may end early.
  RuleStep(const TapeRef& call, std::vector<Tensor> gradients, bool create_graph);

  size_t input_count() const { return inputs_.size(); }
  void Want(size_t input) { request_.wanted[input] = true; }
  // Each is null, or wanted and of its input's dtype and shape.
  std::vector<Tensor> Run() const;

 private:
  std::shared_ptr<const GradientRule> rule_;
  std::vector<TapeEntry::Operand> inputs_;
  GradientRule::Request request_;
};

}  // namespace stitchjit::capture
