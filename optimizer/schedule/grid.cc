#include "optimizer/schedule/grid.h"

#include <algorithm>
#include <utility>

#include "ir/error.h"
#include "ir/hash_tables.h"

namespace stitchjit::optimizer {
namespace {

using Form = Grid::Form;

constexpr int64_t kMinTiledElements = int64_t{1} << 15;
constexpr size_t kMaxTiledLoads = 4;  // Each tiled load takes shared memory.

// Wider vectors mean fewer threads and more code. A wide thread does the work of up to four
// ordinary threads, so the row must be long enough to have a team of four.
constexpr int64_t kMinWideElements = int64_t{1} << 15;
constexpr int64_t kMinWideColumns = kElementsPerThread * kAccessBytes / kThreadLanes;
constexpr int64_t kMaxWideCost = 1600;  // Of all lanes, in the units of the op table.

// A scatter gives each line to one thread, which applies its updates in order. That is slow if the
// lines are too few to fill the device and each has many updates. Those are sorted by target.
constexpr int64_t kManyLines = int64_t{1} << 14;
constexpr int64_t kShortRun = 64;

// Each thread of a batched launch finds its call by linear search.
constexpr int kMaxBatchedCalls = 16;

class Arranger : KernelDraft {
 public:
  explicit Arranger(const KernelDraft& draft) : KernelDraft(draft) {}

  Grid Run() && {
    if (kernel.contraction) {
      Matmul(*kernel.contraction);
    } else if (kernel.Has(Effect::Kind::kScan)) {
      Scan(pattern.run.value());
    } else if (kernel.Has(Effect::Kind::kSort)) {
      Sort(Form::kSort, call.rows, call.columns);
      grid_.count = Number(call.rows);
    } else if (WritesAreWorthSorting()) {
      SortedWrites();
    } else if (IsPointwise() && !pattern.partials.empty()) {
      Combines();
    } else if (IsPointwise() && IsWorthTiling()) {
      Tiles();
    } else {
      Rows();
    }
    grid_.arguments = static_cast<int32_t>(call.arguments.size());
    return grid_;
  }

 private:
  ValueId Number(const Polynomial& number) {
    const std::optional<int64_t> constant = number.AsConstant();
    return constant ? Literal(*constant) : PassArgument(number);
  }

  Polynomial Ceil(const Polynomial& n, const Polynomial& divisor) {
    return n == 1 ? n : algebra.CeilQuotient(n, divisor);
  }

  // Chooses the smallest team in which a thread gets at most `each` of `work`, but no more than
  // `most` threads. Returns its size.
  Polynomial Team(const Polynomial& work, int64_t each, const Polynomial& most = kThreadsPerBlock) {
    const Polynomial bits = algebra.Log2(Ceil(work, each), most);
    grid_.team_bits = Number(bits);
    return algebra.Pow2(bits);
  }

  bool IsPointwise() const {
    return kernel.last_pass() == 0 && !pattern.run && !kernel.Has(Effect::Kind::kRowPartial);
  }

  // The bytes of the widest elements that the kernel reads or writes densely, or 0. An array that
  // all rows share stays in the caches, and does not count.
  int WidestAccess() const {
    const Variance everywhere = kernel.HasRows() ? kByRow | kByColumn : kByColumn;
    int widest = 0;
    for (const Value& value : kernel.values) {
      if (value.kind == Value::Kind::kLoad && (value.varies & everywhere) == everywhere &&
          kernel.LiteralOf(value.operands[2]) == 1)
        widest = std::max(widest, ByteWidth(value.dtype));
    }
    for (const Effect& effect : kernel.effects) {
      if (kernel.StoresDensely(effect))
        widest = std::max(widest, ByteWidth(kernel[effect.value].dtype));
    }
    return widest;
  }

  int ChooseLanes() {
    const int widest = WidestAccess();
    int lanes = widest == 0 ? kThreadLanes : kAccessBytes / widest;
    while (lanes > kThreadLanes && lanes * kernel.Cost() > kMaxWideCost) lanes /= 2;
    if (lanes <= kThreadLanes ||
        !size_class.AllAtMost(
            {{kMinWideElements, call.rows * call.columns}, {kMinWideColumns, call.columns}}))
      return kThreadLanes;
    return grid_.lanes = lanes;
  }

  void Rows() {
    const int64_t merged = ChooseLanes() / kThreadLanes;
    // When rows must be taken in order there are few teams, so a thread takes only one vector.
    const bool whole_rows = kernel.last_pass() > 0;
    const int64_t each = merged * (pattern.run && !whole_rows ? kThreadLanes : kElementsPerThread);
    const int64_t most =
        kernel.Has(Effect::Kind::kRowPartial) ? kColumnsPerBlock / each : kThreadsPerBlock / merged;
    const Polynomial team = Team(call.columns, each, most);
    const Polynomial parts = whole_rows ? 1 : Ceil(call.columns, team * each);
    grid_.parts = Number(parts);
    grid_.count = Number(call.blocks * parts);
    call.blocks = Ceil(call.blocks * parts * team, kThreadsPerBlock);
  }

  void Combines() {
    Polynomial partials;
    for (const Polynomial& count : pattern.partials) partials += count;
    grid_.form = Form::kCombines;
    grid_.count = Number(call.rows * call.columns);
    call.blocks =
        Ceil(call.rows * call.columns * Team(partials, kElementsPerThread), kThreadsPerBlock);
  }

  bool IsWorthTiling() {
    return !pattern.transposed.empty() &&
           size_class.AllAtMost({{kMinTiledElements, call.rows * call.columns},
                                 {kTileSide / 2, PeriodOf(pattern.divisors).value_or(call.rows)},
                                 {kTileSide / 2, call.columns}});
  }

  void Tiles() {
    int64_t room = kMaxSharedBytes;
    for (const ValueId load : pattern.transposed) {
      const int64_t bytes = kTileSide * kTilePitch * ByteWidth(kernel[load].dtype);
      if (kernel.staged.size() == kMaxTiledLoads || bytes > room ||
          std::ranges::count(kernel.staged, load) > 0)
        continue;
      kernel.staged.push_back(load);
      room -= bytes;
    }
    const Polynomial parts = Ceil(call.columns, kTileSide);
    grid_ = {.form = Form::kTiles, .count = Number(call.rows), .parts = Number(parts)};
    call.blocks = Ceil(call.rows, kTileSide) * parts;
  }

  // A line with several parts takes two rounds. The first stores each part's total in scratch.
  // Strips grow with the line, so that there are never more totals than one team can scan. When
  // adjacent elements belong to different lines, teams stay small, so that reads coalesce.
  void Scan(const Polynomial& length) {
    const Polynomial most = algebra.Pow2(
        algebra.Log2(8 + algebra.Quotient(kThreadsPerBlock, call.columns), kThreadsPerBlock));
    const Polynomial team = Team(length, kElementsPerThread, most);
    const Polynomial strip_bits = algebra.Log2(
        kElementsPerThread * Ceil(length, team * team * kElementsPerThread * kElementsPerThread));
    const Polynomial parts = Ceil(length, team * algebra.Pow2(strip_bits));
    const Polynomial lines = call.blocks * call.columns;
    grid_ = {Form::kScan, Number(lines), grid_.team_bits, Number(parts), Number(strip_bits)};
    call.blocks = Ceil(lines * team, kThreadsPerBlock) * parts;
    const Polynomial more = algebra.Log2(parts, 2);
    call.rounds = {1 + more, call.blocks, more * lines * parts * 8};
  }

  // A merge sort. The first round sorts each part, and each later round merges pairs. Scratch holds
  // two copies of each element's key and position.
  Rounds& Sort(Form form, const Polynomial& rows, const Polynomial& length) {
    const Polynomial team = Team(length, 1);
    const Polynomial parts = Ceil(length, team);
    grid_.form = form;
    grid_.parts = Number(parts);
    call.blocks = Ceil(rows * parts * team, kThreadsPerBlock);
    const Polynomial uses_scratch = form == Form::kSort ? algebra.Log2(parts, 2) : 1;
    return call.rounds.emplace(
        Rounds{1 + algebra.Log2(parts), call.blocks, uses_scratch * rows * length * 32});
  }

  bool WritesAreWorthSorting() {
    return pattern.run && !kernel.Has(Effect::Kind::kColumnPartial) &&
           size_class.AllAtMost(
               {{kShortRun + 1, *pattern.run}, {call.blocks * call.columns, kManyLines}});
  }

  // Where all columns share an index, whole rows are sorted. One more round applies the updates.
  void SortedWrites() {
    const bool by_element = (kernel[kernel.effects[0].address.base].varies & kByColumn) != 0;
    const Polynomial targets = by_element ? call.rows * call.columns : call.rows;
    Rounds& rounds = Sort(Form::kSortedWrites, 1, targets);
    grid_.count = Number(targets);
    rounds.count += 1;
    rounds.last_blocks = Ceil(call.rows * call.columns, kThreadsPerBlock);
  }

  void Matmul(const Contraction& contraction) {
    const Polynomial parts = Ceil(call.columns, contraction.tile_columns);
    grid_ = {.form = Form::kMatmul, .parts = Number(parts)};
    call.blocks *= parts;
    call.matrices.reset();  // Nothing is packed ahead.
  }

  Grid grid_;
};

int CallsThatFit(const KernelCall& call, const DeviceFacts& device) {
  const auto is_pointer = [](const KernelArgument& a) {
    return a.kind != KernelArgument::Kind::kNumber;
  };
  const auto words = static_cast<int>(call.arguments.size()) + 1;
  const auto pointers = static_cast<int>(std::ranges::count_if(call.arguments, is_pointer));
  return std::min({kMaxBatchedCalls, (device.max_parameters - kLaunchHeaderWords) / words,
                   device.max_pointers / pointers});
}

}  // namespace

// Taller tiles read shared memory less for each product, but only a large result has enough such
// tiles to fill the device.
void ChooseBlockTile(ir::DType dtype, const Polynomial& rows, const Polynomial& elements,
                     SizeClass& size_class, Contraction& contraction) {
  const bool tall =
      ByteWidth(dtype) <= 4 && size_class.AllAtMost({{128, rows}, {1 << 20, elements}});
  contraction.tile_rows = contraction.panel_rows = tall ? 128 : 64;
  contraction.tile_columns = contraction.panel_columns = 64;
}

void ArrangeThreads(const KernelDraft& draft) { draft.kernel.grid = Arranger(draft).Run(); }

void BatchCalls(Schedule& schedule, const DeviceFacts& device) {
  const std::vector<Kernel> singles = std::exchange(schedule.kernels, {});
  HashMap<std::pair<int32_t, int>, int32_t> numbers;
  for (Step& step : schedule.steps) {
    auto* const launch = std::get_if<LaunchStep>(&step);
    if (launch == nullptr) continue;
    const KernelCall& first = launch->calls[0];
    const int fit = CallsThatFit(first, device);
    if (fit == 0) {
      Fail(ErrorCode::kValue, "an op with so many axes needs ", first.arguments.size(),
           " arguments, which is more than the device can pass to a kernel");
    }
    const int calls = launch->calls.size() == 1 || first.rounds ? 1 : fit;
    const auto [place, added] =
        numbers.try_emplace({first.kernel, calls}, std::ssize(schedule.kernels));
    if (added) schedule.kernels.emplace_back(singles[first.kernel]).grid.value().calls = calls;
    for (KernelCall& call : launch->calls) call.kernel = place->second;
  }
}

}  // namespace stitchjit::optimizer
