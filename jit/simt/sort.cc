// A stable merge sort in which each thread computes the destination of one element. In round 0 it
// counts the smaller keys in its team's part of the row. In each later round it does a binary
// search of the neighbouring sorted run.
//
// A scatter that must keep its order sorts its updates by target. The updates of one target are
// then adjacent and in order, and one thread applies them.

#include "jit/emit/elements.h"
#include "jit/simt/forms.h"

namespace stitchjit::jit::simt {
namespace {

class SortLowering {
 public:
  explicit SortLowering(Threads& threads)
      : threads_(threads),
        kernel_(threads.kernel()),
        builder_(threads.builder()),
        effect_(kernel_.effects[0]),
        writes_(threads.grid().form == optimizer::Grid::Form::kSortedWrites),
        by_element_(kernel_[effect_.address.base].VariesByColumn()),
        word_(writes_ || ByteWidth(kernel_[effect_.value].dtype) == 8 ? DType::kU64 : DType::kU32),
        top_(threads.Top()),
        columns_(threads[kernel_.columns]),
        rows_(writes_ ? builder_.Index(1) : threads[threads.grid().count]),
        length_(writes_ ? threads[threads.grid().count] : columns_),
        bits_(threads[threads.grid().team_bits]),
        round_(threads.Round()),
        positions_(builder_.Scratch(0)),
        keys_(builder_.Scratch(rows_ * length_ * 16)) {}

  void Run() {
    const Val member = threads_.thread() & ((1 << bits_) - 1);
    const Division team = Divide(threads_.id() >> bits_, threads_[threads_.grid().parts]);
    const Val row = team.quotient;
    const Val start = team.remainder << bits_;
    const Val exists = (row < rows_) & (start + member < length_);

    const Variable key(builder_.As({word_}, 0));
    builder_.If(exists & (round_ == 0), [&] { key.set(KeyOf(row, start + member)); });
    const Threads::SharedValues keys = threads_.Share(key.get());
    builder_.If(exists & (round_ == 0), [&] {
      const Variable place(start);
      builder_.For(0, Min(1 << bits_, length_ - start), 1, [&](Val other) {
        const Val theirs = keys[threads_.thread() - member + other];
        place.set(place.get() +
                  Convert((theirs < key.get()) | ((theirs == key.get()) & (other < member)),
                          DType::kI64));
      });
      Deliver(row, place.get(), key.get(), start + member);
    });
    builder_.If(round_ > 0, [&] {
      const Val width = 1 << (bits_ + round_ - 1);  // The length of the sorted runs.
      builder_.If(exists & (width < length_), [&] { Merge(row, start + member, width); });
      if (writes_) builder_.If(width >= length_, [&] { Apply(width); });
    });
  }

 private:
  // A row's offset in the buffer that this round reads, and in the buffer that it writes.
  Val Source(Val row) const { return (((round_ + 1) & 1) * rows_ + row) * length_; }
  Val Destination(Val row) const { return ((round_ & 1) * rows_ + row) * length_; }

  Emitter At(Val row, Val column) const {
    return top_.AtRow(row).AtColumns(column, 1, std::nullopt);
  }

  Emitter AtUpdate(Val position, Val column) const {
    if (!by_element_) return At(position, column);
    const Division split = Divide(position, columns_);
    return At(split.quotient, split.remainder);
  }

  Val OffsetOf(Emitter at) const {
    at.Compute({effect_.address.base, effect_.address.step});
    return at.Offset(effect_.address);
  }

  Val KeyOf(Val row, Val position) const {
    if (writes_) return Bitcast(OffsetOf(AtUpdate(position, builder_.Index(0))), word_);
    const Val key = SortKey(At(row, position)[effect_.value]);
    return effect_.op == ir::Op::kMaximum ? ~key : key;
  }

  void Deliver(Val row, Val place, Val key, Val position) const {
    const auto to_scratch = [&] {
      Store(keys_, Destination(row) + place, key);
      Store(positions_, Destination(row) + place, position);
    };
    if (writes_) return to_scratch();
    builder_.If((1 << (bits_ + round_)) < length_, to_scratch, [&] {
      Store(top_.known(effect_.address.pointer), OffsetOf(At(row, place)), position);
    });
  }

  // How many of the `count` sorted keys at `first` are less than `key`, or equal to it if `ties`.
  // Requires 1 <= count <= width.
  Val Rank(Val first, Val count, Val width, Val key, Val ties) const {
    const Variable rank(builder_.Index(0));
    builder_.For(0, bits_ + round_, 1, [&](Val step) {
      const Val more = rank.get() + (width >> step);
      const Val other = Load({word_}, keys_, first + Min(more, count) - 1);
      rank.set(
          Select((more <= count) & ((other < key) | (ties & (other == key))), more, rank.get()));
    });
    return rank.get();
  }

  void Merge(Val row, Val index, Val width) const {
    const Val key = Load({word_}, keys_, Source(row) + index);
    const Val neighbour = (index & -width) ^ width;
    const Variable place(index & ~width);
    builder_.If(neighbour < length_, [&] {
      place.set(place.get() + Rank(Source(row) + neighbour, Min(width, length_ - neighbour), width,
                                   key, neighbour < index));
    });
    Deliver(row, place.get(), key, Load({}, positions_, Source(row) + index));
  }

  void Apply(Val width) const {
    const Val zero = builder_.Index(0);
    const Division thread =
        by_element_ ? Division{threads_.id(), zero} : Divide(threads_.id(), columns_);
    const Val index = thread.quotient;
    const Val sorted = Source(zero);
    const DType dtype = kernel_[effect_.value].dtype;
    const auto update = [&](Val i) {
      return AtUpdate(Load({}, positions_, sorted + i), thread.remainder);
    };
    builder_.If(index < length_, [&] {
      const Val key = Load({word_}, keys_, sorted + index);
      builder_.If((index == 0) | (Load({word_}, keys_, sorted + Max(index - 1, 0)) != key), [&] {
        const Val end = Rank(sorted, length_, width, key, builder_.As({DType::kBool}, 1));
        Emitter last = update(end - 1);
        if (effect_.kind == optimizer::Effect::Kind::kStore) return Perform({effect_}, last);
        last.Compute({effect_.address.base, effect_.address.step});
        const Accumulator total(effect_.op, dtype, last.Load(dtype, effect_.address));
        builder_.For(index, end, 1, [&](Val i) { total.Add(update(i)[effect_.value]); });
        last.Store(dtype, effect_.address, total.get());
      });
    });
  }

  Threads& threads_;
  const optimizer::Kernel& kernel_;
  loop::Builder& builder_;
  const optimizer::Effect& effect_;
  const bool writes_, by_element_;
  const DType word_;
  const Emitter top_;
  const Val columns_, rows_, length_, bits_, round_;
  const Val positions_, keys_;  // Each has two buffers, which the rounds write alternately.
};

}  // namespace

void LowerSort(Threads& threads) { SortLowering(threads).Run(); }

}  // namespace stitchjit::jit::simt
