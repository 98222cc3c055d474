#include "jit/assemble.h"

#include <algorithm>
#include <optional>
#include <tuple>
#include <utility>

#include "absl/container/flat_hash_map.h"
#include "jit/cpu/lower.h"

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

class Assembler {
 public:
  Assembler(optimizer::Schedule schedule, const std::shared_ptr<KernelCache>& kernels, int workers,
            std::optional<HotPolicy> hot)
      : schedule_(std::move(schedule)), kernels_(kernels), workers_(workers), hot_(hot) {
    for (optimizer::Kernel& kernel : schedule_.kernels) {
      auto structure = std::make_shared<const optimizer::Kernel>(std::move(kernel));
      structures_.emplace_back(structure, kernels->Find(*structure));
    }
  }

  Plan Run() && {
    plan_.work = scratch_bytes_ = Constant(0);
    for (const optimizer::Guard& guard : schedule_.guards) {
      plan_.guards.push_back({Evaluate(guard.value), guard.low, guard.high});
    }
    for (size_t i = 0; i < schedule_.graph.outputs.size(); ++i) {
      plan_.outputs.push_back({BytesOf(schedule_.graph.outputs[i]), schedule_.memory.donors[i]});
    }
    LayOutArena();
    for (const Step& step : schedule_.steps) {
      plan_.launches.push_back(step.kernel == Step::kCopy ? Copy(step.calls[0]) : Launches(step));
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

  Register Evaluate(const Polynomial& polynomial) {
    std::optional<Register> sum;
    for (const auto& [coefficient, factors] : polynomial.terms()) {
      std::optional<Register> product;
      const auto multiply = [&](Register by) {
        product = product ? Emit(Op::kMultiply, *product, by) : by;
      };
      for (const ir::Variable factor : factors) {
        const optimizer::Atom& atom = schedule_.algebra.atom(factor);
        multiply(atom.kind == optimizer::Atom::Kind::kSlot
                     ? factor
                     : Emit(Op::kQuotient, Evaluate(atom.numerator), Evaluate(atom.bound)));
      }
      if (coefficient != 1 || !product) multiply(Constant(coefficient));
      sum = sum ? Emit(Op::kAdd, *sum, product.value()) : product;
    }
    return sum ? *sum : Constant(0);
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
    }
  }

  Register PointerTo(optimizer::ArrayId array) {
    const auto [kind, number] = schedule_.memory.homes[array];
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
    const Register bytes = BytesOf(call.uses[0].array);
    plan_.work = Emit(Op::kAdd, plan_.work, bytes);
    Launch launch;
    launch.calls.emplace_back().arguments = {PointerTo(call.uses[1].array),
                                             PointerTo(call.uses[0].array), bytes};
    return launch;
  }

  Launch Launches(const Step& step) {
    const auto& [shared, kernel] = structures_[step.kernel];
    const optimizer::Kernel& structure = *shared;
    const cpu::CallingNeeds needs = cpu::NeedsOf(structure);
    Launch launch{.kernel = kernel,
                  .site = hot_ ? CreateSite(shared, kernels_, *hot_) : nullptr,
                  .calls = {},
                  .column_granule = needs.column_granule,
                  .rows_per_block = structure.contraction ? structure.contraction->tile_rows : 0,
                  .scratch_bytes = Constant(0)};
    Register blocks = Constant(0);
    for (const optimizer::Call& source : step.calls) {
      Launch::Call& call = launch.calls.emplace_back(Launch::Call{
          {}, Evaluate(source.blocks), Evaluate(source.columns), Evaluate(source.work)});
      for (const Argument& argument : source.arguments) call.arguments.push_back(Pass(argument));
      plan_.work = Emit(Op::kAdd, plan_.work, call.work);
      if (needs.scratch_bytes == 0 && needs.scratch_lines == 0) continue;
      const Register lines = Emit(Op::kMultiply, RoundUp(call.columns, cpu::kColumnPadding),
                                  Constant(8 * needs.scratch_lines));
      launch.scratch_bytes = Emit(Op::kMax, launch.scratch_bytes,
                                  Emit(Op::kAdd, lines, Constant(needs.scratch_bytes)));
      blocks = Emit(Op::kAdd, blocks, call.blocks);
    }
    // One long row needs one thread's scratch, however many threads there are.
    const Register users =
        needs.column_granule == 0 ? Emit(Op::kMin, blocks, Constant(workers_)) : Constant(workers_);
    scratch_bytes_ =
        Emit(Op::kMax, scratch_bytes_, Emit(Op::kMultiply, launch.scratch_bytes, users));
    return launch;
  }

  optimizer::Schedule schedule_;
  const std::shared_ptr<KernelCache>& kernels_;
  int workers_;
  std::optional<HotPolicy> hot_;
  std::vector<std::pair<std::shared_ptr<const optimizer::Kernel>, std::shared_ptr<devices::Kernel>>>
      structures_;
  Plan plan_;
  Register scratch_bytes_ = 0;  // The most that a launch needs.
  std::vector<Register> cell_offsets_;
  absl::flat_hash_map<std::tuple<Op, int64_t, int64_t>, Register> emitted_;
  absl::flat_hash_map<std::pair<Into, int32_t>, Register> pointers_;
};

}  // namespace

Plan Assemble(optimizer::Schedule schedule, const std::shared_ptr<KernelCache>& kernels,
              int workers, std::optional<HotPolicy> hot) {
  return Assembler(std::move(schedule), kernels, workers, hot).Run();
}

}  // namespace stitchjit::jit
