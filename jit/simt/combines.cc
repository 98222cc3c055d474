// Finishes a reduction from its partial results. A team takes one element, and each of its threads
// is one accumulator; see CountAccumulators. The team's first thread reduces the accumulators and
// performs the effects. Adjacent threads are in different teams, so that their loads coalesce.

#include "jit/emit/elements.h"
#include "jit/simt/forms.h"

namespace stitchjit::jit::simt {

void LowerCombines(Threads& threads) {
  const optimizer::Kernel& kernel = threads.kernel();
  const Val count = threads[threads.grid().count];
  const Val teams_bits = kBlockBits - threads[threads.grid().team_bits];
  const Val member = threads.thread() >> teams_bits;
  const Val element =
      (threads.block() << teams_bits) + (threads.thread() & ((1 << teams_bits) - 1));
  const auto [row, column] = Divide(Min(element, count - 1), threads[kernel.columns]);
  Emitter at = threads.Arguments().AtRow(row).AtColumns(column, 1, std::nullopt);

  for (ValueId id = 0; id < std::ssize(kernel.values); ++id) {
    const optimizer::Value& value = kernel[id];
    if (value.kind != optimizer::Value::Kind::kCombine) continue;
    at.Compute(value.operands);
    const Val partials = at.known(value.operands[4]);
    const Val step = CountAccumulators(partials);
    const Val own =
        Select(member < step, Divide(Max(partials - member + step - 1, 0), step).quotient, 0);
    const Threads::SharedValues shared = threads.Share(at.ReducePartials(value, member, step, own));

    const Accumulator total(threads.builder(), value.op, AccumulatorType(value.op, value.dtype));
    threads.builder().For(0, Select(member == 0, step, 0), 1, [&](Val other) {
      total.Add(shared[threads.thread() + (other << teams_bits)]);
    });
    at.Bind(id, Cast(total.get(), value.dtype));
  }
  threads.builder().If((member == 0) & (element < count), [&] { Perform(kernel.effects, at); });
}

}  // namespace stitchjit::jit::simt
