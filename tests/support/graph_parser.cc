#include "tests/support/graph_parser.h"

#include <algorithm>
#include <vector>

#include "absl/strings/numbers.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "ir/error.h"
#include "ir/primitives/primitives.h"

namespace stitchjit::ir {
namespace {

using Words = std::vector<absl::string_view>;

Words Split(absl::string_view text, char separator) {
  return absl::StrSplit(text, separator, absl::SkipWhitespace());
}

// Strips a pair of brackets, if `word` has them.
bool Unwrap(absl::string_view& word, const char* open, const char* close) {
  return absl::ConsumePrefix(&word, open) && absl::ConsumeSuffix(&word, close);
}

class Parser {
 public:
  Graph Parse(const std::string& text) && {
    for (const absl::string_view line : Split(text, '\n')) {
      line_ = line;
      const Words words = Split(line, ' ');
      if (words[0] != "return") {
        graph_.nodes.push_back(ParseNode(words));
        continue;
      }
      for (size_t i = 1; i < words.size(); ++i) graph_.outputs.push_back(Numbered(words[i], "%"));
    }
    Verify(graph_, "the text");
    return std::move(graph_);
  }

 private:
  void Expect(bool condition, const char* what) const {
    if (!condition) Fail(ErrorCode::kValue, "expected ", what, " in \"", line_, "\"");
  }

  int32_t Numbered(absl::string_view word, const char* prefix) const {
    uint32_t number = 0;
    Expect(
        absl::ConsumePrefix(&word, prefix) && absl::SimpleAtoi(word, &number) && number < INT32_MAX,
        "a node or slot number");
    return static_cast<int32_t>(number);
  }

  Variable ParseSlot(absl::string_view word) {
    const Variable slot = Numbered(word, "s");
    graph_.slot_count = std::max(graph_.slot_count, slot + 1);
    return slot;
  }

  void ParseType(absl::string_view word, Node& node) {
    const absl::string_view name = word.substr(0, word.find('['));
    node.dtype = DType::kBool;
    while (!IsComplex(node.dtype) && name != Name(node.dtype))
      node.dtype = static_cast<DType>(static_cast<int>(node.dtype) + 1);
    word.remove_prefix(name.size());
    Expect(!IsComplex(node.dtype) && Unwrap(word, "[", "]"), "a type such as f32[s0,1]");
    for (const absl::string_view size : Split(word, ',')) {
      Polynomial& product = node.shape.emplace_back(1);
      if (size == "1") continue;
      for (const absl::string_view slot : Split(size, '*')) {
        product *= Polynomial::Of(ParseSlot(slot));
      }
    }
  }

  Node ParseNode(const Words& words) {
    Expect(words.size() >= 4 && Numbered(words[0], "%") == graph_.size() && words[1] == "=",
           "the next node");
    const OpInfo* info =
        std::ranges::find_if(kOps, [&](const OpInfo& op) { return words[2] == op.name; });
    Expect(info != std::end(kOps), "the name of an op");
    Node node;
    node.op = info->op;
    ParseType(words[3], node);
    for (absl::string_view word : absl::MakeConstSpan(words).subspan(4)) {
      if (Unwrap(word, "{", "}")) {
        for (const absl::string_view item : Split(word, ',')) {
          Expect(absl::SimpleAtoi(item, &node.attributes.emplace_back()), "an integer");
        }
      } else if (Unwrap(word, "(", ")")) {
        for (const absl::string_view item : Split(word, ',')) node.slots.push_back(ParseSlot(item));
      } else {
        node.operands.push_back(Numbered(word, "%"));
      }
    }
    if (node.op == Op::kInput) ++graph_.input_count;
    return node;
  }

  Graph graph_;
  absl::string_view line_;
};

}  // namespace

Graph ParseGraph(const std::string& text) { return Parser().Parse(text); }

}  // namespace stitchjit::ir
