#include "optimizer/kernel/narrow_rows.h"

#include <algorithm>
#include <optional>

#include "ir/hash_tables.h"

namespace stitchjit::optimizer {
namespace {

using Kind = Value::Kind;

class Unroller {
 public:
  explicit Unroller(const Kernel& source)
      : source_(source),
        columns_(source[source.columns].immediate),
        copies_(source.values.size()) {}

  Kernel Run() && {
    if (const ValueId period = source_.period; period != kNoValue)
      copies_[period][0] = Copy(source_[period], 0);
    for (size_t id = 0; id < copies_.size(); ++id) {
      for (int64_t column = 0; column < columns_; ++column) {
        copies_[id][column] = Copy(source_.values[id], column);
      }
    }
    for (const Effect& effect : source_.effects) {
      const auto& [pointer, base, step] = effect.address;
      for (int64_t column = 0; column < (effect.per_row ? 1 : columns_); ++column) {
        Effect& copy = result_.effects.emplace_back(effect);
        copy.per_row = false;
        copy.value = copies_[effect.value][column];
        copy.address =
            Rebased(copies_[pointer][0], copies_[base][column], copies_[step][column], column);
      }
      if (!effect.per_row && source_[step].kind == Kind::kLiteral && source_[step].immediate == 1 &&
          LiteralOf(result_.effects.back().address.step) == columns_) {
        result_.effects.end()[-columns_].interleave_factor = static_cast<int32_t>(columns_);
      }
    }
    result_.columns = Literal(0);  // Unused: the launch gives the range, as its blocks.
    result_.rows_as_columns = true;
    if (source_.period != kNoValue) result_.period = copies_[source_.period][0];
    return std::move(result_);
  }

 private:
  ValueId Add(Value value) {
    value.first_pass = 0;
    for (const ValueId operand : value.inputs()) value.varies |= result_[operand].varies;
    const auto [place, added] = known_.try_emplace(value, std::ssize(result_.values));
    if (added) result_.values.push_back(value);
    return place->second;
  }

  ValueId Literal(int64_t bits, ir::DType dtype = ir::DType::kI64) {
    return Add({.dtype = dtype, .immediate = bits});
  }

  std::optional<int64_t> LiteralOf(ValueId id) const { return result_.LiteralOf(id); }
  bool ByColumn(ValueId id) const { return result_[id].VariesByColumn(); }

  ValueId Apply(Op op, ValueId a, ValueId b) {
    return Add({.kind = Kind::kApply,
                .op = op,
                .dtype = result_[a].dtype,
                .operands = {a, b, kNoValue, kNoValue, kNoValue}});
  }

  // Adds or multiplies with constant folding. The backend needs an address's step as a literal.
  ValueId ApplyFolded(Op op, ValueId a, ValueId b) {
    const std::optional<uint64_t> x = LiteralOf(a);
    const std::optional<uint64_t> y = LiteralOf(b);
    if (x && y) return Literal(static_cast<int64_t>(op == Op::kAdd ? *x + *y : *x * *y));
    if (op == Op::kMultiply && (x == 0 || y == 0)) return Literal(0);
    const uint64_t neutral = op == Op::kAdd ? 0 : 1;
    return x == neutral ? b : y == neutral ? a : Apply(op, a, b);
  }

  // Returns {base, step} with index == base + step * column. Non-linear terms stay in the base.
  std::pair<ValueId, ValueId> SplitColumn(ValueId index) {
    const Value value = result_[index];
    if (ByColumn(index) && value.kind == Kind::kLoop) return {Literal(0), Literal(1)};
    if (!ByColumn(index) || value.kind != Kind::kApply) return {index, Literal(0)};
    ValueId a = value.operands[0];
    ValueId b = value.operands[1];
    if (value.op == Op::kAdd) {
      const auto first = SplitColumn(a);
      const auto second = SplitColumn(b);
      return {ApplyFolded(Op::kAdd, first.first, second.first),
              ApplyFolded(Op::kAdd, first.second, second.second)};
    }
    if (value.op == Op::kMultiply && !ByColumn(b)) std::swap(a, b);
    if (value.op != Op::kMultiply || ByColumn(a)) return {index, Literal(0)};
    const auto [base, step] = SplitColumn(b);
    return {ApplyFolded(Op::kMultiply, a, base), ApplyFolded(Op::kMultiply, a, step)};
  }

  Address Rebased(ValueId pointer, ValueId base, ValueId step, int64_t column) {
    const auto [first, next] =
        SplitColumn(ApplyFolded(Op::kAdd, base, ApplyFolded(Op::kMultiply, step, Literal(column))));
    return {pointer, first, next};
  }

  // Rounds as the vector code does: (x0 + x2) + (x1 + x3), and a sum also adds 0, turning -0 to +0.
  ValueId Reduce(const Value& value) {
    std::array<ValueId, kMaxNarrowColumns> lanes = copies_[value.operands[0]];
    for (int64_t i = 0; i + 2 < columns_; ++i) lanes[i] = Apply(value.op, lanes[i], lanes[i + 2]);
    const ValueId total = Apply(value.op, lanes[0], lanes[1]);
    return value.op == Op::kAdd ? Apply(Op::kAdd, total, Literal(0, value.dtype)) : total;
  }

  ValueId Copy(Value value, int64_t column) {
    if (value.kind == Kind::kRowReduce) return Reduce(value);
    if (value.kind == Kind::kLoop && value.varies == kByColumn) return Literal(column);
    value.varies = value.kind == Kind::kLoop ? kByColumn : 0;
    auto& in = value.operands;
    const bool divides_row = value.kind == Kind::kQuotient && source_.period != kNoValue &&
                             source_[in[0]].kind == Kind::kLoop && source_[in[0]].varies == kByRow;
    for (ValueId& operand : in) operand = operand == kNoValue ? kNoValue : copies_[operand][column];
    if (divides_row) {  // The quotient is constant within a period, so use the period's first row.
      const ValueId row = Add({.kind = Kind::kLoop, .varies = kByRow});
      if (in[1] == copies_[source_.period][0]) return row;
      in[0] = Apply(Op::kMultiply, row, copies_[source_.period][0]);
    }
    if (value.kind == Kind::kLoad || value.kind == Kind::kCombine) {
      const Address address = Rebased(in[0], in[1], in[2], column);
      in[1] = address.base;
      in[2] = address.step;
      if (LiteralOf(address.step) != 0) value.varies = kByColumn;
    }
    return Add(value);
  }

  const Kernel& source_;
  const int64_t columns_;
  std::vector<std::array<ValueId, kMaxNarrowColumns>> copies_;  // By old value, then by column.
  Kernel result_;
  HashMap<Value, ValueId> known_;
};

}  // namespace

bool CanUnrollRows(const Kernel& kernel) {
  const auto is_store = [](const Effect& effect) { return effect.kind == Effect::Kind::kStore; };
  return kernel.run == kNoValue && !kernel.contraction && !kernel.Has(Kind::kRangeReduce) &&
         std::ranges::all_of(kernel.effects, is_store);
}

Kernel WithRowsAsColumns(const Kernel& kernel) { return Unroller(kernel).Run(); }

}  // namespace stitchjit::optimizer
