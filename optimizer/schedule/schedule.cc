#include "optimizer/schedule/schedule.h"

#include <algorithm>
#include <limits>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "ir/text.h"

namespace stitchjit::optimizer {
namespace {

using absl::StrAppend;
using absl::StrCat;

std::string Indented(const std::string& lines) {
  std::string text = "  " + absl::StrReplaceAll(lines, {{"\n", "\n  "}});
  text.resize(text.size() - 2);
  return text;
}

std::string Describe(const Schedule& schedule, const Guard& guard) {
  const auto call = [](const char* function, const std::vector<std::string>& operands) {
    return operands.size() == 1 ? operands[0]
                                : StrCat(function, "(", absl::StrJoin(operands, ", "), ")");
  };
  std::vector<std::string> minima;
  for (const std::vector<Polynomial>& values : guard.values) {
    std::vector<std::string> texts(values.size());
    std::ranges::transform(values, texts.begin(),
                           [&](const Polynomial& p) { return schedule.algebra.ToString(p); });
    minima.push_back(call("min", texts));
  }
  const std::string value = call("max", minima);
  if (guard.low == guard.high) return StrCat(value, " == ", guard.low);
  if (guard.low == std::numeric_limits<int64_t>::min()) return StrCat(value, " <= ", guard.high);
  return StrCat(value, " >= ", guard.low);
}

std::string NameOf(const Schedule& schedule, ArrayId array) {
  const ir::NodeId nodes = schedule.graph.size();
  return array < nodes ? StrCat("%", array) : StrCat("partials of %", array - nodes);
}

std::string Describe(const Schedule& schedule, const KernelCall& call) {
  const auto argument = [&](std::string* out, const KernelArgument& a) {
    *out += a.kind == KernelArgument::Kind::kNumber  ? schedule.algebra.ToString(a.number)
            : a.kind == KernelArgument::Kind::kArray ? NameOf(schedule, a.id)
                                                     : "fault";
  };
  return StrCat("computes %", absl::StrJoin(call.nodes, " %"), " over ",
                schedule.algebra.ToString(call.blocks), " x ",
                schedule.algebra.ToString(call.columns), " with (",
                absl::StrJoin(call.arguments, ", ", argument), ")\n");
}

std::string Describe(const Schedule& schedule, const LaunchStep& launch) {
  std::string text = StrCat("launch kernel ", launch.calls[0].kernel, ":\n");
  for (const KernelCall& call : launch.calls) text += Indented(Describe(schedule, call));
  return text;
}

std::string Describe(const Schedule& schedule, const CopyStep& copy) {
  return StrCat(NameOf(schedule, copy.to), " starts as ", NameOf(schedule, copy.from),
                ", in place if that is free\n");
}

std::string Describe(const Schedule& schedule, const ChainStep& chain) {
  std::string text = StrCat("launch a chain, which holds only bands of %",
                            absl::StrJoin(chain.intermediates, " %"), ":\n");
  for (const KernelCall& call : chain.calls)
    text += Indented(StrCat("kernel ", call.kernel, " ", Describe(schedule, call)));
  return text;
}

std::string Describe(const Schedule& schedule, const RoutineStep& routine) {
  std::string text = StrCat(Info(routine.kind).subject, " computes");
  for (const RoutineStep::View& result : routine.results)
    StrAppend(&text, " ", NameOf(schedule, result.array));
  return text + "\n";
}

}  // namespace

absl::Span<const KernelCall> CallsOf(const Step& step) {
  if (const auto* const launch = std::get_if<LaunchStep>(&step)) return launch->calls;
  if (const auto* const chain = std::get_if<ChainStep>(&step)) return chain->calls;
  return {};
}

void ForEachUseList(const Step& step, absl::FunctionRef<void(absl::Span<const Use>)> visit) {
  for (const KernelCall& call : CallsOf(step)) visit(call.uses);
  if (const auto* const copy = std::get_if<CopyStep>(&step)) {
    visit({{.array = copy->from, .writes = false, .aligned = true},
           {.array = copy->to, .writes = true, .aligned = true}});
  }
  if (const auto* const routine = std::get_if<RoutineStep>(&step)) {
    absl::InlinedVector<Use, 8> uses;
    for (const RoutineStep::View& view : routine->operands) uses.push_back({view.array, false});
    for (const RoutineStep::View& view : routine->results) uses.push_back({view.array, true});
    visit(uses);
  }
}

std::string Schedule::ToString() const {
  std::string text = "graph:\n" + Indented(ToText(graph));
  for (const Guard& guard : guards) StrAppend(&text, "when ", Describe(*this, guard), "\n");
  for (const Step& step : steps)
    text += std::visit([&](const auto& alternative) { return Describe(*this, alternative); }, step);
  for (size_t i = 0; i < kernels.size(); ++i) {
    StrAppend(&text, "kernel ", i, ":\n", Indented(kernels[i].ToString()));
  }
  for (const auto& [producer, consumer, reason] : boundaries) {
    StrAppend(&text, "not fused: %", producer, " (", Name(graph[producer].op), ") into %", consumer,
              " (", Name(graph[consumer].op), "): ", reason, "\n");
  }
  return text;
}

}  // namespace stitchjit::optimizer
