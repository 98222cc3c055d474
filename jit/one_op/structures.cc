#include "jit/one_op/structures.h"

#include <algorithm>
#include <utility>

#include "ir/primitives/primitives.h"
#include "optimizer/schedule/kernel_builder.h"

namespace stitchjit::jit::one_op {
namespace {

using namespace devices::one_op;
using ir::DType;
using ir::Op;
using ir::OpClass;
using optimizer::Address;
using optimizer::Effect;
using optimizer::kByBlock;
using optimizer::kByColumn;
using optimizer::kByRow;
using optimizer::kNoValue;
using optimizer::Value;
using optimizer::ValueId;
using Kind = Value::Kind;

class Writer {
 public:
  explicit Writer(Key key) : key_(key), made_{key, {}} {}

  Structure Elementwise() && {
    const bool is_line = key_.form == kLine;
    // A kernel with one pass takes its columns from the tile, and so never reads this count.
    kernel().columns = is_line ? Argument(0) : Literal(1);
    std::vector<ValueId> operands;
    for (int i = 0; i < Info(key_.op).arity; ++i) {
      const DType dtype = key_.op == Op::kWhere && i == 0 ? DType::kBool : key_.operand;
      operands.push_back(is_line ? Load(dtype, Line(i + 1, Literal(0))) : Argument(i + 1, dtype));
    }
    const ValueId value = Add(Kind::kApply, key_.op, key_.result, operands);
    return Finish(Effect::Kind::kStore, Op::kAdd, value,
                  is_line ? Line(0, Literal(0)) : Element(0, Literal(0)));
  }

  Structure Reduction() && {
    const Op op = Combiner(key_.op);
    const ValueId columns = kernel().columns = Argument(2);
    if (key_.form == kPartials) {
      const Address at = Line(1, Times(Times(columns, Argument(3)), Loop(kByRow)));
      const ValueId total = Add(Kind::kCombine, op, key_.operand,
                                {at.pointer, at.base, at.step, columns, Argument(3)}, kByColumn);
      return Finish(Effect::Kind::kStore, Op::kAdd, total, Row(0));
    }
    ValueId value = Load(key_.operand, Line(1, Times(Argument(4), Loop(kByRow))));
    if (key_.form >= kWeightedRows) {
      const Address at =
          key_.form == kWeightedRows ? Line(5, Literal(0)) : Element(5, Loop(kByRow));
      value = Add(Kind::kApply, Op::kMultiply, key_.operand, {value, Load(key_.operand, at)});
    }
    if (key_.form == kAlongRows || key_.form == kWeightedRows) {
      return Finish(Effect::Kind::kStore, Op::kAdd,
                    Add(Kind::kRowReduce, op, key_.operand, {value}), Element(0, Loop(kByRow)));
    }
    kernel().run = Argument(3);
    kernel().block_rows = Literal(made_.rows_per_block = optimizer::kRowsPerBlock);
    return Finish(Effect::Kind::kColumnPartial, op, value, Line(0, Times(columns, Loop(kByBlock))));
  }

  Structure Scan() && {
    const bool has_columns = key_.form == kDownColumns;
    kernel().columns = has_columns ? Argument(2) : Literal(1);
    kernel().run = kernel().block_rows = Argument(3);
    const auto at = [&](int array) {
      return has_columns ? Row(array) : Element(array, Loop(kByRow));
    };
    const ValueId value = Load(key_.operand, at(1));
    return Finish(Effect::Kind::kScan, Combiner(key_.op), value, at(0));
  }

  // The caller has checked the offsets.
  Structure Segments() && {
    const bool has_columns = key_.form == kDownColumns;
    const ValueId columns = kernel().columns = has_columns ? Argument(2) : Literal(1);
    const ValueId row = Loop(kByRow), position = Loop(optimizer::kByTerm);
    const ValueId next = Add(Kind::kApply, Op::kAdd, DType::kI64, {row, Literal(1)});
    const ValueId begin = Load(DType::kI64, Element(3, row));
    const ValueId end = Load(DType::kI64, Element(3, next));
    const ValueId term =
        Load(key_.operand, has_columns ? Line(1, Times(columns, position)) : Element(1, position));
    const ValueId total = Add({.kind = Kind::kRangeReduce,
                               .op = Combiner(key_.op),
                               .dtype = key_.operand,
                               .operands = {term, begin, end, Argument(4), kNoValue},
                               .immediate = !has_columns});
    return Finish(Effect::Kind::kStore, Op::kAdd, total, has_columns ? Row(0) : Element(0, row));
  }

  // The arguments are (result, operand, columns).
  Structure Sort() && {
    kernel().columns = Argument(2);
    const bool ascends = ir::ArgSort::Order{key_.form} == ir::ArgSort::Order::kAscending;
    const ValueId value = Load(key_.operand, Row(1));
    return Finish(Effect::Kind::kSort, ascends ? Op::kMinimum : Op::kMaximum, value, Row(0));
  }

  // The arguments are (result, values, sorted, length of sorted).
  Structure Search() && {
    kernel().columns = Argument(0);
    const bool is_left = ir::Search::Side{key_.form} == ir::Search::Side::kLeft;
    const ValueId place = Add(Kind::kSearch, is_left ? Op::kLess : Op::kLessEqual, DType::kI64,
                              {Pointer(2), Argument(3), Load(key_.operand, Line(1, Literal(0)))});
    return Finish(Effect::Kind::kStore, Op::kAdd, place, Line(0, Literal(0)));
  }

  // The arguments are (result, left, right, rows, depth, columns).
  Structure Matmul(const optimizer::DeviceFacts& device) && {
    const ValueId rows = Argument(3), depth = Argument(4), columns = kernel().columns = Argument(5);
    const auto matrices = [&](int array, ValueId height, ValueId width) {
      const ValueId start =
          Add(Kind::kApply, Op::kAdd, DType::kI64,
              {Times(Times(height, width), Loop(kByBlock)), Times(width, Loop(kByRow))});
      return optimizer::MatmulOperand{Load(key_.operand, Line(array, start)), false};
    };
    optimizer::Contraction& contraction = kernel().contraction.emplace();
    contraction.left = matrices(1, rows, depth);
    contraction.right = matrices(2, depth, columns);
    contraction.rows = rows;
    contraction.depth = depth;
    ChooseTiles(device, key_.operand, contraction);
    made_.rows_per_block = contraction.tile_rows;
    const ValueId product = Add(Kind::kProduct, Op::kAdd, key_.operand, {}, kByRow | kByColumn);
    return Finish(Effect::Kind::kStore, Op::kAdd, product, Row(0));
  }

 private:
  optimizer::Kernel& kernel() { return made_.kernel; }

  ValueId Add(Value value) {
    value = kernel().Placed(value);
    std::vector<Value>& values = kernel().values;
    const auto id = static_cast<ValueId>(std::ranges::find(values, value) - values.begin());
    if (id == std::ssize(values)) values.push_back(value);
    return id;
  }
  ValueId Add(Kind kind, Op op, DType dtype, absl::Span<const ValueId> operands,
              optimizer::Variance varies = 0) {
    Value value{.kind = kind, .op = op, .dtype = dtype, .varies = varies};
    std::ranges::copy(operands, value.operands.begin());
    return Add(value);
  }

  ValueId Literal(int64_t number) { return Add({.immediate = number}); }
  ValueId Argument(int number, DType dtype = DType::kI64) {
    return Add({.kind = Kind::kArgument, .dtype = dtype, .immediate = number});
  }
  ValueId Pointer(int number) { return Add({.kind = Kind::kPointer, .immediate = number}); }
  ValueId Loop(optimizer::Variance axis) { return Add({.kind = Kind::kLoop, .varies = axis}); }
  ValueId Times(ValueId a, ValueId b) {
    return Add(Kind::kApply, Op::kMultiply, DType::kI64, {a, b});
  }

  Address Element(int array, ValueId offset) { return {Pointer(array), offset, Literal(0)}; }
  Address Line(int array, ValueId start) { return {Pointer(array), start, Literal(1)}; }
  Address Row(int array) { return Line(array, Times(kernel().columns, Loop(kByRow))); }
  bool IsLine(Address at) { return kernel().LiteralOf(at.step) == 1; }

  ValueId Load(DType dtype, Address at) {
    return Add(Kind::kLoad, Op::kAdd, dtype, {at.pointer, at.base, at.step},
               IsLine(at) ? kByColumn : 0);
  }

  Structure Finish(Effect::Kind kind, Op op, ValueId value, Address to) {
    kernel().effects.push_back(
        {.kind = kind, .op = op, .per_row = !IsLine(to), .value = value, .address = to});
    return std::move(made_);
  }

  Key key_;
  Structure made_;
};

void AddElementwise(Op op, DType dtype, DType result, std::vector<Structure>& all) {
  if (op == Op::kRescue || (op == Op::kCast && dtype == result)) return;  // These only copy.
  if (op == Op::kRandomBits && dtype != DType::kU64) return;
  for (const Form form : {kLine, kElement})
    all.push_back(Writer({op, dtype, result, form}).Elementwise());
}

void ForEachDType(auto visit) {
  for (auto code = static_cast<int>(DType::kBool); code <= static_cast<int>(DType::kF64); ++code)
    visit(static_cast<DType>(code));
}

// Recording widens the operands of reductions, scans and matmuls, so narrow ones need no kernel.
void AddForms(Op op, DType dtype, const optimizer::DeviceFacts& device,
              std::vector<Structure>& all) {
  const auto writer = [&](int64_t form) { return Writer({op, dtype, dtype, form}); };
  const OpClass op_class = ClassOf(op);
  if (op == Op::kCast) {
    ForEachDType([&](DType result) { AddElementwise(op, dtype, result, all); });
  } else if (op_class == OpClass::kElementwise) {
    AddElementwise(op, dtype, IsPredicate(op) ? DType::kBool : dtype, all);
  } else if (op == Op::kSearch || op == Op::kArgSort) {
    for (const int64_t form : {0, 1})
      all.push_back(op == Op::kSearch ? writer(form).Search() : writer(form).Sort());
  } else if (op_class == OpClass::kReduce && !IsHalf(dtype)) {
    for (const Form form : {kAlongRows, kDownColumns, kPartials})
      all.push_back(writer(form).Reduction());
    for (const Form form : {kWeightedRows, kWeightedColumns}) {
      if (op == Op::kSum && ByteWidth(dtype) >= 4) all.push_back(writer(form).Reduction());
    }
  } else if (op_class == OpClass::kScan && !IsHalf(dtype)) {
    for (const Form form : {kAlongRows, kDownColumns}) all.push_back(writer(form).Scan());
  } else if (op_class == OpClass::kSegments && !IsHalf(dtype)) {
    for (const Form form : {kAlongRows, kDownColumns}) all.push_back(writer(form).Segments());
  } else if (op == Op::kMatmul && ByteWidth(dtype) >= 4) {
    all.push_back(writer(0).Matmul(device));
  }
}

}  // namespace

std::vector<Structure> AllStructures(const optimizer::DeviceFacts& device) {
  std::vector<Structure> all;
  for (const ir::OpInfo& info : ir::kOps) {
    ForEachDType([&](DType dtype) {
      if (Accepts(info.domain, dtype)) AddForms(info.op, dtype, device, all);
    });
  }
  return all;
}

}  // namespace stitchjit::jit::one_op
