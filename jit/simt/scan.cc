// A reduce-then-scan. A line is one column of one run. Each thread reduces a strip of consecutive
// elements of a line, the team scans the strips' totals, and each thread then scans its strip from
// that prefix. Adjacent threads are in different teams, on adjacent lines, so that loads coalesce.

#include "jit/emit/elements.h"
#include "jit/emit/elementwise.h"
#include "jit/simt/forms.h"

namespace stitchjit::jit::simt {
namespace {

class ScanLowering {
 public:
  explicit ScanLowering(Threads& threads)
      : threads_(threads),
        builder_(threads.builder()),
        effect_(threads.kernel().effects[0]),
        dtype_(threads.kernel()[effect_.value].dtype),
        neutral_(Neutral(builder_, effect_.op, AccumulatorType(effect_.op, dtype_))),
        bits_(threads[threads.grid().team_bits]),
        teams_(kThreadsPerBlock >> bits_),
        member_(threads.thread() >> (kBlockBits - bits_)) {}

  void Run() {
    const optimizer::Grid& grid = threads_.grid();
    const Val parts = threads_[grid.parts];
    const Val length = threads_[threads_.kernel().run];
    const Division place = Divide(threads_.block(), parts);
    const Val part = place.remainder;
    const Val line = place.quotient * teams_ + (threads_.thread() & (teams_ - 1));
    const Val exists = line < threads_[grid.count];
    const Division at_line = Divide(line, threads_[threads_.kernel().columns]);
    const Val first = ((part << bits_) + member_) << threads_[grid.strip_bits];
    const Val end = Select(exists, Min(first + (1 << threads_[grid.strip_bits]), length), 0);
    const Emitter top = threads_.Top();
    const auto along_strip = [&](Val start, bool stores) {
      const Accumulator total(effect_.op, neutral_.dtype(), start);
      builder_.For(first, end, 1, [&](Val i) {
        Emitter at =
            top.AtRow(at_line.quotient * length + i).AtColumns(at_line.remainder, 1, std::nullopt);
        at.Compute(OperandsOf({effect_}));
        total.Add(at[effect_.value]);
        if (stores) at.Store(dtype_, effect_.address, Cast(total.get(), dtype_));
      });
      return total.get();
    };

    // If a line has several parts, round 0 only stores the total of each part.
    const Val only_totals = (parts > 1) & (threads_.Round() == 0);
    const Val totals = builder_.Scratch(0);
    const Prefix own = ScanTeam(along_strip(neutral_, false));

    const Accumulator earlier(effect_.op, neutral_.dtype(), neutral_);
    const Val share = (parts >> bits_) + 1;
    builder_.For(
        member_ * share, Select(exists & ~only_totals, Min((member_ + 1) * share, part), 0), 1,
        [&](Val other) { earlier.Add(Load(neutral_.type(), totals, line * parts + other)); });
    const Val start = Apply(ScanTeam(earlier.get()).all, own.before);
    builder_.If(
        only_totals,
        [&] {
          builder_.If(exists & (member_ == 0),
                      [&] { Store(totals, line * parts + part, own.all); });
        },
        [&] { along_strip(start, true); });
  }

 private:
  struct Prefix {
    Val before, all;  // The exclusive prefix, and the whole team's total.
  };

  Val Apply(Val a, Val b) const { return LowerElementwise(effect_.op, a.dtype(), {a, b}); }

  Val Earlier(const Threads::SharedValues& shared, Val distance) const {
    const Val other = threads_.thread() - distance;
    return Select(other < 0, neutral_, shared[Max(other, 0)]);
  }

  // Hillis and Steele's scan.
  Prefix ScanTeam(Val value) {
    const Variable so_far(value);
    builder_.For(0, bits_, 1, [&](Val step) {
      so_far.set(Apply(Earlier(threads_.Share(so_far.get()), teams_ << step), so_far.get()));
    });
    const Threads::SharedValues shared = threads_.Share(so_far.get());
    return {Earlier(shared, teams_), shared[threads_.thread() | (kThreadsPerBlock - teams_)]};
  }

  Threads& threads_;
  loop::Builder& builder_;
  const optimizer::Effect& effect_;
  const ir::DType dtype_;
  const Val neutral_, bits_;
  const Val teams_;  // How many a block has, which is also the stride between a team's threads.
  const Val member_;
};

}  // namespace

void LowerScan(Threads& threads) { ScanLowering(threads).Run(); }

}  // namespace stitchjit::jit::simt
