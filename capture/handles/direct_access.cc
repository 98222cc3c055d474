#include "capture/handles/direct_access.h"

#include <algorithm>
#include <mutex>
#include <optional>
#include <utility>

#include "capture/handles/storage.h"
#include "capture/ops/elementwise.h"
#include "capture/record/record.h"
#include "capture/sync/cuts.h"
#include "capture/tiers/at_once.h"
#include "capture/tiers/source.h"
#include "devices/one_op/copy.h"

namespace stitchjit::capture {
namespace {

using devices::one_op::Array;

// The offset of an element, or -1 if the index is out of range. With no window it is in `base`.
int64_t OffsetOf(ir::Integers index, const Node& base, const Window* window) {
  const ir::Shape& shape = window ? window->shape : base.shape;
  if (index.size() != shape.size()) return -1;
  int64_t offset = window ? window->strided.offset : 0;
  for (size_t axis = 0; axis < index.size(); ++axis) {
    const int64_t position = index[axis] < 0 ? index[axis] + shape[axis] : index[axis];
    if (position < 0 || position >= shape[axis]) return -1;
    offset = window ? offset + position * window->strided.strides[axis]
                    : offset * shape[axis] + position;
  }
  return offset;
}

bool LoadAt(ir::Integers index, const Node& base, const Window* window, Element& element) {
  const int64_t offset = OffsetOf(index, base, window);
  if (offset >= 0) element = ElementOf(base, offset);
  return offset >= 0;
}

bool StoreAt(ir::Integers index, const Node& base, const Window* window, const Element& element) {
  const int64_t offset = OffsetOf(index, base, window), width = ByteWidth(base.dtype);
  if (offset < 0 || base.dtype != element.dtype) return false;
  devices::one_op::StoreBits(base.buffer->data() + offset * width, width, element.bits);
  return true;
}

Array ArrayOf(const Node& base, const Window* window) {
  if (window == nullptr) return {base.buffer->data(), base.dtype, base.shape};
  return {base.buffer->data() + window->strided.offset * ByteWidth(base.dtype), base.dtype,
          window->shape, window->strided.strides};
}

bool IsPlain(const Tensor& x) { return !x.tape && !x.node->is_pair() && RunsAtOnce(x.place()); }

// The general write commits a value to its device.
bool IsCommittedTo(const Node& base, const Place& host) {
  return base.place == &host && !base.is_uncommitted;
}

// A write must not be seen by queued work, or by the owner of borrowed memory.
bool IsExclusive(const devices::BufferRef& buffer) {
  return buffer.use_count() == 1 && buffer->may_be_donated() && !buffer->backing;
}

// The same for a base, or for both of its parts, which nothing else may refer to.
bool HasOwnMemory(const Node& base) {
  if (!base.is_pair()) return IsExclusive(base.buffer);
  return std::ranges::all_of(
      base.operands, [](const Node* x) { return x->references() == 1 && IsExclusive(x->buffer); });
}

// Call after a write, which outdates any packed copy.
void ForgetDerived(const Node& base) {
  if (base.is_pair()) {
    for (const Node* const part : base.operands) ForgetDerived(*part);
  } else if (base.buffer->derived.uses != 0) {
    base.buffer->derived = {};
  }
}

// Copies the parts to a window of a complex base. They may overlap it only if they are in rooms.
bool CopyParts(const Node& base, const Window* window, ComplexOperand& parts) {
  for (size_t i = 0; i < 2; ++i) {
    if (parts[i].dtype != base.operands[i]->dtype) return false;
  }
  for (size_t i = 0; i < 2; ++i)
    devices::one_op::Copy(ArrayOf(*base.operands[i], window), parts[i].array());
  return true;
}

bool FitsInto(ir::Integers values, ir::Integers target) {
  return values.size() <= target.size() &&
         std::equal(values.rbegin(), values.rend(), target.rbegin(),
                    [](int64_t have, int64_t want) { return have == want || have == 1; });
}

}  // namespace

// Calls write(base, window) under the storage's lock. The aliases' caches refer to the base, and so
// are emptied first. A writer whose own cache is the base keeps it, and blocks its readers instead.
[[gnu::always_inline]] inline bool DirectAccess::Overwrite(Alias& alias, const Place& host,
                                                           auto write) {
  if (alias.is_read_only_ || alias.is_detached_) return false;
  Storage& storage = *alias.storage_;
  const auto has_only_own_cache = [&] {
    return storage.cached_ == &alias && alias.next_ == nullptr &&
           alias.handle_.value_.node.get() == storage.LockedBase().node.get();
  };
  std::unique_lock lock(storage.lock_);
  const Reach needed = ReachFor(alias.handle_.dtype());
  Reach reach = storage.LockedReach();
  if (reach == needed && storage.cached_ != nullptr && !has_only_own_cache()) {
    lock.unlock();
    storage.EmptyCaches();
    lock.lock();
    reach = storage.cached_ == nullptr ? storage.LockedReach() : Reach::kNever;
  }
  if (reach != needed) return false;
  std::unique_lock readers(alias.handle_.lock_, std::defer_lock);
  if (storage.cached_ != nullptr) readers.lock();
  const Node& base = *storage.LockedBase().node;
  const bool is_alone = base.references() == (readers ? 2 : 1) && HasOwnMemory(base);
  if (storage.sharers_ > 0 || !(is_alone || storage.memory_) || !IsCommittedTo(base, host) ||
      !write(base, &alias.LockedWindow())) {
    return false;
  }
  ForgetDerived(base);
  storage.version_.store(alias.cached_version_ = storage.version() + 1, std::memory_order_release);
  return true;
}

// The same for any handle. One that has no alias needs none, and passes no window.
[[gnu::always_inline]] inline bool DirectAccess::Overwrite(Handle& handle, const Place& host,
                                                           auto write) {
  if (RecordingBody::active()) return false;
  std::unique_lock lock(handle.lock_);
  if (Alias* const alias = handle.alias()) {
    lock.unlock();
    return Overwrite(*alias, host, write);
  }
  if (!handle.value_ || handle.value_.tape || !RunsAtOnce(host)) return false;
  const Node& base = *handle.value_.node;
  const bool is_at_hand =
      base.is_pair() ? HasPartsAtHand(base) : base.op != Op::kConstant && IsAtHand(base);
  if (!IsCommittedTo(base, host) || !is_at_hand || base.references() != 1 || !HasOwnMemory(base) ||
      !write(base, nullptr)) {
    return false;
  }
  ForgetDerived(base);
  return true;
}

[[gnu::noinline]] bool DirectAccess::NoteDelay(const Handle& handle, Reach reach, int delay) {
  constexpr int64_t kMaxGrowth = int64_t{64} << 20;  // A broadcast may be far larger than its base.
  if (reach != Reach::kLater || !capture::NoteDelay(delay)) return false;
  NodeRef node;
  if (const Alias* const alias = handle.alias()) {
    const Storage::State state = alias->storage_->Load();
    if (!state.memory) node = state.value.node;
  } else {
    node = handle.cached().node;
  }
  if (!node) return false;
  if (const std::lock_guard lock(node->place->context->lock()); node->is_view()) {
    const Node& base = BaseOf(*node);
    if (node->bytes() > base.bytes() + kMaxGrowth || (base.buffer && base.buffer->borrowed()))
      return false;
    node->wants_own_buffer = true;
  }
  CatchUp(node);
  return true;
}

[[gnu::flatten]] bool DirectAccess::Load(const Handle& handle, const Place& host,
                                         ir::Integers index, Element& element) {
  Reach reach = Reach::kNever;
  if (const std::lock_guard lock(handle.lock_); handle.is_direct_) {
    const Node& node = *handle.value_.node;
    if (node.place != &host || !IsPlain(handle.value_)) return false;
    if (IsKnown(node)) return LoadAt(index, node, nullptr, element);
    reach = Reach::kLater;
  }
  if (const Alias* const alias = handle.alias()) {
    const Storage& storage = *alias->storage_;
    const std::lock_guard lock(storage.lock_);
    const Node& base = *storage.LockedBase().node;
    reach = base.place == &host ? storage.LockedReach() : Reach::kNever;
    if (reach == Reach::kNow) return LoadAt(index, base, &alias->LockedWindow(), element);
  }
  // Using a pending scalar is no reason to compute it.
  if (!index.empty()) NoteDelay(handle, reach, kDelayOfAnElement);
  return false;
}

[[gnu::flatten]] bool DirectAccess::Store(Handle& handle, const Place& host, ir::Integers index,
                                          Element& element) {
  const auto store = [&](const Node& base, const Window* window) {
    return StoreAt(index, base, window, element);
  };
  return !index.empty() && TryCoerce(element, handle.dtype()) && Overwrite(handle, host, store);
}

[[gnu::flatten]] bool DirectAccess::Borrow(const Handle& handle, const Place& host,
                                           Operand& operand) {
  if (const Alias* const alias = handle.alias()) {
    const Storage& storage = *alias->storage_;
    const std::lock_guard lock(storage.lock_);
    if (storage.LockedReach() == Reach::kNow) {
      const NodeRef& base = storage.LockedBase().node;
      const bool is_whole = alias->is_known_as_identity();
      operand.may_be_transpose = is_whole ? base->op == Op::kPermute : !alias->is_window_;
      return base->place == &host && operand.Set(base, is_whole ? nullptr : &alias->LockedWindow());
    }
  }
  const std::lock_guard lock(handle.lock_);
  const NodeRef& node = handle.value_.node;
  if (!handle.is_direct_ || !IsKnown(*node) || node->place != &host || !IsPlain(handle.value_))
    return false;
  operand.may_be_transpose = node->op == Op::kPermute;
  return operand.Set(node, nullptr);
}

// The operands may overlap the target, so the result is computed apart.
bool DirectAccess::Update(Handle& handle, Place& host, Op op, Operand& other) {
  alignas(64) Outcome::Room room;
  Operand own;
  Outcome outcome;
  outcome.room = room;
  if (!Borrow(handle, host, own) || own.shape().empty() ||
      !TryShortcut(host, op, own, other, outcome) || outcome.dtype != own.dtype) {
    return false;
  }
  own.Release();
  other.Release();
  const auto write = [&](const Node& base, const Window* window) {
    const Array to = ArrayOf(base, window);
    if (to.dtype != outcome.dtype || to.shape != outcome.shape) return false;
    devices::one_op::Copy(to, {room, to.dtype, to.shape});
    return true;
  };
  return Overwrite(handle, host, write);
}

bool DirectAccess::Put(Handle& handle, const Place& host, const Handle& indices,
                       const Handle& values) {
  Operand at, given;
  const auto put = [&](const Node& base, const Window* window) {
    return base.dtype == given.dtype && !at.MayOverlap(base) && !given.MayOverlap(base) &&
           TryPut(host, ArrayOf(base, window), at, given);
  };
  return Borrow(indices, host, at) && Borrow(values, host, given) && !IsComplex(handle.dtype()) &&
         (!given.shape().empty() || TryCoerce(given, handle.dtype())) &&
         Overwrite(handle, host, put);
}

bool DirectAccess::Write(Alias& alias, const Place& host, const Window& target,
                         const Handle& values, bool with_tape) {
  const DType dtype = alias.handle_.dtype();
  if (IsComplex(dtype) || values.failure()) return false;
  std::optional<Operand> given(std::in_place);
  if (!Borrow(values, host, *given) ||
      (given->shape().empty() ? !TryCoerce(*given, dtype) : given->dtype != dtype)) {
    // Converting or copying the values may give an array that is at hand.
    Tensor x = values.Read(with_tape);
    if (!IsPlain(x) || &x.place() != &host || !FitsInto(x.shape(), target.shape)) return false;
    x = Coerce(std::move(x), dtype);
    if (x.node->is_view() && IsSmall(*x.node)) x = CopyAtOnce(x);
    if (!x || !IsKnown(*x.node) || !given.emplace().Set(x.node, nullptr)) return false;
  }
  if (!FitsInto(given->shape(), target.shape)) return false;
  alignas(64) Outcome::Room room;
  Array from = given->array();
  if (given->is_borrowed() || (values.alias() && values.alias()->storage_ == alias.storage_)) {
    const Array copy{room, dtype, from.shape};
    devices::one_op::Copy(copy, std::exchange(from, copy));
    given->Release();
  }
  const auto write = [&](const Node& base, const Window*) {
    if (base.dtype == dtype) devices::one_op::Copy(ArrayOf(base, &target), from);
    return base.dtype == dtype;
  };
  return Overwrite(alias, host, write);
}

// Calls read(number, part, window, may_be_transpose) for both parts of a complex handle.
bool DirectAccess::ReadParts(const Handle& handle, const Place& host, auto read) {
  const auto set = [&](const Tensor& z, const Window* window, bool is_window) {
    if (&z.place() != &host || z.node->is_host_scalar) return false;
    for (size_t i = 0; i < 2; ++i) {
      const NodeRef part = NodeRef::Share(z.node->operands[i]);
      const bool may_be_transpose = window ? !is_window : part->op == Op::kPermute;
      if (!IsKnown(*part) || part->is_host_scalar || !read(i, part, window, may_be_transpose))
        return false;
    }
    return true;
  };
  if (const Alias* const alias = handle.alias()) {
    const Storage& storage = *alias->storage_;
    const std::lock_guard lock(storage.lock_);
    if (storage.LockedReach() == Reach::kNowInParts) {
      const Window* const window = alias->is_known_as_identity() ? nullptr : &alias->LockedWindow();
      return set(storage.LockedBase(), window, alias->is_window_);
    }
  }
  const std::lock_guard lock(handle.lock_);
  return handle.is_direct_ && !handle.value_.tape && RunsAtOnce(host) &&
         set(handle.value_, nullptr, false);
}

bool DirectAccess::BorrowParts(const Handle& handle, const Place& host, ComplexOperand& operand) {
  if (!IsComplex(handle.dtype())) {
    operand[1].Set(kNoImaginaryPart);
    return Borrow(handle, host, operand[0]);
  }
  return ReadParts(handle, host,
                   [&](size_t i, const NodeRef& part, const Window* window, bool may_be_transpose) {
                     operand[i].may_be_transpose = may_be_transpose;
                     return operand[i].Set(part, window);
                   });
}

bool DirectAccess::LoadParts(const Handle& handle, const Place& host, ir::Integers index,
                             ComplexElement& element) {
  return ReadParts(handle, host, [&](size_t i, const NodeRef& part, const Window* window, bool) {
    return LoadAt(index, *part, window, element[i]);
  });
}

bool DirectAccess::StoreParts(Handle& handle, const Place& host, ir::Integers index,
                              ComplexElement& element) {
  const auto store = [&](const Node& base, const Window* window) {
    return base.dtype == handle.dtype() && StoreAt(index, *base.operands[0], window, element[0]) &&
           StoreAt(index, *base.operands[1], window, element[1]);
  };
  const DType part = PartType(handle.dtype());
  return !index.empty() && TryCoerce(element[0], part) && TryCoerce(element[1], part) &&
         Overwrite(handle, host, store);
}

bool DirectAccess::UpdateParts(Handle& handle, Place& host, Op op, ComplexOperand& other) {
  alignas(64) Outcome::Room rooms[2];
  ComplexOperand own, result;
  ComplexOutcome outcome;
  for (size_t i = 0; i < 2; ++i) outcome[i].room = rooms[i];
  if (!IsComplex(handle.dtype()) || !BorrowParts(handle, host, own) || own[0].shape().empty() ||
      !TryComplexShortcut(host, op, own, other, outcome) || outcome[0].shape != own[0].shape()) {
    return false;
  }
  for (size_t i = 0; i < 2; ++i) {
    own[i].Release();
    other[i].Release();
    result[i].Show(outcome[i]);
  }
  return Overwrite(handle, host, [&](const Node& base, const Window* window) {
    return base.is_pair() && result[0].shape() == (window ? window->shape : base.shape) &&
           CopyParts(base, window, result);
  });
}

// Values that are a part of the target's base hold a reference to that part. HasOwnMemory then
// fails, which leaves an overlapping copy to the general write.
bool DirectAccess::WriteParts(Alias& alias, const Place& host, const Window& target,
                              const Handle& values) {
  const DType part = PartType(alias.handle_.dtype());
  ComplexOperand given;
  if (!IsComplex(alias.handle_.dtype()) || values.failure() || !BorrowParts(values, host, given) ||
      !FitsInto(given[0].shape(), target.shape)) {
    return false;
  }
  for (Operand& x : given) {
    if (x.is_borrowed() || (x.is_host_scalar() && !TryCoerce(x, part))) return false;
  }
  return Overwrite(alias, host, [&](const Node& base, const Window*) {
    return CopyParts(base, &target, given);
  });
}

}  // namespace stitchjit::capture
