#include "jit/simt/threads.h"

#include "devices/gpu/protocol.h"
#include "ir/error.h"
#include "jit/emit/elements.h"
#include "jit/emit/elementwise.h"

namespace stitchjit::jit::simt {
namespace {

using devices::gpu::LaunchHeader;

static_assert(kThreadsPerBlock == devices::gpu::kThreadsPerBlock);
static_assert(optimizer::kMaxSharedBytes == devices::gpu::kMaxSharedBytes);
static_assert(optimizer::kLaunchHeaderWords == LaunchHeader::kWords);

// The most values that a thread reduces from shared memory between two barriers.
constexpr int kMaxSharedReads = 16;

Val StartOf(loop::Builder& builder, Val call) {
  return builder.Emit(Opcode::kArgument, {}, {call}, devices::gpu::kStartOfCall);
}

}  // namespace

MaybeCondition Both(const MaybeCondition& a, const MaybeCondition& b) {
  return a && b ? *a & *b : a ? a : b;
}

void When(const MaybeCondition& condition, absl::FunctionRef<void()> body) {
  condition ? condition->builder().If(*condition, body) : body();
}

Division Divide(Val number, Val divisor) {
  const Val quotient =
      Bitcast(Bitcast(number, DType::kU64) / Bitcast(divisor, DType::kU64), DType::kI64);
  return {quotient, number - quotient * divisor};
}

Threads::Threads(const optimizer::Kernel& kernel, loop::Builder& builder, int warp)
    : grid_(kernel.grid.value()),
      warp_(warp),
      thread_(builder.Emit(Opcode::kThread, {})),
      block_(builder.Emit(Opcode::kBlock, {}) + builder.Bound(LaunchHeader::kFirstBlock)),
      top_(kernel, builder) {
  if (grid_.calls > 1) {
    Val call = builder.Index(0);
    for (int i = 1; i < grid_.calls; ++i)
      call = Select(block_ < StartOf(builder, builder.Index(i)), call, i);
    builder.ChooseCall(call);
    block_ = block_ - StartOf(builder, call);
  }
  std::vector<ValueId> arguments;
  for (ValueId id = 0; id < std::ssize(kernel.values); ++id) {
    if (kernel[id].kind <= Value::Kind::kLiteral) arguments.push_back(id);
  }
  top_.Compute(arguments);
}

Emitter Threads::Top() const {
  Emitter top = top_;
  top.ComputeAll();
  return top;
}

Val Threads::Round() const { return builder().Bound(LaunchHeader::kRound); }

loop::Mask Threads::MaskAt(Val column, Val end, ValueId whole, int lanes) const {
  if (kernel().LiteralOf(whole).value_or(1) % lanes == 0) return std::nullopt;
  return LanesBefore(column, end, lanes);
}

Val Threads::LanesBefore(Val column, Val end, int lanes) const {
  return builder().LaneIds(DType::kI32, lanes) < Convert(Min(end - column, lanes), DType::kI32);
}

void Threads::Barrier() const { builder().Emit(Opcode::kBarrier, {}); }

Val Threads::Shared(DType dtype, int64_t elements) {
  shared_bytes_ += elements * ByteWidth(dtype);
  if (shared_bytes_ > optimizer::kMaxSharedBytes) Unreachable("a kernel shares too much memory");
  return builder().Emit(Opcode::kShared, {dtype}, {}, elements);
}

Val Threads::SharedValues::operator[](Val thread) const {
  return Decode(dtype_, Load({StorageType(dtype_)}, memory_, thread));
}

Threads::SharedValues Threads::Share(Val value) {
  SharedValues shared;
  shared.dtype_ = value.dtype();
  if (!shared_values_.contains(shared.dtype_))
    shared_values_[shared.dtype_] = Shared(StorageType(shared.dtype_), kThreadsPerBlock);
  shared.memory_ = shared_values_[shared.dtype_];
  Barrier();
  Store(shared.memory_, thread_, Encode(shared.dtype_, value));
  Barrier();
  return shared;
}

Val Threads::Exchange(Val value, int distance) const {
  const auto exchange = [&](Val word) {
    return builder().Emit(Opcode::kExchange, {DType::kU32}, {Convert(word, DType::kU32)}, distance);
  };
  const DType dtype = value.dtype();
  if (ByteWidth(dtype) < 4) return Convert(exchange(value), dtype);
  if (ByteWidth(dtype) == 4) return Bitcast(exchange(Bitcast(value, DType::kU32)), dtype);
  const Val bits = Bitcast(value, DType::kU64);
  return Bitcast(
      Convert(exchange(bits), DType::kU64) | (Convert(exchange(bits >> 32), DType::kU64) << 32),
      dtype);
}

// Does log2(count) steps of the tree through shared memory, over `count` threads that are `stride`
// apart. Steps that would cross between teams of `size` threads have no effect.
Val Threads::ReduceShared(ir::Op op, Val value, int stride, int count, Val size) {
  const SharedValues shared = Share(value);
  std::vector<Val> parts = {value};
  for (int i = 1; i < count; ++i) parts.push_back(shared[thread_ ^ (i * stride)]);
  for (int distance = 1; distance < count; distance *= 2) {
    for (int i = 0; i < count; i += 2 * distance)
      parts[i] = LowerElementwise(op, value.dtype(), {parts[i], parts[i + distance]});
    value = Select(distance * stride < size, parts[0], value);
  }
  return value;
}

// A butterfly reduction. The ops commute, so both threads of an exchange get the same bits.
Val Threads::ReduceTeam(ir::Op op, Val value) {
  const Val size = 1 << (*this)[grid_.team_bits];
  const int most = 1 << kernel().LiteralOf(grid_.team_bits).value_or(kBlockBits);
  for (int distance = 1; distance < std::min(warp_, most); distance *= 2) {
    const Val other = Exchange(value, distance);
    value = Select(distance < size, LowerElementwise(op, value.dtype(), {value, other}), value);
  }
  if (most <= warp_) return value;
  if (warp_ > 1) {
    const loop::Variable total(value);
    builder().If(size > warp_,
                 [&] { total.set(ReduceShared(op, value, warp_, most / warp_, size)); });
    return total.get();
  }
  // Some OpenCL compilers mishandle a barrier under a condition, even a uniform condition.
  for (int stride = 1; stride < most; stride *= kMaxSharedReads)
    value = ReduceShared(op, value, stride, std::min(most / stride, kMaxSharedReads), size);
  return value;
}

void Perform(const std::vector<Effect>& effects, Emitter& at, Val is_first) {
  at.Compute(OperandsOf(effects));
  for (const Effect& effect : effects) at.Perform(effect, is_first);
}

}  // namespace stitchjit::jit::simt
