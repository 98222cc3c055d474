#include "formats/onnx/operators.h"

#include <algorithm>
#include <bit>
#include <charconv>
#include <random>

#include "absl/strings/escaping.h"
#include "absl/strings/match.h"
#include "formats/onnx/ops/dtypes.h"
#include "formats/onnx/ops/float16.h"
#include "formats/onnx/ops/operation.h"
#include "ir/hash_tables.h"

namespace stitchjit::formats::onnx {
namespace {

using capture::Argument;
using capture::Call;
using capture::kAbsent;
using std::string_view;

const Definition* Find(string_view op) {
  static const auto* const by_name = [] {
    auto* map = new HashMap<string_view, const Definition*>;
    for (const Definitions group :
         {AttentionOps(), ControlOps(), ElementwiseOps(), ImageOps(), IndexingOps(), LayerOps(),
          QuantizationOps(), RandomOps(), RecurrentOps(), ReductionOps(), ShapeOps(), SignalOps(),
          WindowOps()}) {
      for (const Definition& definition : group) map->emplace(definition.name, &definition);
    }
    return map;
  }();
  const auto found = by_name->find(op);
  return found == by_name->end() ? nullptr : found->second;
}

// Removes what comes before the separator, and that too.
string_view Take(string_view& text, string_view separator) {
  const string_view first = text.substr(0, text.find(separator));
  text.remove_prefix(std::min(text.size(), first.size() + separator.size()));
  return first;
}

bool TakeSuffix(string_view& text, char suffix) {
  const bool has = text.ends_with(suffix);
  text.remove_suffix(has ? 1 : 0);
  return has;
}

std::string Quoted(string_view text) {
  return '"' + absl::CHexEscape({text.data(), text.size()}) + '"';
}

[[noreturn]] void Refuse(string_view attribute, const std::string& reason) {
  Fail(ErrorCode::kValue, "the attribute ", Quoted(attribute), " ", reason);
}

template <typename List>
const List& Content(const Argument& argument, bool is_list, const char* one, const char* many) {
  const auto* const list = std::get_if<List>(&argument.content);
  if (list == nullptr || (!is_list && list->size() != 1))
    Refuse(argument.name, absl::StrCat("must be ", is_list ? many : one));
  return *list;
}

void CheckText(const Argument& argument, const std::string& text, string_view choices) {
  bool is_allowed =
      choices.empty() && std::ranges::all_of(text, [](char c) { return c >= ' ' && c <= '~'; });
  const bool ignores_case = argument.name == "activations";
  while (!choices.empty()) {
    const string_view choice = Take(choices, "|");
    is_allowed |= ignores_case ? absl::EqualsIgnoreCase({choice.data(), choice.size()}, text)
                               : choice == text;
  }
  if (!is_allowed) Refuse(argument.name, "has the unsupported value " + Quoted(text));
}

void CheckInteger(const Argument& argument, int64_t integer, string_view kind) {
  if (kind == "dtype" && integer != 0 && !DTypeOf(integer))
    Refuse(argument.name, "has the unsupported type " + DTypeName(integer));
  const int64_t least = kind == "count" ? 1 : 0;
  if ((kind == "count" || kind == "size") && (integer < least || integer > INT32_MAX))
    Refuse(argument.name, absl::StrCat("has ", integer, ", but needs ", least, " to 2^31 - 1"));
}

void Check(const Argument& argument, string_view kind, string_view choices) {
  const bool is_list = TakeSuffix(kind, 's');
  if (kind == "real") {
    Content<Argument::Reals>(argument, is_list, "a float", "floats");
  } else if (kind == "tensor") {
    Content<Argument::Values>(argument, is_list, "a tensor", "tensors");
  } else if (kind == "graph") {
    Content<Argument::Blocks>(argument, is_list, "a graph", "graphs");
  } else if (kind == "text") {
    for (const auto& text : Content<Argument::Texts>(argument, is_list, "a string", "strings"))
      CheckText(argument, text, choices);
  } else if (kind != "any") {
    for (const int64_t i : Content<Argument::Integers>(argument, is_list, "an integer", "integers"))
      CheckInteger(argument, i, kind);
  }
}

// Matches a call to a signature.
class Matcher {
 public:
  explicit Matcher(const Call& call) : call_(call) {}

  std::vector<Parameter> Match(string_view signature) && {
    MatchInputs(Take(signature, "-> "));
    const string_view outputs = Take(signature, "; ");
    const size_t most = outputs.ends_with('*') ? SIZE_MAX : std::ranges::count(outputs, ' ') + 1;
    if (call_.results.size() > most)
      Fail(ErrorCode::kValue, "has at most ", most, " outputs, but got ", call_.results.size());
    while (!signature.empty()) MatchAttribute(Take(signature, " "));
    for (int i = 1; i < std::ssize(call_.arguments); ++i) {
      if (std::ranges::count(parameters_, i, &Parameter::argument) == 0)
        Refuse(call_.arguments[i].name, "is unsupported");
    }
    return std::move(parameters_);
  }

 private:
  void MatchInputs(string_view names) {
    const auto* const inputs = call_.arguments.empty()
                                   ? nullptr
                                   : std::get_if<Argument::Values>(&call_.arguments[0].content);
    if (inputs == nullptr) Fail(ErrorCode::kValue, "its first argument must list its inputs");
    int count = 0;
    for (; !names.empty(); ++count) {
      string_view name = Take(names, " ");
      if (name.ends_with('*')) return;
      const bool is_given = count < std::ssize(*inputs) && (*inputs)[count] != kAbsent;
      if (!TakeSuffix(name, '?') && !is_given)
        Fail(ErrorCode::kValue, "needs the input ", Quoted(name));
      parameters_.push_back({.name = name, .input = is_given ? count : -1});
    }
    if (std::ssize(*inputs) > count)
      Fail(ErrorCode::kValue, "has at most ", count, " inputs, but got ", inputs->size());
  }

  void MatchAttribute(string_view fallback) {
    const bool is_required = TakeSuffix(fallback, '!');
    string_view kind = Take(fallback, "=");
    const string_view name = Take(kind, ":");
    if (kind.empty()) {
      kind = fallback.find('|') != string_view::npos   ? "text"
             : fallback.find('.') != string_view::npos ? "real"
                                                       : "integer";
    }
    const auto input = std::ranges::find(parameters_, name, &Parameter::name);
    Parameter& parameter =
        input != parameters_.end() ? *input : parameters_.emplace_back(Parameter{name});
    parameter.choice = fallback.substr(0, fallback.find('|'));
    std::from_chars(fallback.begin(), fallback.end(), parameter.number);
    for (int i = 1; i < std::ssize(call_.arguments); ++i) {
      if (call_.arguments[i].name != name) continue;
      if (parameter.argument >= 0 || parameter.input >= 0) Refuse(name, "is given twice");
      Check(call_.arguments[i], kind, fallback);
      parameter.argument = i;
    }
    if (is_required && parameter.argument < 0 && parameter.input < 0) Refuse(name, "is missing");
  }

  const Call& call_;
  std::vector<Parameter> parameters_;
};

// The stream of a call whose op has a "seed", or null. Without a seed, each load has other numbers.
std::shared_ptr<capture::Generator> GeneratorFor(const Call& call,
                                                 absl::Span<const Parameter> parameters) {
  const auto* const parameter = std::ranges::find(parameters, "seed", &Parameter::name);
  if (parameter == parameters.end()) return nullptr;
  uint64_t seed = 0;
  if (parameter->argument < 0) {
    std::random_device entropy;
    seed = std::uniform_int_distribution<uint64_t>()(entropy);
  } else {
    const auto& given = call.arguments[parameter->argument].content;
    const auto* const reals = std::get_if<Argument::Reals>(&given);
    seed = std::bit_cast<uint64_t>(
        reals ? reals->at(0) : static_cast<double>(std::get<Argument::Integers>(given).at(0)));
  }
  // A key below 2^63 is recorded in one way, so an export's plans suit every seed.
  return std::make_shared<capture::Generator>(seed >> 1);
}

}  // namespace

int32_t FirstOpset(string_view op) {
  const Definition* const definition = Find(op);
  return definition ? definition->first_opset : 0;
}

capture::Operator Bind(const Call& call) {
  if (!call.op.starts_with(kOpPrefix)) return nullptr;
  const Definition* const definition = Find(string_view(call.op).substr(kOpPrefix.size()));
  if (definition == nullptr) return nullptr;
  if (call.version < definition->first_opset || call.version > kNewestOpset) {
    Fail(ErrorCode::kValue, "is unsupported in opset ", call.version, "; it needs ",
         definition->first_opset, " to ", kNewestOpset);
  }
  const std::vector<Parameter> parameters = Matcher(call).Match(definition->signature);
  return [definition, parameters, generator = GeneratorFor(call, parameters),
          rule = Float16Rule(definition->name)](capture::Frame& frame, const Call& call) {
    rule.Run(Operation(frame, call, parameters, definition->primitive, generator.get()),
             definition->run);
  };
}

}  // namespace stitchjit::formats::onnx
