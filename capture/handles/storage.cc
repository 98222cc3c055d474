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

namespace stitchjit::capture {
namespace {

View HeldView(const Storage::State& state) {
  return state.window ? *state.window : View{IndexMap::Identity(state.value)};
}

// A computed tensor that has the dtype, shape, device and tape of x.
Tensor StandIn(const Tensor& x, const devices::BufferRef& buffer) {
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

// Whether only the cell, one copy of its value and the location itself refer to those bytes.
bool IsExclusive(const Location& location, const Node& value) {
  const auto is_alone = [&](const NodeRef& node) {
    return node->references() == (node.get() == &value ? 3 : 2);
  };
  return location.base->buffer.use_count() == 1 && is_alone(location.base) &&
         std::ranges::all_of(location.views, is_alone);
}

}  // namespace

Tensor Storage::State::Whole() const {
  if (!window) return value;
  const ir::DType dtype =
      window->part == View::Part::kWhole ? value.dtype() : Promote(value.dtype(), ir::DType::kC64);
  return window->Write(Full(value.place(), 0, dtype, window->map.base_shape()), {}, value);
}

Storage::Storage(Tensor value, std::optional<View> window, bool held, bool is_leaf)
    : cell_(new Handle(std::move(value), held)), window_(std::move(window)) {
  cell_->MarkLeaf(is_leaf);
}

int64_t Storage::alias_count() const {
  const std::lock_guard lock(lock_);
  return alias_count_;
}

Storage::State Storage::Load() const {
  const std::lock_guard lock(lock_);
  return {cell_->value(), window_, memory_, version_, tape_version_};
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
    if (!state.window || state.memory) return state;
    state.value = state.Whole();
    state.window.reset();
    TryStore(std::move(state));
  }
}

bool Storage::TryStore(State next) {
  {
    const std::lock_guard lock(lock_);
    if (version_ != next.version) return false;
    next.value = cell_->Exchange(std::move(next.value));
    std::swap(window_, next.window);
    std::swap(memory_, next.memory);
    ++version_;
    tape_version_ = next.tape_version;
  }
  EmptyCaches();
  return true;
}

bool Storage::TryAssign(State next, const Tensor& replaced) {
  Tensor successor = cell_->Successor(replaced, next.value);
  if (next.memory) successor.node = next.value.node;
  if (successor.tape.get() != replaced.tape.get()) ++next.tape_version;
  next.value = std::move(successor);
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
    // A new version stops any other thread that is about to reclaim it.
    if (const std::shared_ptr<SharedMemory> memory = state.memory) {
      if (TryStore(std::move(state))) return memory;
      continue;
    }
    // A window that only rearranges is best undone by the kernel that computes it.
    if (state.window && state.window->part == View::Part::kWhole &&
        state.value.element_count() == ir::ElementCount(state.window->map.base_shape())) {
      state = {};
      LoadWhole();
      continue;
    }
    Wait(state.value.node);
    if (TryShareInPlace(state)) continue;
    state.memory = std::make_shared<SharedMemory>(HeldView(state), state.value);
    state.value = StandIn(state.value, state.memory->buffer());
    TryStore(std::move(state));
  }
}

// Returns false if the elements have to be copied.
bool Storage::TryShareInPlace(State& state) {
  if (state.window || state.value.node->is_pair()) return false;
  EmptyCaches();
  const Location location = Locate(state.value.node);
  if (!IsWholeBuffer(location)) return false;
  if (!IsExclusive(location, *state.value.node)) EvaluateReadersOf(location.base);
  if (!IsExclusive(location, *state.value.node)) return false;
  const std::lock_guard lock(lock_);
  if (version_ != state.version) return true;
  if (!IsExclusive(location, *state.value.node)) return false;
  memory_ = std::make_shared<SharedMemory>(state.value, location.base->buffer);
  ++version_;
  return true;
}

// A gradient may be asked for with respect to the alias, so it keeps its place on the tape for as
// long as the base does.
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

bool Storage::Admit(Alias& alias, int64_t version) {
  const std::lock_guard lock(lock_);
  ++alias_count_;
  if (version_ != version) return false;
  alias.handle_.is_direct_ = memory_ == nullptr;
  Link(alias);
  return true;
}

bool Storage::Leave(Alias& alias) {
  Tensor whole;  // It is destroyed once the lock is free.
  const std::lock_guard lock(lock_);
  if (alias.link_ != nullptr) Unlink(alias);
  if (--alias_count_ == 1 && version_ == 0 && cached_ != nullptr && !cached_->view_.is_identity())
    whole = NarrowTo(*cached_);
  return alias_count_ == 0;
}

// The views of an expression outlive the expression itself, as in (a * b).T. With one alias left,
// the storage keeps only what that shows, so the rest is neither computed nor kept alive. Once it
// has been written it stays whole, or each later write would have to make it so again. Returns the
// value that it gives up, if any.
Tensor Storage::NarrowTo(const Alias& last) {
  Tensor whole;
  if (last.is_detached_ || last.view_.map.Has(ir::Op::kBroadcast)) return whole;
  if (window_ && window_->IsSameAs(last.view_)) return whole;
  Quietly([&] {
    whole = cell_->Exchange(last.handle_.cached());
    window_ = last.view_;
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

// One at a time, so that no value is destroyed under the lock.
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
