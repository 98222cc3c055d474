#include "capture/handles/storage.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "capture/host/to_host.h"
#include "capture/nodes/location.h"
#include "capture/ops/creation.h"
#include "capture/record/record.h"
#include "capture/sync/sync.h"
#include "capture/tiers/at_once.h"
#include "capture/tiers/source.h"

namespace stitchjit::capture {
namespace {

View HeldView(const Storage::State& state) {
  return state.narrowed_to ? *state.narrowed_to : View{IndexMap::Identity(state.value)};
}

// A computed tensor that has the dtype, shape, device and tape of x.
Tensor Placeholder(const Tensor& x, const devices::BufferRef& buffer) {
  const auto part = [&] { return RecordInput(x.place(), PartType(x.dtype()), x.shape(), buffer); };
  return {x.node->is_pair() ? Pair(part(), part()).node : part().node, x.tape};
}

// Whether the location is all of a buffer that is ours to overwrite, in row-major order.
bool IsWholeBuffer(const Location& location) {
  const devices::Buffer& buffer = location.buffer();
  return !location.device().driver() && !buffer.borrowed() && !buffer.backing && !buffer.producer &&
         std::ranges::all_of(location.views,
                             [](const NodeRef& view) { return view->op == ir::Op::kReshape; });
}

// Whether the buffer's only references are the cell, one copy of its value, and `location`.
bool IsExclusive(const Location& location, const Node& value) {
  const auto is_alone = [&](const NodeRef& node) {
    return node->references() == (node.get() == &value ? 3 : 2);
  };
  return location.base->buffer.use_count() == 1 && is_alone(location.base) &&
         std::ranges::all_of(location.views, is_alone);
}

}  // namespace

Tensor Storage::State::Whole() const {
  if (!narrowed_to) return value;
  const ir::DType dtype = narrowed_to->part == View::Part::kWhole
                              ? value.dtype()
                              : Promote(value.dtype(), ir::DType::kC64);
  return narrowed_to->Write(Full(value.place(), 0, dtype, narrowed_to->map.base_shape()), {},
                            value);
}

Storage::Storage(Tensor value, std::optional<View> narrowed_to, bool held, bool is_leaf)
    : cell_(new Handle(std::move(value), held)), narrowed_to_(std::move(narrowed_to)) {
  cell_->MarkLeaf(is_leaf);
}

int64_t Storage::alias_count() const {
  const std::lock_guard lock(lock_);
  return alias_count_;
}

// Shared memory is within reach only as the base's own buffer. No sync can bring that about.
Reach Storage::LockedReach() const {
  const Tensor& base = LockedBase();
  if (base.tape || !RunsAtOnce(base.place())) return Reach::kNever;
  if (base.node->is_pair())
    return !narrowed_to_ && !memory_ && HasPartsAtHand(*base.node) ? Reach::kNowInParts
                                                                   : Reach::kNever;
  const bool is_at_hand =
      !narrowed_to_ && IsAtHand(*base.node) && base.node->op != ir::Op::kConstant;
  if (!memory_) return is_at_hand ? Reach::kNow : Reach::kLater;
  return is_at_hand && memory_->is_native() && base.node->buffer == memory_->buffer()
             ? Reach::kNow
             : Reach::kNever;
}

Storage::State Storage::Load() const {
  const std::lock_guard lock(lock_);
  return {cell_->value(), narrowed_to_, memory_, version_, tape_version_};
}

Storage::State Storage::Reclaim() {
  for (;;) {
    State state = Load();
    if (!state.memory || state.memory.use_count() > 2 || sharers_ > 0) return state;
    const std::shared_ptr<SharedMemory> memory = std::move(state.memory);
    if (!memory->is_native())
      state.value.node = memory->Read(HeldView(state), state.value.dtype(), nullptr).node;
    TryStore(std::move(state));
  }
}

Storage::State Storage::LoadWhole() {
  for (;;) {
    State state = Reclaim();
    if (!state.narrowed_to || state.memory) return state;
    state.value = state.Whole();
    state.narrowed_to.reset();
    TryStore(std::move(state));
  }
}

bool Storage::TryStore(State next) {
  {
    const std::lock_guard lock(lock_);
    if (version_ != next.version) return false;
    next.value = cell_->Exchange(std::move(next.value));
    std::swap(narrowed_to_, next.narrowed_to);
    std::swap(memory_, next.memory);
    ++version_;
    tape_version_ = next.tape_version;
  }
  EmptyCaches();
  return true;
}

bool Storage::TryAssign(State next, const Tensor& replaced) {
  Tensor assigned = cell_->AfterAssignment(replaced, next.value);
  if (next.memory) assigned.node = next.value.node;
  if (assigned.tape.get() != replaced.tape.get()) ++next.tape_version;
  next.value = std::move(assigned);
  return TryStore(std::move(next));
}

std::shared_ptr<SharedMemory> Storage::Share() {
  ++sharers_;
  const absl::Cleanup done = [&] { --sharers_; };
  return MoveToSharedMemory();
}

void Storage::YieldToSharers() {
  if (sharers_ > 0) MoveToSharedMemory();
}

std::shared_ptr<SharedMemory> Storage::MoveToSharedMemory() {
  for (;;) {
    State state = Load();
    // A new version stops any other thread that is about to reclaim the memory.
    if (const std::shared_ptr<SharedMemory> memory = state.memory) {
      if (TryStore(std::move(state))) return memory;
      continue;
    }
    // A narrowing that only rearranges is cheapest to undo in the kernel that computes the value.
    if (state.narrowed_to && state.narrowed_to->part == View::Part::kWhole &&
        state.value.element_count() == ir::ElementCount(state.narrowed_to->map.base_shape())) {
      state = {};
      LoadWhole();
      continue;
    }
    Wait(state.value.node);
    if (TryShareInPlace(state)) continue;
    state.memory = std::make_shared<SharedMemory>(HeldView(state), state.value);
    state.value = Placeholder(state.value, state.memory->buffer());
    TryStore(std::move(state));
  }
}

// Returns false if the elements have to be copied.
bool Storage::TryShareInPlace(State& state) {
  if (state.narrowed_to || state.value.node->is_pair()) return false;
  EmptyCaches();
  const Location location = Locate(state.value.node);
  // Ops read a constant from its node, so they would miss a write to its buffer.
  if (!IsWholeBuffer(location) || location.base->op == ir::Op::kConstant) return false;
  if (!IsExclusive(location, *state.value.node)) EvaluateReadersOf(location.base);
  if (!IsExclusive(location, *state.value.node)) return false;
  Tensor whole =
      location.views.empty() ? Tensor() : Placeholder(state.value, location.base->buffer);
  const std::lock_guard lock(lock_);
  if (version_ != state.version) return true;
  if (!IsExclusive(location, *state.value.node)) return false;
  memory_ = std::make_shared<SharedMemory>(state.value, location.base->buffer);
  if (whole) whole = cell_->Exchange(std::move(whole));
  ++version_;
  return true;
}

// An alias may be a parameter of Grad, so it keeps its tape entry for as long as the base does.
void Storage::Cache(Alias& alias, Tensor value, int64_t version) {
  TapeRef spare;  // It is destroyed once the lock is free.
  const std::lock_guard lock(lock_);
  if (version_ != version || alias.link_ != nullptr) return;
  spare = std::move(alias.last_tape_);
  if (spare && value.tape) {
    if (alias.tape_version_ == tape_version_) {
      std::swap(value.tape, spare);
    } else {
      value.tape->follows_write = true;
    }
  }
  alias.handle_.SwapCache(std::move(value), memory_ == nullptr);
  Link(alias);
}

bool Storage::TryAddAlias(Alias& alias, int64_t version) {
  const std::lock_guard lock(lock_);
  ++alias_count_;
  if (version_ != version) return false;
  alias.handle_.is_direct_ = memory_ == nullptr;
  Link(alias);
  return true;
}

bool Storage::RemoveAlias(Alias& alias) {
  Tensor whole;  // It is destroyed once the lock is free.
  const std::lock_guard lock(lock_);
  if (alias.link_ != nullptr) Unlink(alias);
  if (--alias_count_ == 1 && version_ == 0 && cached_ != nullptr &&
      !cached_->is_known_as_identity())
    whole = NarrowTo(*cached_);
  return alias_count_ == 0;
}

// A view can outlive its base's handle, as in (a * b).T. With one alias left, the storage keeps
// only that alias's view, so the rest is neither computed nor kept alive. A storage that has been
// written is never narrowed, or each write would have to widen it again. Returns the old value.
Tensor Storage::NarrowTo(Alias& last) {
  Tensor whole;
  const Node& base = *cell_->value_.node;
  if (last.is_detached_ || (base.is_computed() && IsSmall(base))) return whole;
  Quietly([&] {
    const View& view = last.LockedView();
    if (view.is_identity() || view.map.Has(ir::Op::kBroadcast) ||
        (narrowed_to_ && narrowed_to_->IsSameAs(view)))
      return;
    whole = cell_->Exchange(last.handle_.cached());
    narrowed_to_ = view;
    cell_->MarkLeaf(false);
  });
  return whole;
}

void Storage::Link(Alias& alias) {
  alias.cached_version_ = version_;
  alias.tape_version_ = tape_version_;
  alias.link_ = &cached_;
  alias.next_ = std::exchange(cached_, &alias);
  if (alias.next_ != nullptr) alias.next_->link_ = &alias.next_;
}

void Storage::Unlink(Alias& alias) {
  if (alias.next_ != nullptr) alias.next_->link_ = alias.link_;
  *std::exchange(alias.link_, nullptr) = alias.next_;
}

// Takes the lock once for each alias, so that no value is destroyed under the lock.
void Storage::EmptyCaches() {
  for (bool more = true; more;) {
    Tensor stale;
    const std::lock_guard lock(lock_);
    if (cached_ == nullptr) return;
    stale = cached_->handle_.SwapCache({}, false);
    cached_->last_tape_ = std::move(stale.tape);
    Unlink(*cached_);
    more = cached_ != nullptr;
  }
}

}  // namespace stitchjit::capture
