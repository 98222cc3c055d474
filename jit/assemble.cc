#include "jit/assemble.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "devices/targets.h"
#include "ir/hash_tables.h"
#include "ir/interner.h"
#include "jit/cpu/lower.h"

namespace stitchjit::jit {
namespace {

using devices::BufferAddress;
using devices::Launch;
using devices::Plan;
using devices::Register;
using ir::Polynomial;
using optimizer::Allocation;
using optimizer::KernelArgument;
using optimizer::KernelCall;
using Op = Plan::Arithmetic::Op;
using Space = BufferAddress::Space;

constexpr int64_t kAlignment = 64;
// If a chain's intermediates total at most this many bytes, they are stored in full.
constexpr int64_t kSmallChainBytes = int64_t{1} << 20;
// Without matmuls, a band has about this many bytes of intermediates, or else one row.
constexpr int64_t kBandBytes = int64_t{128} << 10;

bool HasMatmul(const optimizer::ChainStep& chain) {
  return std::ranges::any_of(chain.calls,
                             [](const KernelCall& c) { return c.matrices.has_value(); });
}

class Assembler {
 public:
  Assembler(optimizer::Schedule schedule, const std::shared_ptr<KernelCache>& kernels, int workers,
            std::optional<HotPolicy> hot)
      : schedule_(std::move(schedule)), kernels_(kernels), hot_(hot) {
    static_assert(devices::kWorkersConstant == 0);
    // Loading an export replaces this constant. The unused operand 1 keeps it apart from equal
    // ones.
    workers_ = Emit(Op::kConstant, workers, 1);
    for (optimizer::Kernel& kernel : schedule_.kernels) {
      auto structure = std::make_shared<const optimizer::Kernel>(std::move(kernel));
      structures_.emplace_back(structure, kernels->Find(*structure));
    }
  }

  Plan Run() && {
    plan_.work = scratch_bytes_ = Constant(0);
    for (const optimizer::Guard& guard : schedule_.guards)
      plan_.guards.push_back({ValueOf(guard), guard.low, guard.high});
    plan_.bytes_written = BytesWritten();
    for (size_t i = 0; i < schedule_.graph.outputs.size(); ++i) {
      plan_.outputs.push_back({BytesOf(schedule_.graph.outputs[i]), schedule_.memory.donors[i]});
    }
    LayOutArena();
    for (const optimizer::Step& step : schedule_.steps) {
      std::visit([&](const auto& alternative) { plan_.steps.emplace_back(Lower(alternative)); },
                 step);
    }
    plan_.arena_bytes = Emit(Op::kAdd, plan_.scratch_offset, scratch_bytes_);
    NumberPointers();
    plan_.graph = std::move(schedule_.graph);
    return std::move(plan_);
  }

 private:
  // Returns the register of the result. Equal computations share one.
  Register Emit(Op op, int64_t a, int64_t b) {
    const auto [number, is_new] = emitted_.Insert({op, a, b});
    if (is_new) plan_.arithmetic.push_back({op, a, b});
    return schedule_.graph.slot_count + number;
  }

  Register Constant(int64_t value) { return Emit(Op::kConstant, value, 0); }

  Register RoundUp(Register value, int64_t unit) {
    const Register units =
        Emit(Op::kQuotient, Emit(Op::kAdd, value, Constant(unit - 1)), Constant(unit));
    return Emit(Op::kMultiply, units, Constant(unit));
  }

  Register EvaluateAtom(ir::Variable variable) {
    using Kind = optimizer::Atom::Kind;
    const optimizer::Atom& atom = schedule_.algebra.atom(variable);
    if (atom.kind == Kind::kSlot) return variable;
    const Register number = Evaluate(atom.numerator);
    if (atom.kind == Kind::kAlias) return number;
    if (atom.kind == Kind::kPow2) return Emit(Op::kPow2, number, number);
    if (atom.kind == Kind::kQuotient) return Emit(Op::kQuotient, number, Evaluate(atom.bound));
    const Register least = Emit(Op::kMin, number, Evaluate(atom.bound));
    return Emit(Op::kLog2, least, least);
  }

  Register Evaluate(const Polynomial& polynomial) {
    return evaluated_.Get(polynomial, [&] { return EvaluateTerms(polynomial); });
  }

  Register EvaluateTerms(const Polynomial& polynomial) {
    std::optional<Register> sum;
    for (const auto& [coefficient, factors] : polynomial.terms()) {
      std::optional<Register> product;
      const auto multiply = [&](Register by) {
        product = product ? Emit(Op::kMultiply, *product, by) : by;
      };
      for (const ir::Variable factor : factors) multiply(EvaluateAtom(factor));
      if (coefficient != 1 || !product) multiply(Constant(coefficient));
      sum = sum ? Emit(Op::kAdd, *sum, product.value()) : product;
    }
    return sum ? *sum : Constant(0);
  }

  Register ValueOf(const optimizer::Guard& guard) {
    std::optional<Register> greatest;
    for (const std::vector<Polynomial>& values : guard.values) {
      Register least = Evaluate(values[0]);
      for (size_t i = 1; i < values.size(); ++i) least = Emit(Op::kMin, least, Evaluate(values[i]));
      greatest = greatest ? Emit(Op::kMax, *greatest, least) : least;
    }
    return greatest.value();
  }

  Register BytesWritten() {
    HashMap<Polynomial, int64_t> counts;  // So that n equal layers cost one multiplication.
    std::vector<const Polynomial*> distinct;
    for (const optimizer::Step& step : schedule_.steps) {
      for (const KernelCall& call : CallsOf(step)) {
        if (counts[call.bytes_written]++ == 0) distinct.push_back(&call.bytes_written);
      }
    }
    Register total = Constant(0);
    for (const Polynomial* const bytes : distinct)
      total = Emit(Op::kAdd, total, Evaluate(*bytes * counts[*bytes]));
    return total;
  }

  Register BytesOf(optimizer::ArrayId array) { return Evaluate(schedule_.arrays[array].bytes()); }

  // The arena holds the faults, then the regions, then scratch.
  void LayOutArena() {
    for (ir::NodeId id = 0; id < schedule_.graph.size(); ++id) {
      if (TakesIndices(schedule_.graph[id].op)) plan_.checked_nodes.push_back(id);
    }
    const auto fault_bytes =
        static_cast<int64_t>(plan_.checked_nodes.size() * sizeof(devices::Fault));
    Register end = Constant((fault_bytes + kAlignment - 1) / kAlignment * kAlignment);
    for (const std::vector<Polynomial>& sizes : schedule_.memory.regions) {
      region_offsets_.push_back(end);
      Register bytes = Evaluate(sizes[0]);
      for (size_t i = 1; i < sizes.size(); ++i) bytes = Emit(Op::kMax, bytes, Evaluate(sizes[i]));
      end = Emit(Op::kAdd, end, RoundUp(bytes, kAlignment));
    }
    plan_.scratch_offset = end;
  }

  BufferAddress AddressOf(optimizer::ArrayId array) const {
    const auto [kind, number] = schedule_.memory.allocations[array];
    if (kind == Allocation::Kind::kBand) return {Space::kArena, band_offsets_.at(array)};
    if (kind == Allocation::Kind::kRegion) return {Space::kArena, region_offsets_[number]};
    return {kind == Allocation::Kind::kInput ? Space::kInput : Space::kOutput, number};
  }

  // The pointers' registers come after those of the arithmetic, whose length is not known yet. So
  // this numbers them from -1 down, and NumberPointers corrects that at the end.
  Register PointerTo(BufferAddress address) {
    const auto [place, added] =
        pointers_.try_emplace({address.space, address.index}, ~std::ssize(plan_.pointers));
    if (added) plan_.pointers.push_back(address);
    return place->second;
  }

  void NumberPointers() {
    const auto first = static_cast<Register>(schedule_.graph.slot_count + plan_.arithmetic.size());
    const auto correct = [&](Register& number) { number = number < 0 ? first + ~number : number; };
    ForEachLaunch(plan_.steps, [&](Launch& launch) {
      for (Launch::Dispatch& dispatch : launch.dispatches)
        std::ranges::for_each(dispatch.arguments, correct);
    });
    for (devices::PlanStep& step : plan_.steps) {
      if (auto* const chain = std::get_if<devices::Chain>(&step))
        std::ranges::for_each(chain->intermediates, correct,
                              &devices::Chain::Intermediate::pointer);
    }
  }

  Register RegisterOf(const KernelArgument& argument) {
    if (argument.kind == KernelArgument::Kind::kNumber) return Evaluate(argument.number);
    if (argument.kind == KernelArgument::Kind::kArray) return PointerTo(AddressOf(argument.id));
    const int64_t fault =
        std::ranges::lower_bound(plan_.checked_nodes, argument.id) - plan_.checked_nodes.begin();
    return PointerTo({Space::kArena, Constant(fault * int64_t{sizeof(devices::Fault)})});
  }

  // All that is known of a routine's work is the size of the arrays that it can touch.
  std::vector<devices::RoutineCall::Array> ArraysOf(
      const std::vector<optimizer::RoutineStep::View>& views) {
    std::vector<devices::RoutineCall::Array> arguments;
    for (const auto& [array, offset, axes] : views) {
      arguments.push_back({schedule_.arrays[array].dtype, AddressOf(array), Evaluate(offset), {}});
      for (const auto& [size, stride] : axes)
        arguments.back().axes.push_back({Evaluate(size), Evaluate(stride)});
      plan_.work = Emit(Op::kAdd, plan_.work, BytesOf(array));
    }
    return arguments;
  }

  const optimizer::Kernel& StructureOf(const KernelCall& call) const {
    return *structures_[call.kernel].first;
  }

  struct Scratch {
    Register each, all;  // Bytes for one thread, and for all the threads that can work on a launch.
  };

  Scratch ScratchOf(absl::Span<const KernelCall> calls) {
    Register each = Constant(0);
    if (StructureOf(calls[0]).grid) {
      for (const KernelCall& call : calls) {
        if (call.rounds) each = Emit(Op::kMax, each, Evaluate(call.rounds->scratch_bytes));
      }
      return {each, each};
    }
    const cpu::CallingNeeds needs = cpu::NeedsOf(StructureOf(calls[0]));
    if (needs.scratch_bytes == 0 && needs.scratch_rows == 0) return {each, each};
    Register blocks = Constant(0);
    for (const KernelCall& call : calls) {
      const Register lines =
          Emit(Op::kMultiply, RoundUp(Evaluate(call.columns), cpu::kColumnPadding),
               Constant(8 * needs.scratch_rows));
      each = Emit(Op::kMax, each, Emit(Op::kAdd, lines, Constant(needs.scratch_bytes)));
      blocks = Emit(Op::kAdd, blocks, Evaluate(call.blocks));
    }
    // One long row needs one thread's scratch, however many threads there are.
    const Register users = needs.column_granule == 0 ? Emit(Op::kMin, blocks, workers_) : workers_;
    return {each, Emit(Op::kMultiply, each, users)};
  }

  Register PanelBytes(const KernelCall& call) {
    if (!call.matrices) return Constant(0);
    const cpu::CallingNeeds needs = cpu::NeedsOf(StructureOf(call));
    const Register elements =
        Emit(Op::kMultiply, RoundUp(Evaluate(call.matrices->depth), needs.depth_granule),
             RoundUp(Evaluate(call.columns), needs.column_granule));
    return Emit(Op::kMultiply, elements, Constant(needs.element_bytes));
  }

  Launch::Dispatch DispatchOf(const KernelCall& source) {
    Launch::Dispatch dispatch{{},
                              Evaluate(source.blocks),
                              Evaluate(source.columns),
                              Evaluate(source.work),
                              PanelBytes(source)};
    for (const KernelArgument& argument : source.arguments)
      dispatch.arguments.push_back(RegisterOf(argument));
    if (source.matrices && source.matrices->weights) {
      const auto& [array, offset, down, across, period, leap] = *source.matrices->weights;
      dispatch.packing_key = {
          schedule_.memory.allocations[array].number,
          {Evaluate(offset), Evaluate(down), Evaluate(across), Evaluate(source.matrices->depth),
           dispatch.columns, Evaluate(period), Evaluate(leap),
           Constant(StructureOf(source).contraction.value().tile_columns)}};
    }
    if (source.rounds)
      dispatch.rounds = {Evaluate(source.rounds->count), Evaluate(source.rounds->last_blocks)};
    plan_.work = Emit(Op::kAdd, plan_.work, dispatch.work);
    return dispatch;
  }

  Launch LaunchOf(absl::Span<const KernelCall> calls) {
    const auto& [structure, executable] = structures_[calls[0].kernel];
    const bool fills_band = std::ranges::any_of(calls[0].uses, [&](const optimizer::Use& use) {
      return use.writes && band_offsets_.contains(use.array);
    });
    const Scratch scratch = ScratchOf(calls);
    scratch_bytes_ = Emit(Op::kMax, scratch_bytes_, scratch.all);
    Launch launch{
        .executable = executable,
        .tuner = hot_ ? CreateLaunchTuner(structure, fills_band, kernels_, *hot_) : nullptr,
        .dispatches = {},
        .column_granule = structure->grid ? 0 : cpu::NeedsOf(*structure).column_granule,
        .rows_per_block = structure->contraction ? structure->contraction->tile_rows : 0,
        .scratch_bytes = scratch.each,
        .dispatches_at_once = structure->grid ? structure->grid->calls : 1};
    for (const KernelCall& call : calls) launch.dispatches.push_back(DispatchOf(call));
    return launch;
  }

  // Sets the height and halo of a chain's bands. Returns the most rows that one thread may hold.
  Register ChooseBands(const optimizer::ChainStep& step, Register row_bytes,
                       devices::Chain& chain) {
    chain.halo = Constant(0);
    if (HasMatmul(step)) {
      chain.height = Constant(devices::Chain::kHeights[0]);
      return Constant(std::ranges::max(devices::Chain::kHeights));
    }
    chain.height =
        Emit(Op::kMax, Constant(1), Emit(Op::kQuotient, Constant(kBandBytes), row_bytes));
    for (const auto& [of_columns, per_row, granule] : chain.shares) {
      if (granule == 1) continue;
      if (of_columns) {
        chain.halo = Emit(Op::kAdd, Emit(Op::kQuotient, Constant(granule), per_row), Constant(1));
      } else {
        chain.height = RoundUp(chain.height, granule);
      }
    }
    return Emit(Op::kAdd, chain.height, chain.halo);
  }

  // A chain's scratch holds its kernels' own scratch, then their panels, then its intermediates.
  devices::Chain LayOutChain(const optimizer::ChainStep& step) {
    const Register rows = Evaluate(step.rows);
    devices::Chain chain{};
    chain.matrix_rows = rows;
    for (const auto& [of_columns, per_row, granule] : step.shares)
      chain.shares.push_back({of_columns, Evaluate(per_row), granule});
    Register end = Constant(0);
    for (const KernelCall& call : step.calls) {
      if (call.matrices) chain.matrix_rows = Evaluate(call.matrices->rows);
      end = Emit(Op::kMax, end, ScratchOf({&call, 1}).all);
    }
    chain.matrices = Emit(Op::kQuotient, rows, chain.matrix_rows);

    Register row_bytes = Constant(0);
    for (const optimizer::ArrayId array : step.intermediates) {
      chain.intermediates.push_back({0, Emit(Op::kQuotient, BytesOf(array), rows)});
      row_bytes = Emit(Op::kAdd, row_bytes, chain.intermediates.back().row_bytes);
    }
    const Register in_bands = Emit(Op::kMultiply, workers_, ChooseBands(step, row_bytes, chain));
    const Register small = Emit(Op::kQuotient, Constant(kSmallChainBytes), row_bytes);
    chain.held_rows = Emit(Op::kMin, rows, Emit(Op::kMax, in_bands, small));

    const auto take = [&](Register count, Register bytes, Register more) {
      const Register all = Emit(Op::kAdd, Emit(Op::kMultiply, count, bytes), more);
      return std::exchange(end, Emit(Op::kAdd, end, RoundUp(all, kAlignment)));
    };
    const Register packed_at_once = Emit(Op::kMin, chain.matrices, workers_);
    for (const KernelCall& call : step.calls)
      chain.panels.push_back(take(packed_at_once, PanelBytes(call), Constant(0)));
    for (size_t i = 0; i < step.intermediates.size(); ++i) {
      const Register start =
          take(chain.held_rows, chain.intermediates[i].row_bytes,
               Emit(Op::kMultiply, workers_, Constant(devices::Chain::kBandPadding)));
      band_offsets_[step.intermediates[i]] = Emit(Op::kAdd, plan_.scratch_offset, start);
      chain.intermediates[i].pointer = PointerTo(AddressOf(step.intermediates[i]));
    }
    scratch_bytes_ = Emit(Op::kMax, scratch_bytes_, end);
    return chain;
  }

  Launch Lower(const optimizer::LaunchStep& step) { return LaunchOf(step.calls); }

  devices::Copy Lower(const optimizer::CopyStep& step) {
    return {.to = AddressOf(step.to), .from = AddressOf(step.from), .bytes = BytesOf(step.from)};
  }

  devices::Chain Lower(const optimizer::ChainStep& step) {
    devices::Chain chain = LayOutChain(step);
    std::vector<std::shared_ptr<const optimizer::Kernel>> structures;
    for (const KernelCall& call : step.calls) {
      chain.stages.push_back(LaunchOf({&call, 1}));
      structures.push_back(structures_[call.kernel].first);
    }
    if (hot_ && hot_->tunes && HasMatmul(step))
      chain.tuner = CreateChainTuner(std::move(structures), kernels_, *hot_);
    return chain;
  }

  devices::RoutineCall Lower(const optimizer::RoutineStep& step) {
    return {step.kind, step.holder, step.node, ArraysOf(step.operands), ArraysOf(step.results)};
  }

  optimizer::Schedule schedule_;
  const std::shared_ptr<KernelCache>& kernels_;
  Register workers_ = 0;
  std::optional<HotPolicy> hot_;
  std::vector<
      std::pair<std::shared_ptr<const optimizer::Kernel>, std::shared_ptr<devices::Executable>>>
      structures_;
  Plan plan_;
  Register scratch_bytes_ = 0;  // The most that any step needs.
  std::vector<Register> region_offsets_;
  HashMap<optimizer::ArrayId, Register> band_offsets_;
  Interner<std::tuple<Op, int64_t, int64_t>> emitted_;
  Memo<Polynomial, Register> evaluated_;
  HashMap<std::pair<Space, int32_t>, Register> pointers_;
};

}  // namespace

Plan Assemble(optimizer::Schedule schedule, const std::shared_ptr<KernelCache>& kernels,
              int workers, std::optional<HotPolicy> hot) {
  return Assembler(std::move(schedule), kernels, workers, hot).Run();
}

}  // namespace stitchjit::jit
