#include "capture/handles/aliasing.h"

#include <algorithm>
#include <functional>
#include <mutex>
#include <utility>

#include "capture/handles/direct_access.h"
#include "capture/handles/storage.h"
#include "capture/host/from_host.h"
#include "capture/host/to_host.h"
#include "capture/ops/placement.h"
#include "capture/ops/views.h"
#include "capture/record/record.h"
#include "capture/sync/cuts.h"
#include "capture/tiers/at_once.h"
#include "capture/tiers/source.h"

namespace stitchjit::capture {

Alias::Alias(Handle& handle, std::unique_ptr<Storage> storage, View view)
    : Alias(handle, storage.release(), std::move(view)) {
  storage_->Link(*this);
}

Alias::~Alias() {
  if (storage_->RemoveAlias(*this)) delete storage_;
}

Alias& Alias::Of(Handle& handle) {
  for (;;) {
    if (Alias* const alias = handle.alias()) return *alias;
    const Tensor value = handle.value();
    if (value.node->is_host_scalar)
      Fail(ErrorCode::kType, "a scalar is a constant, and cannot be written or shared");
    std::unique_ptr<Alias> alias(new Alias(
        handle, std::make_unique<Storage>(value, std::nullopt, handle.is_held(), handle.is_leaf()),
        {IndexMap::Identity(value)}));
    alias->storage_->cell_->body_ = handle.body_;
    if (handle.TryJoin(*alias, value)) return *alias.release();
  }
}

View Alias::view() const {
  const std::lock_guard lock(storage_->lock_);
  return LockedView();
}

StridedLayout Alias::InMemory() const {
  const std::lock_guard lock(storage_->lock_);
  return view_.part == View::Part::kWhole ? LockedWindow().strided : LockedView().InMemory();
}

const View& Alias::LockedView() const {
  if (lacks_map_) {
    view_.map = view_.map.WithStrides(LockedWindow().shape, LockedWindow().strided);
    lacks_map_ = false;
  }
  if (!unapplied_.empty()) {
    IndexMap map(Index(view_.map.positions(), unapplied_).node);
    map.Shorten();
    view_.map = std::move(map);
    unapplied_.clear();
  }
  return view_;
}

const Window& Alias::MakeWindow() const {
  return window_.emplace(Window{view_.map.shape(), view_.map.AsStrided().value()});
}

Tensor Alias::AsWindow() const {
  const std::lock_guard lock(storage_->lock_);
  if (!is_window_ || storage_->memory_ || storage_->LockedReach() != ReachFor(handle_.dtype()))
    return {};
  const Tensor& base = storage_->LockedBase();
  const auto window_of = [&](const Tensor& x) { return RecordWindow(x.node, LockedWindow()); };
  return base.node->is_pair() ? Pair(window_of(base.Part(0)), window_of(base.Part(1)))
                              : window_of(base);
}

Alias::Snapshot Alias::TakeSnapshot() {
  for (;; Cached()) {
    // A cache changes only under this lock.
    const std::lock_guard lock(storage_->lock_);
    if (link_ != nullptr) return {LockedView(), handle_.value_, cached_version_};
  }
}

// Null if `value` is from a stale version. The last arguments are for the alias's constructor.
template <typename... Shown>
Handle* Alias::TryAddView(Tensor value, int64_t version, bool repeats, bool with_tape,
                          Shown&&... shown) {
  const bool is_detached = is_detached_ || (value.tape && !with_tape);
  if (is_detached) value.tape = {};
  OwnedHandle handle(new Handle(std::move(value), false));
  Alias& alias = *new Alias(*handle, storage_, std::forward<Shown>(shown)...);
  alias.is_read_only_ = is_read_only_ || repeats;
  alias.is_detached_ = is_detached;
  handle->Join(alias);
  return storage_->TryAddAlias(alias, version) ? handle.release() : nullptr;
}

// References are moved and not copied, because reference counting is most of the cost of a view.
Handle* Alias::NewView(absl::FunctionRef<Tensor(Tensor)> op, View::Part part, bool with_tape) {
  const DeferredCuts no_waiting;
  for (;;) {
    auto [own, value, version] = TakeSnapshot();
    const Node& last_view = own.map.last_view();
    Tensor positions = op(std::move(own.map).positions());
    if (!positions.node->is_index_map) return nullptr;
    View shown{IndexMap(std::move(positions.node)), part == View::Part::kWhole ? own.part : part};
    const std::optional<IndexMap::Views> added = shown.map.ViewsAfter(last_view);
    if (added && std::ranges::any_of(*added, MergesAxes) && !shown.map.AsStrided()) return nullptr;

    if (part != View::Part::kWhole) value = View::PartOf(value, part);
    value = added ? ApplyViews(*added, std::move(value)) : shown.Read(storage_->Load().Whole());
    const bool repeats = shown.map.Has(ir::Op::kBroadcast) || shown.map.Has(ir::Op::kWindows);
    shown.map.Shorten();
    if (Handle* const view =
            TryAddView(std::move(value), version, repeats, with_tape, std::move(shown)))
      return view;
  }
}

Handle* Alias::LockedNewWindow(Window&& window) {
  OwnedHandle handle(new Handle(handle_, window.shape.size()));
  Alias& alias = *new Alias(*handle, storage_, view_, std::move(window));
  alias.is_read_only_ = is_read_only_;
  alias.is_detached_ = is_detached_;
  handle->Join(alias);
  ++storage_->alias_count_;
  return handle.release();
}

[[gnu::flatten]] Handle* Alias::NewIndexed(absl::Span<const Subscript> subscripts, bool with_tape) {
  Window window;
  Reach reach = Reach::kNever;
  {
    const std::lock_guard lock(storage_->lock_);
    if (!Select(LockedWindow(), subscripts, window)) return nullptr;
    // x[:] is x itself, which a matmul may need to see as a transpose.
    if (!window.shape.empty() && ir::ElementCount(window.shape) <= kAtOnceElements &&
        !storage_->memory_ && window != LockedWindow()) {
      reach = storage_->LockedReach();
    }
    if (reach == ReachFor(handle_.dtype())) return LockedNewWindow(std::move(window));
  }
  if (reach == Reach::kLater && DirectAccess::NoteDelay(handle_, reach, kDelayOfAView))
    return NewIndexed(subscripts, with_tape);
  return NewRecorded(subscripts, window, with_tape);
}

[[gnu::noinline]] Handle* Alias::NewRecorded(absl::Span<const Subscript> subscripts,
                                             const Window& window, bool with_tape) {
  const DeferredCuts no_waiting;
  for (;;) {
    auto [parent, whole, version] = TakeSnapshot();
    if (Handle* const view = TryAddView(Index(std::move(whole), subscripts), version, false,
                                        with_tape, std::move(parent), subscripts, window))
      return view;
  }
}

Handle* Alias::NewPermuted(Tensor value, ir::Integers order, bool held) {
  const Tensor stored = Permute(IndexMap::Identity(value).positions(), order);
  ir::Shape axes;
  for (const int64_t axis : order) axes.push_back(ResolveAxis(value, axis));
  const View view{IndexMap(
      Unpermute({RecordPositions(value.place(), stored.shape(), value.dtype())}, axes).node)};
  if (view.is_identity()) return new Handle(std::move(value), held);
  OwnedHandle handle(new Handle(Tensor(value), false));
  Alias& alias =
      *new Alias(*handle, std::make_unique<Storage>(std::move(value), view, held, false), view);
  handle->Join(alias);
  return handle.release();
}

Tensor Alias::Cached() {
  for (;;) {
    if (Tensor value = handle_.cached()) return value;
    const DeferredCuts no_waiting;
    const Storage::State state = storage_->Load();
    Tensor value = AsWindow();
    if (!value) {
      const View own = view();
      value = state.narrowed_to && state.narrowed_to->IsSameAs(own) ? state.value
                                                                    : own.Read(state.Whole());
    }
    if (is_detached_) value.tape = {};
    storage_->Cache(*this, std::move(value), state.version);
  }
}

Tensor Alias::Peek() {
  Tensor window = AsWindow();
  return window ? window : Cached();
}

Tensor Alias::Read(BorrowedOperands* borrowed) {
  if (Tensor window = AsWindow()) return window;
  for (;;) {
    const Storage::State state = storage_->Reclaim();
    Tensor value = Cached();
    if (state.memory) return {state.memory->Read(view(), value.dtype(), borrowed).node, value.tape};
    if (storage_->version() == state.version) return value;
  }
}

void Alias::RequireWritable() const {
  if (is_read_only_) Fail(ErrorCode::kValue, "the target is read-only");
  storage_->cell_->RequireWritableInBody();
}

void Alias::Write(absl::Span<const Subscript> subscripts, const Handle& values, bool with_tape) {
  RequireWritable();
  if (!TryWriteDirectly(subscripts, values, with_tape))
    Write(subscripts, values.Read(with_tape), with_tape);
}

// Python ends `x[key] += y` by assigning the view x[key] to itself, which takes no work.
bool Alias::TryWriteDirectly(absl::Span<const Subscript> subscripts, const Handle& values,
                             bool with_tape) {
  Window target;
  const Place* place = nullptr;
  Reach reach = Reach::kNever;
  {
    const std::lock_guard lock(storage_->lock_);
    if (!Select(LockedWindow(), subscripts, target)) return false;
    const Alias* const source = values.alias();
    if (source && source->storage_ == storage_ && source->view_.part == view_.part &&
        source->LockedWindow() == target) {
      return true;
    }
    if (ir::ElementCount(target.shape) <= kAtOnceElements) reach = storage_->LockedReach();
    place = &storage_->LockedBase().place();
  }
  const int delay = target.shape.empty() ? kDelayOfAnElement : kDelayOfAView;
  if (reach == Reach::kNowInParts) return DirectAccess::WriteParts(*this, *place, target, values);
  return (reach == Reach::kNow || DirectAccess::NoteDelay(handle_, reach, delay)) &&
         DirectAccess::Write(*this, *place, target, values, with_tape);
}

// With gradients off, the base keeps its tape entry, as in PyTorch.
void Alias::Write(absl::Span<const Subscript> subscripts, const Tensor& values, bool with_tape) {
  if (const Failure failure = KnownFailure(values.node)) throw EarlierError(*failure);
  if (with_tape && is_detached_) {
    Fail(
        ErrorCode::kValue,
        "the target is a view that was made with gradients off, so a write to it with gradients on "
        "would lose some; make the view again, or turn them off");
  }
  storage_->YieldToSharers();
  NodeRef written;
  for (bool done = false; !done;) {
    const DeferredCuts until_stored;
    Storage::State state = storage_->LoadWhole();
    const View own = view();
    const Tensor old = state.value;
    const Tensor base = state.Whole();
    if (state.memory) {
      state.memory->Write(own, View::PartOf(base, own.part).dtype(), subscripts, values);
      if (with_tape && (base.tape || values.tape)) {
        const Tensor taped = own.Write(base, subscripts, values);
        state.value.tape = (state.narrowed_to ? state.narrowed_to->Read(taped) : taped).tape;
      }
    } else {
      // A write of the whole base yields `values` itself, which may be borrowed memory.
      state.value = Unborrowed(own.Write(with_tape ? base : base.Detached(), subscripts, values));
      if (!with_tape) state.value.tape = base.tape;
    }
    written = state.value.node;
    done = storage_->TryAssign(std::move(state), old);
  }
  FinishAssignment(written);
}

// Like a plain handle, a base with no other alias may take a new dtype and shape.
Tensor Alias::Exchange(Tensor value) {
  RequireWritable();
  storage_->YieldToSharers();
  for (;;) {
    Storage::State state = storage_->Reclaim();
    Tensor old = Read(nullptr);
    const bool is_alike = value.dtype() == old.dtype() && value.shape() == old.shape();
    if (!is_alike && (storage_->alias_count() > 1 || state.memory)) {
      Fail(ErrorCode::kValue, "the target shares its elements, so it needs another ",
           old.Describe(), ", but got ", value.Describe());
    }
    if (is_alike && !view().is_identity()) {
      Write({}, value, true);
      return old;
    }
    if (state.memory) {
      state.memory->Write(view(), value.dtype(), {}, value);
      state.value.tape = value.tape;
    } else {
      state.value = value;
      state.narrowed_to.reset();
    }
    ++state.tape_version;
    if (!is_alike) {
      View whole{IndexMap::Identity(value)};
      const std::lock_guard lock(storage_->lock_);
      std::swap(view_, whole);
      unapplied_.clear();
      window_.reset();
      is_window_ = lacks_map_ = false;
      handle_.NoteType(value);
    }
    if (storage_->TryStore(std::move(state))) return old;
  }
}

void Alias::Hold() const { storage_->cell_->Hold(); }

Alias::Shared Alias::Share() {
  const std::shared_ptr<SharedMemory> memory = storage_->Share();
  const Tensor value = Cached();
  return {memory, value.element_count() == 0 ? memory->buffer()->data()
                                             : memory->AddressOf(view().InMemory(), value.dtype())};
}

}  // namespace stitchjit::capture
