#include "tools/gen/check.h"

#include <map>

#include "tools/gen/python_files.h"

namespace stitchjit::gen {
namespace {

using enum Type::Kind;

// The names of one scope, and what each stands for.
class Names {
 public:
  void Claim(const std::string& name, const std::string& owner, Position at) {
    if (name.starts_with('_'))
      throw Mistake(at, name, " begins with an underscore, as only generated names may");
    if (const auto [found, is_new] = owners_.emplace(name, owner); !is_new)
      throw Mistake(at, "the name ", name, " is taken by ", found->second);
  }

 private:
  std::map<std::string, std::string> owners_;
};

void CheckParameters(const Op& op) {
  if (op.output_count() == 0)
    throw Mistake(op.name.at, op.name.text, " needs a tensor named output, or output1 and so on");
  Names names;
  names.Claim(std::string(kDeviceName), "the device", {});
  bool has_output = false;
  for (const Parameter& p : op.parameters) {
    names.Claim(PythonName(p.name.text), "an earlier parameter", p.name.at);
    if (p.is_input() && has_output) {
      throw Mistake(
          p.name.at, "the input ", p.name.text,
          " follows an output; inputs come first, and outputs are named output1 and so on");
    }
    if (!p.is_output()) continue;
    has_output = true;
    for (const std::string& size : SizeNames(op, p))
      names.Claim(size, Cat("a size of ", p.name.text), p.name.at);
  }
}

// Ops and types share a Python module.
void CheckGlobalNames(const Ops& ops) {
  Names names;
  std::map<std::string, Type::Kind> kinds;
  for (const Op& op : ops) {
    names.Claim(PythonName(op.name.text), Cat("the op on line ", op.name.at.line), op.name.at);
    for (const auto& [name, type, is_saved] : op.parameters) {
      if (!type.is_users()) continue;
      const auto [found, is_new] = kinds.emplace(type.name, type.kind);
      if (is_new) names.Claim(PythonName(type.name), Cat("the type ", type.name), name.at);
      if (found->second != type.kind) {
        throw Mistake(name.at, type.name,
                      " is passed both by reference, as a class, and by value, as an enumeration");
      }
    }
  }
}

const Parameter& Input(const Op& op, const Token& name) {
  if (!op.Find(name).is_input()) throw Mistake(name.at, name.text, " is not an input tensor");
  return op.Find(name);
}

const Parameter& Output(const Op& op, const Token& name) {
  if (!op.Find(name).is_output()) throw Mistake(name.at, name.text, " is not an output");
  return op.Find(name);
}

const Type& Differentiable(const Parameter& tensor, Position at) {
  if (!tensor.type.has_gradient())
    throw Mistake(at, tensor.name.text, " holds ", tensor.type.name, ", so it has no gradient");
  return tensor.type;
}

bool Fits(const Type& given, const Type& needed) {
  if (given.kind == kInteger)
    return needed.kind == kInteger || needed.kind == kReal || needed.kind == kEnum;
  return given.kind == needed.kind && given.dtype == needed.dtype && given.rank == needed.rank &&
         (!given.is_users() || given.name == needed.name);
}

void Require(const Op& op, const Expression& value, const Type& needed, std::string_view user) {
  if (const Type given = TypeOf(op, value); !Fits(given, needed))
    throw Mistake(value.token.at, user, " needs ", needed.Spelled(), ", but this is ",
                  given.Spelled());
}

void CheckRules(Op& op) {
  Names ruled;
  for (auto& [name, like, sizes] : op.rules) {
    const Parameter& output = Output(op, name);
    ruled.Claim(name.text, "an earlier shape rule", name.at);
    for (int axis = 0; like && axis < Input(op, *like).type.rank; ++axis)
      sizes.push_back({Expression::Kind::kSize, *like, {}, axis});
    if (std::ssize(sizes) != output.type.rank)
      throw Mistake(name.at, name.text, " has rank ", output.type.rank, ", but its rule has rank ",
                    sizes.size());
    for (const Expression& size : sizes) Require(op, size, {kInteger, "int"}, "a size");
  }
  for (const Parameter& p : op.parameters) {
    if (p.is_output() && !op.rules.empty()) op.RuleFor(p);
  }
}

void CheckCall(Op& op, const BackwardCall& call, const Op& callee) {
  const auto& [inputs, name, arguments] = call;
  const size_t outputs = callee.output_count(), others = callee.parameters.size() - outputs;
  if (inputs.size() != outputs)
    throw Mistake(name.at, name.text, " needs an input before \"=\" for each output: ", outputs,
                  ", not ", inputs.size());
  if (arguments.size() != others)
    throw Mistake(name.at, name.text,
                  " needs an argument for each parameter but its outputs: ", others, ", not ",
                  arguments.size());
  auto input = inputs.begin();
  auto argument = arguments.begin();
  for (const Parameter& p : callee.parameters) {
    const std::string user = Cat(p.name.text, " of ", name.text);
    if (p.is_output()) {
      const Type& type = Differentiable(Input(op, *input), input->at);
      if (!Fits(p.type, type))
        throw Mistake(input->at, input->text, " is ", type.Spelled(), ", but ", user, " is ",
                      p.type.Spelled());
      ++input;
      continue;
    }
    Require(op, *argument, p.type, user);
    if (argument->kind == Expression::Kind::kName)
      op.parameters[op.PositionOf(argument->token)].is_saved = true;
    ++argument;
  }
}

}  // namespace

Type TypeOf(const Op& op, const Expression& expression) {
  const auto& [kind, token, operands, axis] = expression;
  Type integer{kInteger, "int"}, truth{kBool, "bool"};
  switch (kind) {
    case Expression::Kind::kNumber:
      return token.kind == Token::Kind::kReal ? Type{kReal, "double"} : integer;
    case Expression::Kind::kTruth:
      return truth;
    case Expression::Kind::kName:
      return op.Find(token).type;
    case Expression::Kind::kSize:
      if (axis >= Input(op, token).type.rank)
        throw Mistake(token.at, token.text, " has no axis ", axis);
      return integer;
    case Expression::Kind::kGradient:
      return Differentiable(Output(op, token), token.at);
    case Expression::Kind::kUnary:
    case Expression::Kind::kBinary:
      break;
  }
  if (token.text == "-" && operands.size() == 1) {
    Type type = TypeOf(op, operands[0]);
    if (type.kind == kInteger || type.kind == kReal) return type;
  }
  const Type& type = token.text == "!" ? truth : integer;
  for (const Expression& operand : operands) Require(op, operand, type, Cat('"', token.text, '"'));
  return type;
}

void Check(Ops& ops) {
  for (const Op& op : ops) CheckParameters(op);
  CheckGlobalNames(ops);
  for (Op& op : ops) {
    CheckRules(op);
    Names differentiated;
    for (const BackwardCall& call : op.backward) {
      CheckCall(op, call, FindOp(ops, call.callee));
      for (const Token& input : call.inputs)
        differentiated.Claim(input.text, "an earlier backward call", input.at);
    }
  }
}

}  // namespace stitchjit::gen
