#include "optimizer/kernel/kernel.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

namespace stitchjit::optimizer {
namespace {

using absl::StrAppend;
using absl::StrCat;
using Kind = Value::Kind;

class Printer {
 public:
  explicit Printer(const Kernel& kernel) : kernel_(kernel) {}

  std::string Print() && {
    Define(0, [](const Value& v) { return v.varies == 0; });
    if (kernel_.grid) PrintGrid(*kernel_.grid);
    PrintRowLoop();
    for (const ValueId load : kernel_.staged) Line(1, StrCat("transpose a block of ", Name(load)));
    for (const LoadGroup& group : kernel_.load_groups)
      Line(1, StrCat("load together %", absl::StrJoin(group, " %")));
    const int last = kernel_.last_pass();
    for (int pass = 0; pass <= last; ++pass) {
      Define(1, [&](const Value& v) { return v.first_pass == pass && IsPerRow(v); });
      Line(1,
           StrCat(
               "for column < ", kernel_.rows_as_columns ? "rows" : Name(kernel_.columns),
               kernel_.vectors > 1 ? StrCat(", ", kernel_.vectors, " vectors at a time") : "",
               kernel_.jammed_rows > 1 ? StrCat(", ", kernel_.jammed_rows, " rows at a time") : "",
               kernel_.prefetches ? ", prefetching" : "", kernel_.streams ? ", streaming:" : ":"));
      Define(2, [&](const Value& v) { return v.first_pass == pass && v.VariesByColumn(); });
      for (const auto& [value, saved_in] : kernel_.saved) {
        if (saved_in == pass) Line(2, StrCat("save ", Name(value)));
      }
      for (const ValueId id : kernel_.ReductionsIn(pass))
        Line(2, StrCat("reduce ", Name(kernel_[id].operands[0])));
    }
    for (const bool per_row : {false, true}) {
      for (const Effect& effect : kernel_.effects) {
        if (effect.per_row == per_row) Line(per_row ? 1 : 2, Describe(effect));
      }
    }
    return std::move(text_);
  }

 private:
  static bool IsPerRow(const Value& v) { return v.varies != 0 && !v.VariesByColumn(); }
  static bool IsLeaf(const Value& v) { return v.kind <= Kind::kLoop; }

  void Line(int depth, const std::string& line) {
    StrAppend(&text_, std::string(size_t{2} * depth, ' '), line, "\n");
  }

  std::string Name(ValueId id) const {
    const Value& v = kernel_[id];
    if (v.kind == Kind::kLiteral)
      return StrCat(v.immediate, v.dtype == ir::DType::kI64 ? "" : ir::Name(v.dtype));
    if (v.kind == Kind::kLoop) return AxisName(v.varies);
    if (!IsLeaf(v)) return StrCat("%", id);
    return StrCat("$", v.immediate, v.dtype == ir::DType::kI64 ? "" : ir::Name(v.dtype));
  }

  std::string Describe(const Address& a) const {
    const std::string step = Name(a.step);
    const std::string along = step == "0"   ? ""
                              : step == "1" ? " + column"
                                            : StrCat(" + ", step, " * column");
    return StrCat(Name(a.pointer), "[", Name(a.base), along, "]");
  }

  std::string Describe(const Effect& effect) const {
    constexpr const char* kVerbs[] = {"store",       "accumulate", "column_partial",
                                      "row_partial", "scan",       "argsort"};
    const bool reduces = effect.kind != Effect::Kind::kStore;
    return StrCat(kVerbs[static_cast<int>(effect.kind)], " ", Describe(effect.address), " <- ",
                  reduces ? StrCat(ir::Name(effect.op), " ") : "", Name(effect.value),
                  effect.interleave_factor > 1
                      ? StrCat(", the first of ", effect.interleave_factor, " interleaved")
                      : "");
  }

  std::string Describe(const Value& v) const {
    const auto& in = v.operands;
    const auto address = [&] { return Describe(v.address()); };
    std::vector<std::string> names;
    for (const ValueId operand : v.inputs()) names.push_back(Name(operand));
    const std::string call = StrCat("(", absl::StrJoin(names, ", "), ")");
    switch (v.kind) {
      case Kind::kApply:
        return ir::Name(v.op) + call;
      case Kind::kQuotient:
        return "quotient" + call;
      case Kind::kCheck:
        return "check_index" + call;
      case Kind::kGuarded:
        return "guarded" + call;
      case Kind::kSearch:
        return StrCat("count_", ir::Name(v.op), call);
      case Kind::kRangeReduce:
        return StrCat(v.immediate != 0 ? "line_" : "range_", ir::Name(v.op), "(", names[0],
                      ") for ", names[1], " <= term < ", names[2], " <= ", names[3], ":");
      case Kind::kRowReduce:
        return StrCat("row_", ir::Name(v.op), call);
      case Kind::kLoad:
        return address() + (in[3] == kNoValue ? "" : " if " + names[3]);
      case Kind::kCombine:
        return StrCat(ir::Name(v.op), " of ", names[4], " partials ", names[3], " apart from ",
                      address());
      case Kind::kProduct:
        return "product";
      case Kind::kArgument:
      case Kind::kPointer:
      case Kind::kLiteral:
      case Kind::kLoop:
        break;
    }
    return "";
  }

  template <typename Predicate>
  void Define(int depth, Predicate belongs_here) {
    for (ValueId id = 0; id < std::ssize(kernel_.values); ++id) {
      const Value& v = kernel_[id];
      if (!v.VariesByTerm() && belongs_here(v)) DefineValue(depth, id);
    }
  }

  void DefineValue(int depth, ValueId id) {
    const Value& v = kernel_[id];
    if (IsLeaf(v)) return;
    Line(depth, StrCat(Name(id), ":", ir::Name(v.dtype), " = ", Describe(v)));
    if (v.kind != Kind::kRangeReduce) return;
    for (const ValueId inner : kernel_.LoopOf(v)) DefineValue(depth + 1, inner);
  }

  void PrintGrid(const Grid& grid) {
    constexpr const char* kForms[] = {"along rows", "combining",      "in tiles",   "scanning",
                                      "sorting",    "sorting writes", "multiplying"};
    std::string line = StrCat("threads ", kForms[static_cast<int>(grid.form)]);
    for (const auto& [what, id] : {std::pair(", count ", grid.count),
                                   {", in teams of 2^", grid.team_bits},
                                   {", parts ", grid.parts},
                                   {", strips of 2^", grid.strip_bits}}) {
      if (id != kNoValue) StrAppend(&line, what, Name(id));
    }
    if (grid.lanes != 0) StrAppend(&line, ", lanes ", grid.lanes);
    Line(0, StrCat(line, "; up to ", grid.calls, " calls of ", grid.arguments, " arguments"));
  }

  void PrintRowLoop() {
    if (const auto& c = kernel_.contraction) {
      const auto name = [&](MatmulOperand x) { return Name(x.value) + (x.transposed ? "'" : ""); };
      Line(0,
           StrCat(
               "product = ", name(c->left), " @ ", name(c->right), ", ", Name(c->rows),
               " rows by depth ", Name(c->depth), ", in tiles of ", c->tile_rows, "x",
               c->tile_columns,
               kernel_.grid ? "" : StrCat(" and panels of ", c->panel_rows, "x", c->panel_columns),
               c->k_unroll > 1 ? StrCat(", k unrolled by ", c->k_unroll) : "",
               c->packs_left ? "" : ", left side in place",
               c->segment != kNoValue ? StrCat(", from segments of ", Name(c->segment)) : ""));
    }
    if (kernel_.period != kNoValue) Line(0, StrCat("period ", Name(kernel_.period)));
    if (kernel_.run == kNoValue) return Line(0, "for row:");
    Line(0, StrCat("for row, in blocks of ", Name(kernel_.block_rows), " within runs of ",
                   Name(kernel_.run), ":"));
  }

  const Kernel& kernel_;
  std::string text_;
};

}  // namespace

const char* AxisName(Variance axis) {
  if (axis == kBySegment) return "segment";
  if (axis == kByTerm) return "term";
  return axis == kByBlock ? "block" : axis == kByRow ? "row" : "column";
}

int Value::Cost() const {
  if (kind == Kind::kApply) return ir::Info(op).cost;
  return kind == Kind::kSearch ? ir::Info(ir::Op::kSearch).cost : 2;
}

ValueId Kernel::product() const {
  return static_cast<ValueId>(std::ranges::find(values, Value::Kind::kProduct, &Value::kind) -
                              values.begin());
}

std::vector<ValueId> Kernel::ReductionsIn(int pass) const {
  std::vector<ValueId> ids;
  for (ValueId id = 0; id < std::ssize(values); ++id) {
    if (values[id].kind == Kind::kRowReduce && values[id].first_pass == pass + 1) ids.push_back(id);
  }
  return ids;
}

Value Kernel::Placed(Value value) const {
  for (const ValueId operand : value.inputs()) {
    value.varies |= values[operand].varies;
    value.first_pass = std::max(value.first_pass, values[operand].first_pass);
  }
  if (value.kind == Value::Kind::kRowReduce) {
    value.varies = kByRow;
    ++value.first_pass;
  }
  if (value.kind == Value::Kind::kRangeReduce) value.varies &= ~kByTerm;
  return value;
}

bool Kernel::Has(Effect::Kind kind) const {
  return std::ranges::any_of(effects, [&](const Effect& effect) { return effect.kind == kind; });
}

bool Kernel::Has(Kind kind) const {
  return std::ranges::find(values, kind, &Value::kind) != values.end();
}

std::optional<int64_t> Kernel::LiteralOf(ValueId id) const {
  return values[id].kind == Kind::kLiteral ? std::optional(values[id].immediate) : std::nullopt;
}

std::vector<ValueId> Kernel::Closure(absl::Span<const ValueId> roots,
                                     absl::FunctionRef<bool(ValueId)> skipped) const {
  std::vector<bool> needed(values.size());
  for (const ValueId root : roots) needed[root] = true;
  std::vector<ValueId> found;
  for (auto id = static_cast<ValueId>(values.size()); id-- > 0;) {
    if (!needed[id] || skipped(id)) continue;
    found.push_back(id);
    for (const ValueId operand : values[id].inputs()) needed[operand] = true;
  }
  std::ranges::reverse(found);
  return found;
}

std::vector<ValueId> Kernel::LoopOf(const Value& reduction) const {
  return Closure({reduction.operands[0]}, [&](ValueId id) { return !values[id].VariesByTerm(); });
}

bool Kernel::StoresDensely(const Effect& effect) const {
  return effect.kind == Effect::Kind::kStore && !effect.per_row &&
         LiteralOf(effect.address.step) == 1 && !values[effect.address.base].VariesByColumn();
}

bool Kernel::OnlyReducesColumns() const {
  const auto is_partial = [](const Effect& e) {
    return e.kind == Effect::Kind::kColumnPartial && !e.per_row;
  };
  return last_pass() == 0 && staged.empty() && load_groups.empty() &&
         std::ranges::all_of(effects, is_partial);
}

bool Kernel::HasDenseLeft() const {
  if (!contraction || contraction->left.transposed) return false;
  const Value& left = values[contraction->left.value];
  return left.IsUnmaskedLoad() && LiteralOf(left.address().step) == 1 &&
         !values[left.address().base].VariesByColumn();
}

bool Kernel::HasRows() const {
  return std::ranges::any_of(
      values, [](const Value& v) { return v.kind == Kind::kLoop && v.varies == kByRow; });
}

int Kernel::last_pass() const {
  return std::ranges::max(values, {}, &Value::first_pass).first_pass;
}

int64_t Kernel::Cost() const {
  int64_t cost =
      Has(Effect::Kind::kSort) ? ir::Info(ir::Op::kArgSort).cost : 2 * std::ssize(effects);
  for (const Value& v : values) {
    const bool per_element = v.VariesByColumn() || LiteralOf(columns) == 1;
    if (per_element) cost += v.Cost();
  }
  return cost;
}

std::string Kernel::ToString() const { return Printer(*this).Print(); }

}  // namespace stitchjit::optimizer
