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

std::optional<Element> ElementOf(const Node& node, int64_t offset) {
  if (offset < 0) return std::nullopt;
  const int64_t width = ByteWidth(node.dtype);
  const uint64_t bits = node.op == Op::kConstant ? node.slots[0]
                                                 : devices::one_op::LoadBits(
                                                       node.buffer->data() + offset * width, width);
  return Element{{node.dtype, node.dtype == DType::kBool ? bits != 0 : bits}, KindOf(node)};
}

bool IsPlain(const Tensor& x, const Context& context) {
  return !x.tape && !x.node->is_pair() && x.place().context == &context && RunsAtOnce(x.place());
}

// A write must not be seen by another value, by queued work, or by the owner of borrowed memory.
bool IsExclusive(const Node& base) {
  const devices::BufferRef& buffer = base.buffer;
  return base.references() == 1 && buffer.use_count() == 1 && buffer->may_be_donated() &&
         !buffer->backing;
}

bool FitsInto(ir::Integers values, ir::Integers target) {
  return values.size() <= target.size() &&
         std::equal(values.rbegin(), values.rend(), target.rbegin(),
                    [](int64_t have, int64_t want) { return have == want || have == 1; });
}

}  // namespace

// Hold the storage's lock. In native shared memory, the base's buffer is that memory.
DirectAccess::Reach DirectAccess::ReachOf(const Storage& storage, const Context& context) {
  const Tensor& base = storage.cell_->value_;
  if (!IsPlain(base, context) || (storage.memory_ && !storage.memory_->is_native()))
    return Reach::kNever;
  return !storage.narrowed_to_ && IsAtHand(*base.node) && base.node->op != Op::kConstant
             ? Reach::kNow
             : Reach::kLater;
}

// Calls write(base) under the storage's lock. The aliases' caches refer to the base, so they go
// first.
DirectAccess::Reach DirectAccess::Overwrite(Storage& storage, const Context& context, auto write) {
  std::unique_lock lock(storage.lock_);
  if (storage.cached_ != nullptr && ReachOf(storage, context) == Reach::kNow) {
    lock.unlock();
    storage.EmptyCaches();
    lock.lock();
  }
  if (const Reach reach = ReachOf(storage, context); reach != Reach::kNow) return reach;
  const Node& base = *storage.cell_->value_.node;
  if (storage.cached_ != nullptr || storage.sharers_ > 0) return Reach::kNever;
  if (!storage.memory_ && !IsExclusive(base)) return Reach::kNever;
  if (!write(base)) return Reach::kNever;
  if (base.buffer->derived.uses != 0) base.buffer->derived = {};
  storage.version_.store(storage.version() + 1, std::memory_order_release);
  return Reach::kNow;
}

// An array that keeps missing direct access is computed, in a buffer of its own.
void DirectAccess::NoteDelay(const Handle& handle, Reach reach, int delay) {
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

std::optional<Element> DirectAccess::Load(const Handle& handle, const Place& host,
                                          ir::Integers index) {
  if (handle.rank() != std::ssize(index)) return std::nullopt;
  Reach reach = Reach::kNever;
  if (const std::lock_guard lock(handle.lock_); handle.is_direct_) {
    const Node& node = *handle.value_.node;
    if (node.place != &host || !IsPlain(handle.value_, *host.context)) return std::nullopt;
    if (node.op == Op::kConstant || IsAtHand(node))
      return ElementOf(node, OffsetOf(index, node.shape));
    reach = Reach::kLater;
  }
  if (Alias* const alias = handle.alias()) {
    const Storage& storage = *alias->storage_;
    const std::lock_guard lock(storage.lock_);
    const Node& base = *storage.cell_->value_.node;
    reach = base.place == &host ? ReachOf(storage, *host.context) : Reach::kNever;
    if (reach == Reach::kNow) {
      const Window& window = alias->LockedWindow();
      return ElementOf(base, OffsetOf(index, window.shape, &window.strided));
    }
  }
  // Using a pending scalar is no reason to compute it.
  if (!index.empty()) NoteDelay(handle, reach, kDelayOfAnElement);
  return std::nullopt;
}

bool DirectAccess::Store(Handle& handle, const Place& host, ir::Integers index, Element value) {
  if (index.empty() || handle.rank() != std::ssize(index) || IsComplex(handle.dtype()))
    return false;
  const std::optional<ir::Scalar> element = TryCoerce(value, handle.dtype());
  Alias& alias = Alias::Of(handle);
  if (!element || alias.is_read_only_ || alias.is_detached_) return false;
  const Reach reach = Overwrite(*alias.storage_, *host.context, [&](const Node& base) {
    const Window& window = alias.LockedWindow();
    const int64_t offset = OffsetOf(index, window.shape, &window.strided);
    if (offset < 0 || base.place != &host || base.dtype != element->dtype) return false;
    const int64_t width = ByteWidth(base.dtype);
    devices::one_op::StoreBits(base.buffer->data() + offset * width, width, element->bits);
    return true;
  });
  return reach == Reach::kNow;
}

Handle* DirectAccess::NewWindow(Handle& handle, const Context& context,
                                absl::Span<const Subscript> subscripts) {
  if (handle.rank() <= 0) return nullptr;
  Alias& source = Alias::Of(handle);
  Storage& storage = *source.storage_;
  std::unique_lock lock(storage.lock_);
  const Reach reach = storage.memory_ ? Reach::kNever : ReachOf(storage, context);
  const NodeRef& base = storage.cell_->value_.node;
  Window window;
  if (reach == Reach::kNever || !Select(source.LockedWindow(), subscripts, window) ||
      window.shape.empty() || ir::ElementCount(window.shape) > base->place->at_once_elements ||
      window.shape == source.LockedWindow().shape) {
    return nullptr;
  }
  if (reach == Reach::kLater) {
    lock.unlock();
    NoteDelay(handle, reach, kDelayOfAView);
    return nullptr;
  }
  OwnedHandle view(new Handle(RecordWindow(base, window), false));
  Alias& alias = *new Alias(*view, &storage, std::move(window));
  alias.is_read_only_ = source.is_read_only_;
  alias.is_detached_ = source.is_detached_;
  view->Join(alias);
  ++storage.alias_count_;
  storage.Link(alias);
  return view.release();
}

// The values go through a buffer on the stack. They may be part of the base, and their node then
// holds a reference to it.
bool DirectAccess::Write(Alias& alias, const Window& target, const Handle& values, bool with_tape) {
  if (alias.is_detached_ || ir::ElementCount(target.shape) > kAtOnceElements) return false;
  const DType dtype = alias.handle_.dtype();
  Tensor x = values.Read(with_tape);
  const Place& place = x.place();
  if (!IsPlain(x, *place.context) || IsComplex(dtype) || !FitsInto(x.shape(), target.shape))
    return false;
  Reach reach = Reach::kNever;
  if (const std::lock_guard lock(alias.storage_->lock_); true)
    reach = ReachOf(*alias.storage_, *place.context);
  if (reach == Reach::kNow) {
    alignas(64) std::byte buffer[kAtOnceElements * sizeof(uint64_t)];
    const ir::Shape shape = x.shape();
    const devices::one_op::Array staged{buffer, dtype, shape};
    if (!TryCopyAtOnce(*Coerce(std::move(x), dtype).node, staged)) return false;
    reach = Overwrite(*alias.storage_, *place.context, [&](const Node& base) {
      if (base.place != &place || base.dtype != dtype) return false;
      std::byte* const first = base.buffer->data() + target.strided.offset * staged.width();
      devices::one_op::Copy({first, dtype, target.shape, target.strided.strides}, staged);
      return true;
    });
  }
  NoteDelay(alias.handle_, reach, target.shape.empty() ? kDelayOfAnElement : kDelayOfAView);
  return reach == Reach::kNow;
}

}  // namespace stitchjit::capture
