#include "tools/gen/parser.h"

#include <functional>

#include "tools/gen/types.h"

namespace stitchjit::gen {
namespace {

constexpr int kMaxFactors = 256;  // In one expression. It bounds every recursion over one.
constexpr size_t kMaxParameters = 256;

constexpr std::string_view kKeywords =
    "alignas alignof and and_eq asm auto bitand bitor bool break case catch char class compl const "
    "const_cast constexpr continue decltype default delete do double dynamic_cast else enum "
    "explicit export extern false float for friend goto if inline int long mutable namespace new "
    "noexcept not not_eq nullptr operator or or_eq private protected public register "
    "reinterpret_cast return short signed sizeof static static_assert static_cast struct switch "
    "template this thread_local throw true try typedef typeid typename union unsigned using "
    "virtual void volatile while xor xor_eq";

class Parser {
 public:
  explicit Parser(const std::vector<Token>& tokens) : next_(tokens.data()) {}

  Ops File() {
    Ops ops;
    while (next_->kind != Token::Kind::kEnd) {
      if (!Accept(";")) ops.push_back(Declaration());
    }
    if (ops.empty()) throw Mistake(next_->at, "the file declares no op");
    return ops;
  }

 private:
  bool At(std::string_view text) const { return next_->text == text; }
  bool Accept(std::string_view text) { return At(text) && ++next_; }

  [[noreturn]] void Refuse(std::string_view needed) const {
    throw Mistake(next_->at, "expected ", needed, ", but found ",
                  At("") ? "the end of the file" : Cat('"', next_->text, '"'));
  }

  void Expect(std::string_view text) {
    if (!Accept(text)) Refuse(Cat('"', text, '"'));
  }

  Token Name(std::string_view of) {
    if (next_->kind != Token::Kind::kWord || IsAmong(next_->text, kKeywords)) Refuse(of);
    return *next_++;
  }

  // After its opening bracket.
  void List(std::string_view close, const std::function<void()>& item) {
    if (Accept(close)) return;
    do item();
    while (Accept(","));
    if (!Accept(close)) Refuse(Cat("\",\" or \"", close, '"'));
  }

  Op Declaration() {
    Op op;
    Attributes(op);
    if (!Accept("void")) Refuse("\"void\", which begins each prototype");
    op.name = Name("the op's name");
    Expect("(");
    List(")", [&] {
      if (op.parameters.size() == kMaxParameters)
        throw Mistake(next_->at, "an op has at most ", kMaxParameters, " parameters");
      Type type = ParameterType();
      op.parameters.push_back({Name("the parameter's name"), std::move(type)});
      if (At("=")) throw Mistake(next_->at, "a parameter cannot have a default");
    });
    Attributes(op);
    if (At("{"))
      throw Mistake(next_->at, "a body goes in kernel.cpp; end the prototype with \";\"");
    if (!Accept(";")) throw Mistake(next_[-1].end, "a prototype ends with \";\"");
    return op;
  }

  bool AcceptConst() {
    const Token* const first = next_;
    while (Accept("const")) continue;
    return next_ != first;
  }

  Type ParameterType() {
    bool is_const = AcceptConst();
    const Position at = next_->at;
    Type type = TypeNamed(TypeName(is_const));
    if (type.is_tensor()) {
      Expect("<");
      bool ignored = AcceptConst();
      const Position element = next_->at;
      type = TensorOf(TypeName(ignored), type.rank, element);
      Expect(">");
      is_const |= AcceptConst();
    }
    if (At("<"))
      throw Mistake(at,
                    "the only templates are array1d_t to array4d_t; name any other in classes.h");
    if (type.is_users() && type.name.starts_with("std::"))
      throw Mistake(at, "a kernel cannot take ", type.name, "; put it in a class of your own");
    if (At("*")) throw Mistake(next_->at, "a pointer cannot be passed; use a reference");
    const bool is_reference = Accept("&");
    if (type.is_tensor() && !is_reference)
      throw Mistake(next_[-1].end, "a tensor is passed by reference, so it needs \"&\"");
    if (is_reference && type.kind == Type::Kind::kEnum) type.kind = Type::Kind::kClass;
    if (is_reference && !is_const && !type.is_tensor() && !type.is_users())
      throw Mistake(next_[-1].at, "a scalar is passed by value, as only a tensor is an output");
    return type;
  }

  std::string TypeName(bool& is_const) {
    const Position at = next_->at;
    Texts words;
    while (IsAmong(next_->text, "signed unsigned char short int long float double bool")) {
      words.push_back(next_++->text);
      is_const |= AcceptConst();
    }
    if (!words.empty()) return BuiltInName(words, at);
    if (IsAmong(next_->text, "struct class enum")) ++next_;
    Accept("::");
    do words.push_back(Name("a type").text);
    while (Accept("::"));
    is_const |= AcceptConst();
    return Join(words, "::");
  }

  void Attributes(Op& op) {
    while (Accept("[")) {
      Expect("[");
      List("]", [&] {
        const bool is_shape = Accept("shape");
        if (!is_shape && !Accept("backward")) Refuse("\"shape\" or \"backward\"");
        Expect("(");
        List(")", [&] { is_shape ? op.rules.push_back(Rule()) : op.backward.push_back(Call()); });
      });
      Expect("]");
    }
  }

  ShapeRule Rule() {
    ShapeRule rule{Name("an output's name"), {}, {}};
    Expect("=");
    if (Accept("[")) {
      List("]", [&] { rule.sizes.push_back(Whole()); });
    } else {
      rule.like = Name("an input's name, or sizes in square brackets");
    }
    return rule;
  }

  BackwardCall Call() {
    BackwardCall call;
    const auto input = [&] { call.inputs.push_back(Name("an input's name")); };
    Accept("(") ? List(")", input) : input();
    Expect("=");
    call.callee = Name("an op's name");
    Expect("(");
    List(")", [&] { call.arguments.push_back(Whole()); });
    return call;
  }

  Expression Whole() {
    factors_ = 0;
    return Sum();
  }

  Expression Sum() { return Chain("+ -", &Parser::Product); }
  Expression Product() { return Chain("* / %", &Parser::Factor); }

  Expression Chain(std::string_view operators, Expression (Parser::*operand)()) {
    Expression left = (this->*operand)();
    while (IsAmong(next_->text, operators))
      left = {Expression::Kind::kBinary, *next_++, {left, (this->*operand)()}};
    return left;
  }

  Expression Factor() {
    using enum Expression::Kind;
    if (++factors_ > kMaxFactors)
      throw Mistake(next_->at, "an expression has at most ", kMaxFactors, " parts");
    if (next_->kind == Token::Kind::kInteger || next_->kind == Token::Kind::kReal)
      return {kNumber, *next_++};
    if (At("true") || At("false")) return {kTruth, *next_++};
    if (At("-") || At("!")) return {kUnary, *next_++, {Factor()}};
    if (Accept("(")) return Closed(Sum(), ")");
    const Token name = Name("a value");
    if (name.text == "grad" && Accept("("))
      return Closed({kGradient, Name("an output's name")}, ")");
    if (!Accept("[")) return {kName, name};
    if (next_->kind != Token::Kind::kInteger) Refuse("the number of an axis");
    return Closed({kSize, name, {}, std::stoll(next_++->text)}, "]");
  }

  Expression Closed(Expression inside, std::string_view close) {
    Expect(close);
    return inside;
  }

  const Token* next_;
  int factors_ = 0;
};

}  // namespace

Ops Parse(const std::vector<Token>& tokens) { return Parser(tokens).File(); }

}  // namespace stitchjit::gen
