// Writes a program's code one call at a time.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "capture/program/program.h"

namespace stitchjit::capture {

// A Term is a number, from 1, that names an argument: a tensor, a size, a literal or a list. A
// method that throws leaves the code unchanged.
class ProgramBuilder {
 public:
  using Term = int64_t;
  static constexpr Term kNone = 0;

  ProgramBuilder(Place& place, Binder bind);

  Place& place() const { return place_; }

  // A run checks that input axes with the same name have the same size.
  Term Input(Port port);
  Term NamedSize(const std::string& name) const;
  Term Constant(const Tensor& tensor);
  Term Integer(int64_t integer);
  Term Literal(Argument argument);
  Term List(absl::Span<const Term> items);

  std::vector<Term> Append(std::string op, absl::Span<const Term> arguments, size_t results);
  void SetLabel(std::string label) { label_ = std::move(label); }

  // Calls appended after BeginIf run if the condition is nonzero, and those after Else if it is 0.
  void BeginIf(Term condition);
  void Else(absl::Span<const Term> results);
  std::vector<Term> EndIf(absl::Span<const Term> results);

  // Calls appended between these are a loop's body, whose arguments BeginLoop returns. See
  // include/stitchjit/loops.h.
  std::vector<Term> BeginLoop(absl::Span<const Term> carries, absl::Span<const Term> scanned,
                              Term length, bool reversed, bool has_condition);
  std::vector<Term> EndLoop(absl::Span<const Term> results);

  void Output(std::string name, Term tensor);
  Code Finish() const;

 private:
  const Argument& ArgumentOf(Term term) const;
  ValueId IdOf(Term term) const;
  Argument::Values IdsOf(absl::Span<const Term> terms) const;
  Term TermOf(ValueId id) { return Literal({"", Argument::Values{id}}); }
  std::vector<Term> Append(Call call, size_t results);
  Block& Open(Call call);
  Argument::Blocks& OpenBlocks(std::string_view op, size_t count, const char* what);
  std::vector<Term> Close(absl::Span<const Term> results);
  void RequireNoBlock(const char* what) const;

  Ref<Context> context_;
  Place& place_;
  Binder bind_;
  Code code_;
  std::vector<Argument> terms_;
  std::map<int64_t, Term> integers_;
  std::map<std::string, Term> named_sizes_;
  std::vector<Call> open_;  // The last argument of each is its blocks, and the last block is open.
  std::string label_;
};

}  // namespace stitchjit::capture
