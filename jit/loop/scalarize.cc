#include "jit/loop/scalarize.h"

#include <algorithm>
#include <numeric>

#include "absl/container/inlined_vector.h"
#include "jit/loop/builder.h"

namespace stitchjit::jit::loop {
namespace {

constexpr int kWidestAccess = 16;

using Lanes = absl::InlinedVector<Val, 4>;

class Scalarizer {
 public:
  explicit Scalarizer(const Function& source) : source_(source), builder_(false) {}

  Function Run() && {
    for (const Instruction& instruction : source_.instructions)
      values_.push_back(Split(instruction));
    Function result = builder_.Finish();
    result.lists = source_.lists;
    result.parameters = source_.parameters;
    return result;
  }

 private:
  const Lanes& Operand(const Instruction& instruction, size_t position) const {
    static const Lanes& absent = *new Lanes;
    return instruction.operands[position] == kAbsent ? absent
                                                     : values_[instruction.operands[position]];
  }

  static Lanes Each(int count, absl::FunctionRef<Val(int lane)> make) {
    Lanes lanes(count);
    for (int lane = 0; lane < count; ++lane) lanes[lane] = make(lane);
    return lanes;
  }

  static Val Reduce(const Lanes& predicates, Val (*op)(Val, Val)) {
    return std::accumulate(predicates.begin() + 1, predicates.end(), predicates[0], op);
  }

  std::optional<int64_t> ConstantOf(Val value) const {
    const Instruction& source = builder_.function().instructions[value.id()];
    return source.opcode == Opcode::kConstant ? std::optional(source.immediate) : std::nullopt;
  }

  Lanes Split(const Instruction& instruction) {
    const auto in = [&](size_t position) -> const Lanes& { return Operand(instruction, position); };
    const int count = instruction.type.lanes;
    switch (instruction.opcode) {
      case Opcode::kConstant:
        return Lanes(count, Lane(instruction, 0));
      case Opcode::kSplat:
        return Lanes(count, in(0)[0]);
      case Opcode::kLaneIds:
        return Each(count, [&](int lane) { return builder_.As({instruction.type.dtype}, lane); });
      case Opcode::kShuffle:
        return Each(count, [&](int lane) {
          const uint64_t pick = source_.lists[instruction.immediate][lane];
          return in(pick / in(0).size())[pick % in(0).size()];
        });
      case Opcode::kExtract:
        return {Pick(in(0), in(1)[0])};
      case Opcode::kInsert:
        return Each(count, [&](int lane) {
          if (const auto which = ConstantOf(in(1)[0]))
            return *which == lane ? in(2)[0] : in(0)[lane];
          return Select(in(1)[0] == lane, in(2)[0], in(0)[lane]);
        });
      case Opcode::kAny:
        return {Reduce(in(0), operator|)};
      case Opcode::kLoad:
        return SplitLoad(instruction);
      case Opcode::kStore:
        SplitStore(instruction);
        return {};
      default:
        return Each(count, [&](int lane) { return Lane(instruction, lane); });
    }
  }

  Val Lane(const Instruction& instruction, int lane) {
    std::array<Val, 4> operands;
    for (size_t i = 0; i < operands.size(); ++i) {
      const Lanes& in = Operand(instruction, i);
      if (!in.empty()) operands[i] = in[in.size() == 1 ? 0 : lane];
    }
    return builder_.Emit(instruction.opcode, {instruction.type.dtype}, operands,
                         instruction.immediate);
  }

  Val Pick(const Lanes& lanes, Val which) {
    if (const auto lane = ConstantOf(which)) return lanes[*lane];
    Val picked = lanes[0];
    for (size_t lane = 1; lane < lanes.size(); ++lane)
      picked = Select(which == lane, lanes[lane], picked);
    return picked;
  }

  // Emits a load or store. The fast path calls `whole` for each piece of up to 16 bytes, and the
  // slow path calls `single` for each active lane.
  void Access(const Instruction& access, const Lanes& mask,
              absl::FunctionRef<void(Type, Val offset, int first)> whole,
              absl::FunctionRef<void(Val offset, int lane)> single) {
    const auto [dtype, count] = access.type;
    const Val pointer = Operand(access, 0)[0];
    const Lanes& offsets = Operand(access, 1);
    const auto offset_of = [&](int lane) {
      return offsets.size() > 1 || lane == 0 ? offsets[lane] : offsets[0] + lane;
    };
    const auto by_lane = [&] {
      for (int lane = 0; lane < count; ++lane) {
        const auto one = [&] { single(offset_of(lane), lane); };
        mask.empty() ? one() : builder_.If(mask[lane], one);
      }
    };
    if (count == 1 || offsets.size() > 1) return by_lane();

    const Type piece = {dtype, std::min(count, kWidestAccess / ByteWidth(dtype))};
    const auto by_piece = [&] {
      for (int first = 0; first < count; first += piece.lanes)
        whole(piece, offset_of(first), first);
    };
    if (source_.instructions[access.operands[0]].opcode == Opcode::kShared && mask.empty())
      return by_piece();
    const Val aligned = builder_.Emit(Opcode::kIsAligned, {ir::DType::kBool},
                                      {pointer, offsets[0] * ByteWidth(dtype)},
                                      int64_t{piece.lanes} * ByteWidth(dtype));
    builder_.If(mask.empty() ? aligned : aligned & Reduce(mask, operator&), by_piece, by_lane);
  }

  Lanes SplitLoad(const Instruction& load) {
    const Type element = {load.type.dtype};
    const Val pointer = Operand(load, 0)[0];
    if (load.type.lanes == 1 && Operand(load, 2).empty()) return {Lane(load, 0)};
    const std::vector<Variable> lanes = Zeros(builder_, element, load.type.lanes);
    Access(
        load, Operand(load, 2),
        [&](Type piece, Val offset, int first) {
          const Val vector = builder_.Emit(Opcode::kLoad, piece, {pointer, offset}, kAligned);
          for (int i = 0; i < piece.lanes; ++i) lanes[first + i].set(Extract(vector, i));
        },
        [&](Val offset, int lane) { lanes[lane].set(Load(element, pointer, offset)); });
    return Each(load.type.lanes, [&](int lane) { return lanes[lane].get(); });
  }

  void SplitStore(const Instruction& store) {
    const Val pointer = Operand(store, 0)[0];
    const Lanes& lanes = Operand(store, 2);
    Access(
        store, Operand(store, 3),
        [&](Type piece, Val offset, int first) {
          Val vector = Splat(lanes[first], piece.lanes);
          for (int i = 1; i < piece.lanes; ++i)
            vector = Insert(vector, builder_.Index(i), lanes[first + i]);
          builder_.Emit(Opcode::kStore, piece, {pointer, offset, vector}, kAligned);
        },
        [&](Val offset, int lane) { Store(pointer, offset, lanes[lane]); });
  }

  const Function& source_;
  Builder builder_;
  std::vector<Lanes> values_;
};

}  // namespace

Function Scalarize(const Function& function) { return Scalarizer(function).Run(); }

}  // namespace stitchjit::jit::loop
