// Derivatives that an object supplies, in place of the table in derivatives.cc: those of routines,
// of collectives, and of the host's custom gradients.
//
// On the tape, a `routine` entry stands for the call. It holds the rule, and its operands are the
// inputs followed by the outputs. Each output has a `result` entry, whose operand is that entry.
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
    std::vector<Tensor> gradients;        // By output. Null if the output is not a float.
    absl::InlinedVector<bool, 8> wanted;  // By input.
    bool create_graph;
  };

  virtual ~GradientRule() = default;
  virtual std::string name() const = 0;
  // Whether Apply needs a value. Positions count the inputs, and then the outputs.
  virtual bool Saves(size_t position) const = 0;
  // Rules with a nonzero order are applied from the greatest order to the least. A rule that is
  // recorded later must have a greater order.
  virtual int64_t order() const { return 0; }
  // Returns a gradient for each input, with null for zero. This may run arbitrary host code, so the
  // caller must hold no lock.
  virtual std::vector<Tensor> Apply(const Request& request) const = 0;
};

// Replaces the outputs' tape history by one call, which `rule` differentiates.
void AttachRule(std::shared_ptr<const GradientRule> rule, absl::Span<const Tensor> inputs,
                absl::Span<Tensor> outputs);

// The backward pass through one call that has a rule. Only the constructor reads the tape, so Run
// needs no lock.
class RuleApplication {
 public:
  // `gradients` is indexed by output. A null or missing one is zero.
  RuleApplication(const TapeRef& call, std::vector<Tensor> gradients, bool create_graph);

  size_t input_count() const { return inputs_.size(); }
  void Want(size_t input) { request_.wanted[input] = true; }
  // By input: null, or a gradient that was wanted, with the input's dtype and shape.
  std::vector<Tensor> Run() const;

 private:
  std::shared_ptr<const GradientRule> rule_;
  std::vector<TapeEntry::Operand> inputs_;
  GradientRule::Request request_;
};

}  // namespace stitchjit::capture
