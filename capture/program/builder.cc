#include "capture/program/builder.h"

#include <algorithm>

#include "capture/host/from_host.h"
#include "capture/ops/placement.h"
#include "capture/program/frame.h"

namespace stitchjit::capture {
namespace {

void RequireNew(const std::vector<Port>& ports, const std::string& name, const char* kind) {
  if (std::ranges::find(ports, name, &Port::name) != ports.end())
    Fail(ErrorCode::kValue, "there is already an ", kind, " \"", name, "\"");
}

Argument::Blocks& BlocksOf(Call& call) {
  return std::get<Argument::Blocks>(call.arguments.back().content);
}

}  // namespace

ProgramBuilder::ProgramBuilder(Place& place, Binder bind)
    : context_(Ref<Context>::Share(place.context)),
      place_(place),
      bind_(std::move(bind)),
      terms_(1) {}

ProgramBuilder::Term ProgramBuilder::Input(Port port) {
  RequireNoBlock("an input");
  RequireNew(code_.inputs, port.name, "input");
  const ValueId id = code_.NewValue();
  const Term input = TermOf(id);
  code_.body.parameters.push_back(id);
  for (int64_t axis = 0; port.axes && axis < std::ssize(*port.axes); ++axis) {
    const std::string& name = (*port.axes)[axis].name;
    if (name.empty()) continue;
    const Term size = Append("size", {input, Integer(axis)}, 1)[0];
    const auto [first, is_new] = named_sizes_.emplace(name, size);
    if (is_new) continue;
    const std::string complaint =
        absl::StrCat("axis ", axis, " of the input \"", port.name,
                     "\" differs from the first one named \"", name, "\"");
    Append("require",
           {Append("size_equal", {first->second, size}, 1)[0],
            Literal({"", Argument::Texts{complaint}})},
           0);
  }
  code_.inputs.push_back(std::move(port));
  return input;
}

ProgramBuilder::Term ProgramBuilder::NamedSize(const std::string& name) const {
  const auto found = named_sizes_.find(name);
  if (found == named_sizes_.end()) Fail(ErrorCode::kValue, "no input has a size \"", name, "\"");
  return found->second;
}

ProgramBuilder::Term ProgramBuilder::Constant(const Tensor& tensor) {
  if (tensor.node->is_host_scalar)
    Fail(ErrorCode::kValue,
         "a scalar is not a constant, but the result of an op such as scalar_f64");
  return TermOf(
      code_.NewConstant(Value::Constant(ToDevice(Unborrowed(tensor.Detached()), place_))));
}

ProgramBuilder::Term ProgramBuilder::Integer(int64_t integer) {
  Term& term = integers_[integer];
  if (term == kNone) term = TermOf(code_.NewConstant(Value::Size(integer)));
  return term;
}

ProgramBuilder::Term ProgramBuilder::Literal(Argument argument) {
  terms_.push_back(std::move(argument));
  return std::ssize(terms_) - 1;
}

ProgramBuilder::Term ProgramBuilder::List(absl::Span<const Term> items) {
  return Literal({"", IdsOf(items)});
}

std::vector<ProgramBuilder::Term> ProgramBuilder::Append(std::string op,
                                                         absl::Span<const Term> arguments,
                                                         size_t results) {
  Call call{std::move(op), 0, {}, {}, label_};
  for (const Term term : arguments) call.arguments.push_back(ArgumentOf(term));
  return Append(std::move(call), results);
}

std::vector<ProgramBuilder::Term> ProgramBuilder::Append(Call call, size_t results) {
  std::vector<Term> terms;
  while (terms.size() < results)
    terms.push_back(TermOf(call.results.emplace_back(code_.NewValue())));
  try {
    bind_(call);
  } catch (const Error& error) {
    RethrowFrom(call, error);
  }
  (open_.empty() ? code_.body : BlocksOf(open_.back()).back()).calls.push_back(std::move(call));
  return terms;
}

void ProgramBuilder::BeginIf(Term condition) {
  Open({"if", 0, {{"", Argument::Values{IdOf(condition)}}}, {}, ""});
}

void ProgramBuilder::Else(absl::Span<const Term> results) {
  Argument::Blocks& branches = OpenBlocks("if", 1, "if");
  branches[0].results = IdsOf(results);
  branches.emplace_back();
}

std::vector<ProgramBuilder::Term> ProgramBuilder::EndIf(absl::Span<const Term> results) {
  const size_t count = OpenBlocks("if", 2, "else")[0].results.size();
  if (results.size() != count)
    Fail(ErrorCode::kValue, "one branch gives ", count, " results, but the other ", results.size());
  return Close(results);
}

std::vector<ProgramBuilder::Term> ProgramBuilder::BeginLoop(absl::Span<const Term> carries,
                                                            absl::Span<const Term> scanned,
                                                            Term length, bool reversed,
                                                            bool has_condition) {
  Call call{"loop", 0, {{"", IdsOf(carries)}, {"", IdsOf(scanned)}, {"", IdsOf({length})}}, {}, ""};
  for (const bool flag : {reversed, has_condition})
    call.arguments.push_back({"", Argument::Integers{flag}});
  Block& body = Open(std::move(call));
  std::vector<Term> arguments;
  while (arguments.size() < carries.size() + scanned.size())
    arguments.push_back(TermOf(body.parameters.emplace_back(code_.NewValue())));
  return arguments;
}

std::vector<ProgramBuilder::Term> ProgramBuilder::EndLoop(absl::Span<const Term> results) {
  OpenBlocks("loop", 1, "loop");
  return Close(results);
}

Block& ProgramBuilder::Open(Call call) {
  if (std::ssize(open_) == Program::kMaxNesting)
    Fail(ErrorCode::kValue, "branches and loops are nested more than ", Program::kMaxNesting,
         " deep");
  call.arguments.push_back({"", Argument::Blocks(1)});
  return BlocksOf(open_.emplace_back(std::move(call)))[0];
}

// The blocks of the innermost open call, which must be to `op` and have `count` so far.
Argument::Blocks& ProgramBuilder::OpenBlocks(std::string_view op, size_t count, const char* what) {
  if (open_.empty() || open_.back().op != op || BlocksOf(open_.back()).size() != count)
    Fail(ErrorCode::kValue, "no ", what, " is open");
  return BlocksOf(open_.back());
}

std::vector<ProgramBuilder::Term> ProgramBuilder::Close(absl::Span<const Term> results) {
  BlocksOf(open_.back()).back().results = IdsOf(results);
  Call call = std::move(open_.back());
  open_.pop_back();
  call.label = label_;
  return Append(std::move(call), results.size());
}

void ProgramBuilder::Output(std::string name, Term tensor) {
  RequireNoBlock("an output");
  RequireNew(code_.outputs, name, "output");
  code_.body.results.push_back(IdOf(tensor));
  code_.outputs.push_back({std::move(name), std::nullopt, std::nullopt});
}

Code ProgramBuilder::Finish() const {
  RequireNoBlock("the end");
  return code_;
}

const Argument& ProgramBuilder::ArgumentOf(Term term) const {
  if (term < 0 || term >= std::ssize(terms_))
    Fail(ErrorCode::kValue, term, " is not a value of this builder");
  return terms_[term];
}

ValueId ProgramBuilder::IdOf(Term term) const {
  const auto* ids = std::get_if<Argument::Values>(&ArgumentOf(term).content);
  if (ids == nullptr || ids->size() != 1 || ids->front() == kAbsent)
    Fail(ErrorCode::kType, "value ", term, " is neither a tensor nor a size");
  return ids->front();
}

Argument::Values ProgramBuilder::IdsOf(absl::Span<const Term> terms) const {
  Argument::Values ids;
  for (const Term term : terms) ids.push_back(term == kNone ? kAbsent : IdOf(term));
  return ids;
}

void ProgramBuilder::RequireNoBlock(const char* what) const {
  if (!open_.empty()) Fail(ErrorCode::kValue, what, " cannot be inside a branch or a loop");
}

}  // namespace stitchjit::capture
