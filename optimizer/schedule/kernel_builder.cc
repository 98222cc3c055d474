#include "optimizer/schedule/kernel_builder.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "ir/error.h"
#include "ir/hash_tables.h"
#include "ir/interner.h"
#include "ir/primitives/reductions.h"
#include "optimizer/loops/overlap.h"
#include "optimizer/schedule/arrangement.h"
#include "optimizer/schedule/grid.h"
#include "optimizer/schedule/routines.h"

namespace stitchjit::optimizer {
namespace {

using Kind = Value::Kind;

// The unroll factor of the loop over columns. A processor cannot look past a long dependency chain
// to overlap it with the next iteration, so such a loop interleaves several vectors. For four tanh
// in a row, unrolling by four halves the time.
int VectorsAtATime(const Kernel& kernel) {
  std::vector<int> chain;  // By value: its latency, in the units of the op table.
  for (const Value& value : kernel.values) {
    int longest = 0;
    for (const ValueId operand : value.inputs()) longest = std::max(longest, chain[operand]);
    const bool counts =
        value.kind == Kind::kApply && IsFloat(value.dtype) && (value.varies & kByColumn) != 0;
    chain.push_back(longest + (counts ? Info(value.op).cost : 0));
  }
  const int longest = std::ranges::max(chain);
  // A loop over partial results or over a range, in each iteration, is also a dependency chain.
  const bool combines = std::ranges::any_of(kernel.values, [](const Value& value) {
    return (value.kind == Kind::kCombine || value.kind == Kind::kRangeReduce) &&
           value.VariesByColumn();
  });
  // Beyond this much code, the longer compile outweighs the gain.
  if (kernel.Cost() > 160) return 1;
  return longest > 96 || (combines && kernel.Cost() <= 48) ? 4 : longest > 48 ? 2 : 1;
}

Op OpOfEffect(Effect::Kind kind, const ir::Node& node) {
  if (kind == Effect::Kind::kSort)
    return As<ir::ArgSort>(node).order == ir::ArgSort::Order::kDescending ? Op::kMaximum
                                                                          : Op::kMinimum;
  return kind == Effect::Kind::kStore ? Op::kAdd : Combiner(node.op);
}

class KernelBuilder {
 public:
  KernelBuilder(const Group& group, LoopBodies& bodies)
      : group_(group),
        bodies_(bodies),
        inliner_(bodies.inliner()),
        algebra_(inliner_.algebra()),
        position_(bodies.Position(group.space)),
        row_(algebra_.Loop(kByRow, group.space.rows)) {}

  BuiltKernel Build(const std::vector<bool>& stored, const DeviceFacts& device,
                    SizeClass& size_class) && {
    std::vector<CopyStep> copies = StartWrites(size_class);
    kernel_.columns = Number(group_.space.columns);
    call_.rows = call_.blocks = group_.space.rows;
    call_.columns = group_.space.columns;
    call_.statements = group_.members;
    call_.is_interchanged = group_.space.innermost.has_value();
    for (const StatementId id : group_.members) {
      const Statement& statement = bodies_.statement(id);
      const LoopBody& body = bodies_.In(group_.space, id);
      const ValueId value = statement.kind == Statement::Kind::kMatmul
                                ? Contract(statement, body, device, size_class)
                                : Compute(statement, body);
      call_.nodes.push_back(statement.node);
      if (statement.yields_value()) local_[statement.result] = value;
      if (statement.run) TakeRowsInOrder(statement);
      if (stored[statement.result]) Write(statement, body, value);
    }
    call_.work += group_.space.elements() * kernel_.Cost();
    if (device.is_simt) {
      ArrangeThreads({kernel_, call_, pattern_, algebra_, size_class});
    } else {
      ChooseSaved();
      if (kernel_.last_pass() == 0 && !kernel_.Has(Effect::Kind::kRowPartial))
        kernel_.vectors = VectorsAtATime(kernel_);
      if (!call_.matrices) ArrangeRows({kernel_, call_, pattern_, algebra_, size_class});
    }
    return {std::move(kernel_), std::move(call_), std::move(copies)};
  }

 private:
  // A write in place starts with a copy of its base. If it is safe, the kernel then reads the copy
  // instead of the base. That makes the copy the base's last use, so the two can share memory.
  std::vector<CopyStep> StartWrites(SizeClass& size_class) {
    std::vector<CopyStep> copies;
    for (const StatementId id : group_.members) {
      const Statement& statement = bodies_.statement(id);
      if (!statement.is_in_place()) continue;
      call_.writes_in_place = true;
      copies.push_back({.from = statement.base, .to = statement.result});
      if (CanReadInPlace(bodies_, group_.space, group_.members, id, size_class))
        read_in_place_[statement.base] = statement.result;
    }
    return copies;
  }

  ValueId Add(Value value) {
    value = kernel_.Placed(value);
    const auto [id, is_new] = known_.Insert(value);
    if (is_new) kernel_.values.push_back(value);
    return id;
  }

  ValueId Add(Kind kind, Op op, DType dtype, absl::Span<const ValueId> operands,
              Variance varies = 0) {
    Value value{.kind = kind, .op = op, .dtype = dtype, .varies = varies};
    std::ranges::copy(operands, value.operands.begin());
    return Add(value);
  }

  ValueId PassArgument(const KernelArgument& argument, DType dtype = DType::kI64) {
    const Kind kind =
        argument.kind == KernelArgument::Kind::kNumber ? Kind::kArgument : Kind::kPointer;
    return Add(
        {.kind = kind, .dtype = dtype, .immediate = FindOrAppend(call_.arguments, argument)});
  }

  // `number` depends only on slots, so a replay can compute it and pass it as an argument.
  ValueId Number(const Polynomial& number) {
    if (const auto constant = number.AsConstant()) return Add({.immediate = *constant});
    return PassArgument({.number = number});
  }

  ValueId AtomValue(ir::Variable variable) {
    const Atom& atom = algebra_.atom(variable);
    if (atom.kind == Atom::Kind::kLoop) return Add({.kind = Kind::kLoop, .varies = atom.varies});
    if (atom.kind == Atom::Kind::kLookup) return ExprValue(atom.expr);
    if (atom.numerator == row_) pattern_.divisors.push_back(atom.bound);
    return Add(Kind::kQuotient, Op::kAdd, DType::kI64,
               {IndexValue(atom.numerator), Number(atom.bound)});
  }

  // Splits each term of the index into the factors that vary within the kernel, and a coefficient
  // that is passed as one argument. The terms that vary least are added first, so that their sum
  // can be hoisted out of the inner loops.
  ValueId IndexValue(const Polynomial& index) {
    const auto join = [&](Op op, ValueId a, ValueId b) {
      return a == kNoValue ? b : Add(Kind::kApply, op, DType::kI64, {a, b});
    };
    ValueId sum = kNoValue;
    for (const auto& [varies, monomial, coefficient] : algebra_.Collect(index, &Atom::from_slots)) {
      // The offset of a concat's piece may be a constant. Passing it lets pieces share a kernel.
      const bool is_offset = monomial == 1 && coefficient.AsConstant() > 1;
      ValueId product = is_offset                           ? PassArgument({.number = coefficient})
                        : coefficient == 1 && monomial != 1 ? kNoValue
                                                            : Number(coefficient);
      for (const ir::Variable factor : monomial.terms()[0].factors) {
        product = join(Op::kMultiply, product, AtomValue(factor));
      }
      sum = join(Op::kAdd, sum, product);
    }
    return sum == kNoValue ? Number(0) : sum;
  }

  Address Access(ArrayId array, const Polynomial& index, bool writes, bool elementwise) {
    if (const auto found = read_in_place_.find(array); found != read_in_place_.end())
      array = found->second;
    const bool aligned = elementwise && index == position_ &&
                         bodies_.loops().arrays[array].elements == group_.space.elements();
    call_.uses.push_back({array, writes, aligned});
    const auto [base, step] = algebra_.SplitColumn(index);
    return {PassArgument({.kind = KernelArgument::Kind::kArray, .id = array}), IndexValue(base),
            IndexValue(step)};
  }

  ValueId Read(const Expr& expr, ValueId condition) {
    // Fusion has checked that a root of this group is read only at the position that computes it.
    if (const auto found = local_.find(expr.id); found != local_.end()) return found->second;
    const bool plain = expr.kind == Expr::Kind::kRead;
    const Address at = Access(expr.id, expr.index, false, plain && !packing_);
    if (plain) {
      const ValueId load = Add(Kind::kLoad, expr.op, expr.dtype,
                               {at.pointer, at.base, at.step, condition}, expr.varies);
      if (condition == kNoValue && algebra_.RunsDownRows(expr.index, row_))
        pattern_.transposed.push_back(load);
      return load;
    }
    call_.work += group_.space.elements() * expr.count;
    FindOrAppend(pattern_.partials, expr.count);
    return Add(Kind::kCombine, expr.op, expr.dtype,
               {at.pointer, at.base, at.step, Number(expr.stride), Number(expr.count)},
               expr.varies);
  }

  ValueId ReduceRange(const Expr& expr, absl::Span<const ValueId> operands) {
    Value reduction{.kind = Kind::kRangeReduce,
                    .op = expr.op,
                    .dtype = expr.dtype,
                    .immediate = expr.stride == 1};
    std::ranges::copy(operands, reduction.operands.begin());
    int64_t cost = Info(expr.op).cost;
    for (const ValueId id : kernel_.LoopOf(reduction)) cost += kernel_[id].Cost();
    call_.work += expr.count * cost;
    return Add(reduction);
  }

  ValueId Translate(const Expr& expr) {
    absl::InlinedVector<ValueId, 3> operands;
    for (const ExprId operand : expr.operands) operands.push_back(ExprValue(operand));
    switch (expr.kind) {
      case Expr::Kind::kRead:
      case Expr::Kind::kCombine:
        return Read(expr, operands.empty() ? kNoValue : operands[0]);
      case Expr::Kind::kSearch:
        return Add(Kind::kSearch, expr.op, expr.dtype,
                   {Access(expr.id, 0, false, false).pointer, Number(expr.count), operands[0]});
      case Expr::Kind::kScalar:
        return PassArgument({.number = ir::ValueOf(expr.id)}, expr.dtype);
      case Expr::Kind::kIndex:
        return IndexValue(expr.index);
      case Expr::Kind::kApply:
        return Add(Kind::kApply, expr.op, expr.dtype, operands);
      case Expr::Kind::kGuarded:
        return Add(Kind::kGuarded, expr.op, expr.dtype, operands);
      case Expr::Kind::kCheck:
        return Add(Kind::kCheck, expr.op, expr.dtype,
                   {operands[0], Number(expr.stride), Number(expr.count),
                    PassArgument({.kind = KernelArgument::Kind::kFault, .id = expr.id})});
      case Expr::Kind::kRangeReduce:
        return ReduceRange(expr, operands);
    }
    Unreachable("unknown expr");
  }

  ValueId ExprValue(ExprId id) {
    return translated_.Get(id, [&] { return Translate(inliner_[id]); });
  }

  const ir::Node& NodeOf(const Statement& statement) const {
    return inliner_.graph()[statement.node];
  }

  ValueId Compute(const Statement& statement, const LoopBody& body) {
    const ValueId value = ExprValue(body.value);
    if (statement.kind != Statement::Kind::kRowReduce) return value;
    return Add(Kind::kRowReduce, Combiner(NodeOf(statement).op), kernel_[value].dtype, {value});
  }

  ValueId Contract(const Statement& statement, const LoopBody& body, const DeviceFacts& device,
                   SizeClass& size_class) {
    const ir::Node& node = NodeOf(statement);
    const MatmulSizes sizes = SizesOf(inliner_.graph(), node);
    Contraction& contraction = kernel_.contraction.emplace();
    // The loops that pack an operand have their own row and column, so expressions are translated
    // afresh.
    auto outside = std::exchange(translated_, {});
    const Polynomial rows = Product(sizes.rows);
    const auto& [left, right] = body.factors;
    packing_ = true;
    contraction.left = {ExprValue(left.expr), left.transposed};
    contraction.right = {ExprValue(right.expr), right.transposed};
    packing_ = false;
    translated_ = std::move(outside);
    contraction.rows = Number(rows);
    contraction.depth = Number(sizes.depth);
    if (left.segment) contraction.segment = Number(*left.segment);
    if (device.is_simt) {
      ChooseBlockTile(node.dtype, rows, statement.elements, size_class, contraction);
    } else {
      ChooseTiles(device, node.dtype, contraction);
      // Windows overlap, so packing them would copy each element many times.
      contraction.packs_left = !left.segment || !kernel_.HasDenseLeft();
    }
    call_.blocks = Product(sizes.batch) * algebra_.CeilQuotient(rows, contraction.tile_rows);
    call_.matrices = {rows, sizes.depth, right.weights};
    if (right.weights && read_in_place_.contains(right.weights->array))
      call_.matrices->weights.reset();
    // One row is bound by reading the right operand, which takes as long as multiplying four rows.
    call_.work += statement.elements * sizes.depth * (rows == Polynomial(1) ? 4 : 1);
    return Add(Kind::kProduct, Op::kAdd, node.dtype, {}, kByRow | kByColumn);
  }

  void TakeRowsInOrder(const Statement& statement) {
    const AxisSplit split = SplitAtAxis(inliner_.graph(), NodeOf(statement));
    const bool blocked = statement.kind == Statement::Kind::kColumnPartial;
    kernel_.run = Number(split.length);
    pattern_.run = split.length;
    kernel_.block_rows = blocked ? Number(statement.block) : kernel_.run;
    call_.blocks = split.outer * (blocked ? BlockCount(inliner_.graph(), statement, algebra_) : 1);
  }

  void Write(const Statement& statement, const LoopBody& body, ValueId value) {
    const Op op = NodeOf(statement).op;
    Effect::Kind kind = op == Op::kScatterAdd ? Effect::Kind::kAccumulate : Effect::Kind::kStore;
    if (statement.kind == Statement::Kind::kSort) kind = Effect::Kind::kSort;
    if (statement.kind == Statement::Kind::kScan) kind = Effect::Kind::kScan;
    if (statement.kind == Statement::Kind::kRowPartial) kind = Effect::Kind::kRowPartial;
    if (statement.kind == Statement::Kind::kColumnPartial) kind = Effect::Kind::kColumnPartial;
    const Array& result = bodies_.loops().arrays[statement.result];
    const bool fills_part =
        statement.is_in_place() || statement.kind == Statement::Kind::kConcatPiece;
    call_.bytes_written +=
        fills_part ? statement.elements * ByteWidth(result.dtype) : result.bytes();
    kernel_.effects.push_back(
        {.kind = kind,
         .op = OpOfEffect(kind, NodeOf(statement)),
         .per_row = body.per_row || statement.kind == Statement::Kind::kRowReduce,
         .value = value,
         .address = Access(statement.result, body.address, true, statement.yields_value())});
  }

  // A root is costly to recompute. If several passes over a row need it, the first pass saves it.
  void ChooseSaved() {
    std::vector<bool> is_root(kernel_.values.size());
    for (const auto& [array, value] : local_) is_root[value] = true;
    std::vector<uint64_t> passes(
        kernel_.values.size());  // By value: a bit for each pass that needs it.
    const uint64_t last = uint64_t{1} << kernel_.last_pass();
    for (const Effect& effect : kernel_.effects) {
      passes[effect.value] = passes[effect.address.base] = last;
    }
    for (auto id = static_cast<ValueId>(kernel_.values.size()); id-- > 0;) {
      const Value& value = kernel_[id];
      if (value.kind == Kind::kRowReduce) passes[id] = uint64_t{1} << (value.first_pass - 1);
      if (is_root[id] && (value.varies & kByColumn) != 0 && std::popcount(passes[id]) > 1) {
        kernel_.saved.push_back({id, std::countr_zero(passes[id])});
        passes[id] &= -passes[id];
      }
      for (const ValueId operand : value.inputs()) passes[operand] |= passes[id];
    }
  }

  const Group& group_;
  LoopBodies& bodies_;
  const Inliner& inliner_;
  IndexAlgebra& algebra_;
  const Polynomial position_;
  const Polynomial row_;
  Kernel kernel_;
  KernelCall call_;
  RowPattern pattern_;
  bool packing_ = false;
  Interner<Value> known_;
  Memo<ExprId, ValueId> translated_;
  HashMap<ArrayId, ValueId> local_;          // The values of the group's own roots.
  HashMap<ArrayId, ArrayId> read_in_place_;  // From a base to the result that takes it over.
};

}  // namespace

// A matmul's register tile is two vectors wide, and as tall as the registers allow once four are
// kept for operands. With 64-byte vectors a shorter, wider tile needs less padding and fewer loads.
// It is then three vectors wide, or four for a convolution, whose channels tend to be a power of
// two. The packed right operand fills about half of the cache.
void ChooseTiles(const DeviceFacts& device, DType dtype, Contraction& contraction) {
  const int wide = contraction.segment != kNoValue ? 4 : 3;
  contraction.tile_vectors = device.vector_bytes < 64 ? 2 : wide;
  contraction.tile_rows =
      std::min((device.vector_registers - 4) / 2, device.vector_bytes < 64 ? 12 : 24 / wide);
  contraction.tile_columns = contraction.tile_vectors * device.vector_bytes / ByteWidth(dtype);
  contraction.panel_rows = 528;  // A multiple of every tile height.
  const int64_t fits = device.private_cache_bytes / 2 / (kDepthPerBlock * ByteWidth(dtype));
  contraction.CoverColumns(static_cast<int32_t>(
      std::bit_floor(static_cast<uint64_t>(std::clamp<int64_t>(fits, 64, 512)))));
}

BuiltGroup BuildGroup(const Group& group, const std::vector<bool>& stored, LoopBodies& bodies,
                      const DeviceFacts& device, SizeClass& size_class) {
  const Statement& first = bodies.statement(group.members[0]);
  if (first.kind == Statement::Kind::kLibraryMatmul)
    return CallLibrary(bodies, group.members[0], size_class);
  if (first.kind == Statement::Kind::kRoutine)
    return CallRecorded(bodies.inliner().graph(), first.node);
  return KernelBuilder(group, bodies).Build(stored, device, size_class);
}

}  // namespace stitchjit::optimizer
