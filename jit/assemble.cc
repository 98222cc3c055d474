#include "jit/assemble.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "devices/targets.h"
#include "ir/hash_tables.h"
#include "jit/cpu/lower.h"
#include "jit/cpu/matmul.h"
#include "jit/tuning/chain_site.h"

namespace stitchjit::jit {
namespace {

using devices::Launch;
using devices::Plan;
using devices::Register;
using ir::Polynomial;
using optimizer::Argument;
using optimizer::Home;
using optimizer::Step;
using Op = Plan::Arithmetic::Op;
using Into = Plan::Pointer::Into;

constexpr int64_t kAlignment = 64;
// A chain whose arrays have no more than this holds them whole.
constexpr int64_t kSmallChainBytes = int64_t{1} << 20;

class Assembler {
 public:
  Assembler(optimizer::Schedule schedule, const std::shared_ptr<KernelCache>& kernels, int workers,
            std::optional<HotPolicy> hot)
      : schedule_(std::move(schedule)), kernels_(kernels), hot_(hot) {
    static_assert(devices::kWorkersStep == 0);
    workers_ = Emit(Op::kConstant, workers, 1);  // The 1 keeps it apart from an equal constant.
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
    for (const Step& step : schedule_.steps) {
      if (step.is_chain()) {
        AddChain(step);
      } else if (step.is_library()) {
        for (const optimizer::Call& call : step.calls)
          plan_.launches.push_back(Multiply(call.product.value()));
      } else if (step.is_custom()) {
        for (const optimizer::Call& call : step.calls) plan_.launches.push_back(Custom(call));
      } else {
        plan_.launches.push_back(step.is_copy() ? Copy(step.calls[0]) : Launches(step.calls));
      }
    }
    plan_.arena_bytes = Emit(Op::kAdd, plan_.scratch_offset, scratch_bytes_);
    NumberPointers();
    plan_.graph = std::move(schedule_.graph);
    return std::move(plan_);
  }

 private:
  Register Emit(Op op, int64_t a, int64_t b) {
    const auto [place, added] =
        emitted_.try_emplace({op, a, b}, schedule_.graph.slot_count + std::ssize(plan_.arithmetic));
    if (added) plan_.arithmetic.push_back({op, a, b});
    return place->second;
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
    if (atom.kind == Kind::kPow2) return Emit(Op::kPow2, number, number);
    if (atom.kind == Kind::kQuotient) return Emit(Op::kQuotient, number, Evaluate(atom.bound));
    const Register least = Emit(Op::kMin, number, Evaluate(atom.bound));
    return Emit(Op::kLog2, least, least);
  }

  Register Evaluate(const Polynomial& polynomial) {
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
    HashMap<Polynomial, int64_t> counts;  // So that equal layers cost replay one product.
    std::vector<const Polynomial*> distinct;
    for (const Step& step : schedule_.steps) {
      for (const optimizer::Call& call : step.calls) {
        if (counts[call.bytes_written]++ == 0) distinct.push_back(&call.bytes_written);
      }
    }
    Register total = Constant(0);
    for (const Polynomial* const bytes : distinct)
      total = Emit(Op::kAdd, total, Evaluate(*bytes * counts[*bytes]));
    return total;
  }

  Register BytesOf(optimizer::ArrayId array) { return Evaluate(schedule_.arrays[array].bytes()); }

  // Faults, then cells, then scratch.
  void LayOutArena() {
    for (ir::NodeId id = 0; id < schedule_.graph.size(); ++id) {
      if (TakesIndices(schedule_.graph[id].op)) plan_.fault_sites.push_back(id);
    }
    const auto fault_bytes =
        static_cast<int64_t>(plan_.fault_sites.size() * sizeof(devices::Fault));
    Register end = Constant((fault_bytes + kAlignment - 1) / kAlignment * kAlignment);
    for (const std::vector<Polynomial>& tenants : schedule_.memory.cells) {
      cell_offsets_.push_back(end);
      Register bytes = Evaluate(tenants[0]);
      for (size_t i = 1; i < tenants.size(); ++i)
        bytes = Emit(Op::kMax, bytes, Evaluate(tenants[i]));
      end = Emit(Op::kAdd, end, RoundUp(bytes, kAlignment));
    }
    plan_.scratch_offset = end;
  }

  // Pointers follow all arithmetic, so until that is complete they are numbered from -1 down.
  Register Pointer(Into into, int32_t where) {
    const auto [place, added] = pointers_.try_emplace({into, where}, ~std::ssize(plan_.pointers));
    if (added) plan_.pointers.push_back({into, where});
    return place->second;
  }

  void NumberPointers() {
    const auto first = static_cast<Register>(schedule_.graph.slot_count + plan_.arithmetic.size());
    for (Launch& launch : plan_.launches) {
      for (Launch::Call& call : launch.calls) {
        for (Register& argument : call.arguments)
          argument = argument < 0 ? first + ~argument : argument;
      }
      if (!launch.chain) continue;
      for (devices::Chain::Array& array : launch.chain->arrays)
        array.pointer = first + ~array.pointer;
    }
  }

  Register PointerTo(optimizer::ArrayId array) {
    const auto [kind, number] = schedule_.memory.homes[array];
    if (kind == Home::Kind::kBand) return Pointer(Into::kArena, band_offsets_.at(array));
    if (kind == Home::Kind::kCell) return Pointer(Into::kArena, cell_offsets_[number]);
    return Pointer(kind == Home::Kind::kInput ? Into::kInput : Into::kOutput, number);
  }

  Register Pass(const Argument& argument) {
    if (argument.kind == Argument::Kind::kNumber) return Evaluate(argument.number);
    if (argument.kind == Argument::Kind::kArray) return PointerTo(argument.id);
    const int64_t site =
        std::ranges::lower_bound(plan_.fault_sites, argument.id) - plan_.fault_sites.begin();
    return Pointer(Into::kArena, Constant(site * int64_t{sizeof(devices::Fault)}));
  }

  Launch Copy(const optimizer::Call& call) {
    Launch launch;
    launch.calls.emplace_back().arguments = {
        PointerTo(call.uses[1].array), PointerTo(call.uses[0].array), BytesOf(call.uses[0].array)};
    return launch;
  }

  Launch Multiply(const optimizer::LibraryProduct& product) {
    Launch launch;
    std::vector<Register>& arguments = launch.calls.emplace_back().arguments;
    arguments = {PointerTo(product.result), Evaluate(product.batch), Evaluate(product.rows),
                 Evaluate(product.depth), Evaluate(product.columns)};
    for (const optimizer::StridedMatrix& side : product.sides) {
      arguments.insert(arguments.end(),
                       {PointerTo(side.array), Evaluate(side.offset), Evaluate(side.line_stride),
                        Evaluate(side.batch_stride), Constant(side.transposed ? 1 : 0)});
    }
    launch.product = schedule_.arrays[product.result].dtype;
    return launch;
  }

  // All that is known of its work is how much it can touch.
  Launch Custom(const optimizer::Call& call) {
    Launch launch;
    launch.custom = call.nodes[0];
    std::vector<Register>& arguments = launch.calls.emplace_back().arguments;
    for (const optimizer::Use& use : call.uses) {
      arguments.push_back(PointerTo(use.array));
      plan_.work = Emit(Op::kAdd, plan_.work, BytesOf(use.array));
    }
    return launch;
  }

  const optimizer::Kernel& StructureOf(const optimizer::Call& call) const {
    return *structures_[call.kernel].first;
  }

  struct Scratch {
    Register each, all;  // Bytes for a thread, and for all that a launch can use.
  };

  Scratch ScratchOf(absl::Span<const optimizer::Call> calls) {
    Register each = Constant(0);
    if (StructureOf(calls[0]).grid) {
      for (const optimizer::Call& call : calls) {
        if (call.rounds) each = Emit(Op::kMax, each, Evaluate(call.rounds->scratch_bytes));
      }
      return {each, each};
    }
    const cpu::CallingNeeds needs = cpu::NeedsOf(StructureOf(calls[0]));
    if (needs.scratch_bytes == 0 && needs.scratch_lines == 0) return {each, each};
    Register blocks = Constant(0);
    for (const optimizer::Call& call : calls) {
      const Register lines =
          Emit(Op::kMultiply, RoundUp(Evaluate(call.columns), cpu::kColumnPadding),
               Constant(8 * needs.scratch_lines));
      each = Emit(Op::kMax, each, Emit(Op::kAdd, lines, Constant(needs.scratch_bytes)));
      blocks = Emit(Op::kAdd, blocks, Evaluate(call.blocks));
    }
    // One long row needs one thread's scratch, however many threads there are.
    const Register users = needs.column_granule == 0 ? Emit(Op::kMin, blocks, workers_) : workers_;
    return {each, Emit(Op::kMultiply, each, users)};
  }

  Register PanelBytes(const optimizer::Call& call) {
    if (!call.matrices) return Constant(0);
    const cpu::PanelPadding padding = cpu::PaddingOfPanels(StructureOf(call));
    const Register elements =
        Emit(Op::kMultiply, RoundUp(Evaluate(call.matrices->depth), padding.depth),
             RoundUp(Evaluate(call.columns), padding.columns));
    return Emit(Op::kMultiply, elements, Constant(padding.element_bytes));
  }

  Launch::Call Translate(const optimizer::Call& source) {
    Launch::Call call{{},
                      Evaluate(source.blocks),
                      Evaluate(source.columns),
                      Evaluate(source.work),
                      PanelBytes(source)};
    for (const Argument& argument : source.arguments) call.arguments.push_back(Pass(argument));
    if (source.matrices && source.matrices->weights) {
      const auto& [array, offset, down, across, period, leap] = *source.matrices->weights;
      call.weights = {
          schedule_.memory.homes[array].number,
          {Evaluate(offset), Evaluate(down), Evaluate(across), Evaluate(source.matrices->depth),
           call.columns, Evaluate(period), Evaluate(leap),
           Constant(StructureOf(source).contraction.value().tile_columns)}};
    }
    if (source.rounds)
      call.rounds = {Evaluate(source.rounds->count), Evaluate(source.rounds->last_blocks)};
    plan_.work = Emit(Op::kAdd, plan_.work, call.work);
    return call;
  }

  Launch Launches(absl::Span<const optimizer::Call> calls) {
    const auto& [structure, kernel] = structures_[calls[0].kernel];
    const bool fills_band = std::ranges::any_of(calls[0].uses, [&](const optimizer::Use& use) {
      return use.writes && band_offsets_.contains(use.array);
    });
    const Scratch scratch = ScratchOf(calls);
    scratch_bytes_ = Emit(Op::kMax, scratch_bytes_, scratch.all);
    Launch launch{.kernel = kernel,
                  .site = hot_ ? CreateSite(structure, fills_band, kernels_, *hot_) : nullptr,
                  .calls = {},
                  .column_granule = structure->grid ? 0 : cpu::NeedsOf(*structure).column_granule,
                  .rows_per_block = structure->contraction ? structure->contraction->tile_rows : 0,
                  .scratch_bytes = scratch.each,
                  .calls_at_once = structure->grid ? structure->grid->calls : 1};
    for (const optimizer::Call& call : calls) launch.calls.push_back(Translate(call));
    return launch;
  }

  // A chain's scratch is its kernels' own, then their panels, then its arrays.
  devices::Chain LayOutChain(const Step& step) {
    const Register rows = Evaluate(step.calls[0].rows);
    devices::Chain chain{};
    chain.length = static_cast<int32_t>(step.calls.size());
    Register end = Constant(0);
    for (const optimizer::Call& call : step.calls) {
      if (call.matrices) chain.matrix_rows = Evaluate(call.matrices->rows);
      end = Emit(Op::kMax, end, ScratchOf({&call, 1}).all);
    }
    chain.matrices = Emit(Op::kQuotient, rows, chain.matrix_rows);

    Register row_bytes = Constant(0);
    for (const optimizer::ArrayId array : step.banded) {
      chain.arrays.push_back({0, Emit(Op::kQuotient, BytesOf(array), rows)});
      row_bytes = Emit(Op::kAdd, row_bytes, chain.arrays.back().row_bytes);
    }
    const Register in_bands =
        Emit(Op::kMultiply, workers_, Constant(std::ranges::max(devices::Chain::kHeights)));
    const Register small = Emit(Op::kQuotient, Constant(kSmallChainBytes), row_bytes);
    chain.held_rows = Emit(Op::kMin, rows, Emit(Op::kMax, in_bands, small));

    const auto take = [&](Register count, Register bytes, Register more) {
      const Register all = Emit(Op::kAdd, Emit(Op::kMultiply, count, bytes), more);
      return std::exchange(end, Emit(Op::kAdd, end, RoundUp(all, kAlignment)));
    };
    const Register packed_at_once = Emit(Op::kMin, chain.matrices, workers_);
    for (const optimizer::Call& call : step.calls)
      chain.panels.push_back(take(packed_at_once, PanelBytes(call), Constant(0)));
    for (size_t i = 0; i < step.banded.size(); ++i) {
      const Register start =
          take(chain.held_rows, chain.arrays[i].row_bytes,
               Emit(Op::kMultiply, workers_, Constant(devices::Chain::kBandPadding)));
      band_offsets_[step.banded[i]] = Emit(Op::kAdd, plan_.scratch_offset, start);
      chain.arrays[i].pointer = PointerTo(step.banded[i]);
    }
    scratch_bytes_ = Emit(Op::kMax, scratch_bytes_, end);
    return chain;
  }

  void AddChain(const Step& step) {
    devices::Chain chain = LayOutChain(step);
    std::vector<std::shared_ptr<const optimizer::Kernel>> stages;
    for (const optimizer::Call& call : step.calls) {
      plan_.launches.push_back(Launches({&call, 1}));
      stages.push_back(structures_[call.kernel].first);
    }
    if (hot_ && hot_->tunes) chain.site = CreateChainSite(std::move(stages), kernels_, *hot_);
    plan_.launches.end()[-std::ssize(step.calls)].chain = std::move(chain);
  }

  optimizer::Schedule schedule_;
  const std::shared_ptr<KernelCache>& kernels_;
  Register workers_ = 0;
  std::optional<HotPolicy> hot_;
  std::vector<std::pair<std::shared_ptr<const optimizer::Kernel>, std::shared_ptr<devices::Kernel>>>
      structures_;
  Plan plan_;
  Register scratch_bytes_ = 0;  // The most that a launch needs.
  std::vector<Register> cell_offsets_;
  HashMap<optimizer::ArrayId, Register> band_offsets_;
  HashMap<std::tuple<Op, int64_t, int64_t>, Register> emitted_;
  HashMap<std::pair<Into, int32_t>, Register> pointers_;
};

}  // namespace

Plan Assemble(optimizer::Schedule schedule, const std::shared_ptr<KernelCache>& kernels,
              int workers, std::optional<HotPolicy> hot) {
  return Assembler(std::move(schedule), kernels, workers, hot).Run();
}

}  // namespace stitchjit::jit
