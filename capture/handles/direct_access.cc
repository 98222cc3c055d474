#include "capture/handles/direct_access.h"

#include <algorithm>
#include <mutex>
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

// The offset of an element, or -1 if the index is out of range. Without strides the array is dense.
int64_t OffsetOf(ir::Integers index, ir::Integers shape, const StridedLayout* layout = nullptr) {
  if (index.size() != shape.size()) return -1;
  int64_t offset = layout ? layout->offset : 0;
  for (size_t axis = 0; axis < index.size(); ++axis) {
    const int64_t position = index[axis] < 0 ? index[axis] + shape[axis] : index[axis];
    if (position < 0 || position >= shape[axis]) return -1;
    offset = layout ? offset + position * layout->strides[axis] : offset * shape[axis] + position;
  }
  return offset;
}

ConstantKind KindOf(const Node& node) {
  return node.is_host_scalar   ? ConstantKind::kHostScalar
         : node.is_uncommitted ? ConstantKind::kUncommitted
                               : ConstantKind::kCommitted;
}

bool LoadAt(const Node& node, int64_t offset, Element& element) {
  if (offset < 0) return false;
  const int64_t width = ByteWidth(node.dtype);
  const uint64_t bits = node.op == Op::kConstant ? node.slots[0]
                                                 : devices::one_op::LoadBits(
                                                       node.buffer->data() + offset * width, width);
  element.bits = node.dtype == DType::kBool ? bits != 0 : bits;
  element.dtype = node.dtype;
  element.kind = KindOf(node);
  return true;
}

bool IsPlain(const Tensor& x) { return !x.tape && !x.node->is_pair() && RunsAtOnce(x.place()); }

// A write must not be seen by queued work, or by the owner of borrowed memory.
bool IsExclusive(const devices::BufferRef& buffer) {
  return buffer.use_count() == 1 && buffer->may_be_donated() && !buffer->backing;
}

bool FitsInto(ir::Integers values, ir::Integers target) {
  return values.size() <= target.size() &&
         std::equal(values.rbegin(), values.rend(), target.rbegin(),
                    [](int64_t have, int64_t want) { return have == want || have == 1; });
}

}  // namespace

// Calls write(base) under the storage's lock. The aliases' caches refer to the base, and so are
// emptied first. A writer whose own cache is the base keeps it, and blocks its readers instead.
[[gnu::always_inline]] inline Reach DirectAccess::Overwrite(Alias& alias, auto write) {
  Storage& storage = *alias.storage_;
  const auto has_only_own_cache = [&] {
    return storage.cached_ == &alias && alias.next_ == nullptr &&
           alias.handle_.value_.node.get() == storage.LockedBase().node.get();
  };
  std::unique_lock lock(storage.lock_);
  Reach reach = storage.LockedReach();
  if (reach == Reach::kNow && storage.cached_ != nullptr && !has_only_own_cache()) {
    lock.unlock();
    storage.EmptyCaches();
    lock.lock();
    reach = storage.cached_ == nullptr ? storage.LockedReach() : Reach::kNever;
  }
  if (reach != Reach::kNow) return reach;
  std::unique_lock readers(alias.handle_.lock_, std::defer_lock);
  if (storage.cached_ != nullptr) readers.lock();
  const Node& base = *storage.LockedBase().node;
  const bool is_alone = base.references() == (readers ? 2 : 1) && IsExclusive(base.buffer);
  if (storage.sharers_ > 0 || !(is_alone || storage.memory_) || !write(base)) return Reach::kNever;
  if (base.buffer->derived.uses != 0) base.buffer->derived = {};
  storage.version_.store(alias.cached_version_ = storage.version() + 1, std::memory_order_release);
  return Reach::kNow;
}

[[gnu::noinline]] void DirectAccess::NoteDelay(const Handle& handle, Reach reach, int delay) {
  constexpr int64_t kMaxGrowth = int64_t{64} << 20;  // A broadcast may be far larger than its base.
  if (reach != Reach::kLater || !capture::NoteDelay(delay)) return;
  NodeRef node;
  if (const Alias* const alias = handle.alias()) {
    const Storage::State state = alias->storage_->Load();
    const bool is_whole =
        !state.narrowed_to ||
        state.value.element_count() == ir::ElementCount(state.narrowed_to->map.base_shape());
    node = is_whole ? alias->storage_->LoadWhole().value.node : state.value.node;
  } else {
    node = handle.cached().node;
  }
  if (!node) return;
  if (const std::lock_guard lock(node->place->context->lock()); node->is_view()) {
    const Node& base = BaseOf(*node);
    if (node->bytes() > base.bytes() + kMaxGrowth || (base.buffer && base.buffer->borrowed()))
      return;
    node->wants_own_buffer = true;
  }
  CatchUp(node);
}

[[gnu::flatten]] bool DirectAccess::Load(const Handle& handle, const Place& host,
                                         ir::Integers index, Element& element) {
  Reach reach = Reach::kNever;
  if (const std::lock_guard lock(handle.lock_); handle.is_direct_) {
    const Node& node = *handle.value_.node;
    if (node.place != &host || !IsPlain(handle.value_)) return false;
    if (IsKnown(node)) return LoadAt(node, OffsetOf(index, node.shape), element);
    reach = Reach::kLater;
  }
  if (const Alias* const alias = handle.alias()) {
    const Storage& storage = *alias->storage_;
    const std::lock_guard lock(storage.lock_);
    const Node& base = *storage.LockedBase().node;
    reach = base.place == &host ? storage.LockedReach() : Reach::kNever;
    if (reach == Reach::kNow) {
      const Window& window = alias->LockedWindow();
      return LoadAt(base, OffsetOf(index, window.shape, &window.strided), element);
    }
  }
  // Using a pending scalar is no reason to compute it.
  if (!index.empty()) NoteDelay(handle, reach, kDelayOfAnElement);
  return false;
}

[[gnu::flatten]] bool DirectAccess::Store(Handle& handle, const Place& host, ir::Integers index,
                                          Element& element) {
  if (index.empty() || IsComplex(handle.dtype()) || !TryCoerce(element, handle.dtype()))
    return false;
  Alias& alias = Alias::Of(handle);
  const auto store = [&](const Node& base) {
    const Window& window = alias.LockedWindow();
    const int64_t offset = OffsetOf(index, window.shape, &window.strided);
    if (offset < 0 || base.place != &host || base.dtype != element.dtype) return false;
    const int64_t width = ByteWidth(base.dtype);
    devices::one_op::StoreBits(base.buffer->data() + offset * width, width, element.bits);
    return true;
  };
  return !alias.is_read_only_ && !alias.is_detached_ && Overwrite(alias, store) == Reach::kNow;
}

bool DirectAccess::Write(Alias& alias, const Window& target, const Handle& values, bool with_tape) {
  const DType dtype = alias.handle_.dtype();
  Tensor x = values.Read(with_tape);
  if (alias.is_detached_ || !IsPlain(x) || IsComplex(dtype) || !FitsInto(x.shape(), target.shape))
    return false;
  const Place& place = x.place();
  const ir::Shape shape = x.shape();
  x = Coerce(std::move(x), dtype);
  // A view may be part of the base, and would then hold a reference to it. So it is copied first.
  alignas(64) std::byte copy[kAtOnceElements * sizeof(uint64_t)];
  devices::one_op::Array from{copy, dtype, shape};
  if (IsKnown(*x.node)) {
    Sources().Find(*x.node, from);
  } else if (x.node->is_view() && TryCopyAtOnce(*x.node, from)) {
    x = {};
  } else {
    return false;
  }
  const auto write = [&](const Node& base) {
    if (base.place != &place || base.dtype != dtype) return false;
    std::byte* const first = base.buffer->data() + target.strided.offset * from.width();
    devices::one_op::Copy({first, dtype, target.shape, target.strided.strides}, from);
    return true;
  };
  return Overwrite(alias, write) == Reach::kNow;
}

}  // namespace stitchjit::capture
