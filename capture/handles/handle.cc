#include "capture/handles/handle.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "capture/handles/aliasing.h"
#include "capture/host/to_host.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/placement.h"

namespace stitchjit::capture {

// One thread's held handles whose values may be pending.
class HeldList {
 public:
  // Null while the thread is ending.
  static HeldList* OfThisThread() { return current_ != nullptr ? current_ : Open(); }

  HeldList() { current_ = this; }
  HeldList(const HeldList&) = delete;
  HeldList& operator=(const HeldList&) = delete;
  ~HeldList() {
    current_ = nullptr;
    for (const Item& item : items_) Forget(*item.handle);
  }

  // A handle that `is_new` belongs to this thread alone, so its count needs no atomic addition.
  static void Add(Handle& handle, bool is_new = false) {
    HeldList* const list = OfThisThread();
    if (list == nullptr || handle.listed_by_.load(std::memory_order_relaxed) == list) return;
    if (list->items_.size() >= list->tidy_at_) list->Tidy();
    list->items_.push_back({&handle});
    if (is_new) {
      handle.counts_.store(Handle::kStrong + 2 * Handle::kWeak, std::memory_order_relaxed);
    } else {
      handle.counts_.fetch_add(Handle::kWeak, std::memory_order_relaxed);
    }
    handle.listed_by_.store(list, std::memory_order_relaxed);
  }

  // Removes the handle if it is among the latest items, as an expression's intermediates are. On
  // success the caller takes over the list's weak reference.
  static bool TryRemoveRecent(const Handle& handle) {
    constexpr size_t kRecent = 4;
    if (current_ == nullptr) return false;
    std::vector<Item>& items = current_->items_;
    for (size_t back = 1; back <= std::min(kRecent, items.size()); ++back) {
      const auto item = items.end() - static_cast<ptrdiff_t>(back);
      if (item->handle != &handle) continue;
      items.erase(item);
      return true;
    }
    return false;
  }

  NodeRefs Pending(const Context& context, Held which) {
    NodeRefs nodes;
    nodes.reserve(items_.size());  // So that Prune cannot throw halfway.
    if (std::exchange(follows_write, false)) which = Held::kAll;
    Prune([&](Item& item, NodeRef node) {
      if (node->place->context != &context) return;
      if (std::exchange(item.passed_over, true) || which == Held::kAll)
        nodes.push_back(std::move(node));
    });
    return nodes;
  }

  bool follows_write = false;

 private:
  struct Item {
    Handle* handle;
    bool passed_over = false;
  };

  [[gnu::noinline]] static HeldList* Open() {
    static thread_local HeldList list;
    return current_;
  }

  static NodeRef PendingValue(const Handle& handle) {
    const std::lock_guard lock(handle.lock_);
    const NodeRef& node = handle.value_.node;
    return node && node->needs_work() ? node : NodeRef();
  }

  void Forget(Handle& handle) const {
    if (handle.listed_by_.load(std::memory_order_relaxed) == this) {
      handle.listed_by_.store(nullptr, std::memory_order_relaxed);
    }
    handle.ReleaseWeak();
  }

  // Drops the items that are released or computed, and visits the others.
  template <typename Visit>
  void Prune(Visit visit) {
    size_t kept = 0;
    for (Item& item : items_) {
      if (NodeRef node = PendingValue(*item.handle)) {
        visit(item, std::move(node));
        items_[kept++] = item;
      } else {
        Forget(*item.handle);
      }
    }
    items_.resize(kept);
  }

  // Also removes duplicates. A handle remembers only the last list that it joined, so threads that
  // alternate add it repeatedly.
  [[gnu::noinline]] void Tidy() {
    Prune([](Item&, NodeRef) {});
    absl::flat_hash_set<const Handle*> seen(2 * items_.size());  // So that no insertion throws.
    std::erase_if(items_, [&](const Item& item) {
      if (seen.insert(item.handle).second) return false;
      item.handle->ReleaseWeak();
      return true;
    });
    tidy_at_ = std::max(kFirstTidy, 2 * items_.size());
  }

  static constexpr size_t kFirstTidy = 256;
  static inline thread_local constinit HeldList* current_ = nullptr;

  std::vector<Item> items_;
  size_t tidy_at_ = kFirstTidy;
};

NodeRefs HeldByThisThread(const Context& context, Held which) {
  HeldList* const list = HeldList::OfThisThread();
  return list == nullptr ? NodeRefs() : list->Pending(context, which);
}

void NoteWrite() {
  if (HeldList* const list = HeldList::OfThisThread()) list->follows_write = true;
}

void Handle::List() { HeldList::Add(*this, true); }

[[gnu::noinline]] Tensor Handle::ReadIndirect(bool with_tape, BorrowedOperands* borrowed) const {
  if (failure_) throw EarlierError(*failure_);
  Tensor value = alias()->Read(borrowed);
  return with_tape ? value : value.Detached();
}

Tensor Handle::Peek() const noexcept {
  Tensor value;
  if (!failure_) Quietly([&] { value = alias() ? alias()->Peek() : cached(); });
  return value;
}

[[gnu::flatten]] void Handle::Release() {
  // Most handles have one owner and are in no other thread's list, so no other thread sees them.
  const uint64_t counts = counts_.load(std::memory_order_acquire);
  const bool alone = counts == kStrong + kWeak ||
                     (counts == kStrong + 2 * kWeak && HeldList::TryRemoveRecent(*this));
  if (!alone && counts_.fetch_sub(kStrong, std::memory_order_acq_rel) % kWeak != kStrong) return;
  if (Handle* const master = master_copy_.load(std::memory_order_relaxed)) master->Release();
  delete alias_.load(std::memory_order_relaxed);
  if (value_ && (!alone || value_.node->references() > 1))
    value_.node->handles.fetch_sub(weight(), std::memory_order_relaxed);
  if (alone) {
    delete this;
    return;
  }
  Tensor last;
  {
    const std::lock_guard lock(lock_);
    std::swap(last, value_);
  }
  ReleaseWeak();
}

void Handle::ReleaseWeak() {
  if (counts_.fetch_sub(kWeak, std::memory_order_acq_rel) == kWeak) delete this;
}

Handle& Handle::MasterCopy(const Tensor& first) {
  if (master_copy_.load() == nullptr) {
    auto* const made = new Handle(Tensor(first), false);
    if (Handle* none = nullptr; !master_copy_.compare_exchange_strong(none, made)) made->Release();
  }
  return *master_copy_.load();
}

void Handle::Hold() {
  if (failure_) return;
  if (const Alias* const alias = this->alias()) return alias->Hold();
  HeldList::Add(*this);
  const std::lock_guard lock(lock_);
  if (value_) value_.node->handles.fetch_add(Node::kHeld - weight(), std::memory_order_relaxed);
  held_ = true;
}

Tensor Handle::Exchange(Tensor value) {
  if (failure_) throw EarlierError(*failure_);
  HeldList::Add(*this);
  if (const std::lock_guard lock(lock_); alias() == nullptr) {
    value.node->handles.fetch_add(Node::kHeld, std::memory_order_relaxed);
    value_.node->handles.fetch_sub(weight(), std::memory_order_relaxed);
    held_ = true;
    NoteType(value);
    std::swap(value, value_);
    return value;
  }
  return alias()->Exchange(std::move(value));
}

void Handle::RequireWritableInBody() const {
  if (RecordingBody::active() && body_ != RecordingBody::current())
    Fail(ErrorCode::kValue, "a loop's body that is recorded once cannot write to an outside array");
}

Tensor Handle::Assign(Tensor value) {
  if (alias() == nullptr) RequireWritableInBody();
  if (const Failure failed = KnownFailure(value.node)) throw EarlierError(*failed);
  value = AfterAssignment(Read(is_leaf()), std::move(value));
  return Exchange(std::move(value));
}

Tensor Handle::AfterAssignment(const Tensor& current, Tensor value) const {
  if (current.place().context != value.place().context) {
    Fail(ErrorCode::kValue, "the target and the value belong to different contexts");
  }
  if (value.node->is_host_scalar) {
    const ir::DType dtype = ResultType(current, value);
    value = Coerce(std::move(value), dtype);
  }
  if (value.node->is_uncommitted) value = ToDevice(value, current.place());
  return is_leaf() ? MakeLeaf(value, current.tape) : value;
}

bool Handle::is_held() const {
  const std::lock_guard lock(lock_);
  return held_;
}

Tensor Handle::cached() const {
  const std::lock_guard lock(lock_);
  return value_;
}

Tensor Handle::SwapCache(Tensor value, bool is_direct) {
  const std::lock_guard lock(lock_);
  if (value) value.node->handles.fetch_add(weight(), std::memory_order_relaxed);
  if (value_) value_.node->handles.fetch_sub(weight(), std::memory_order_relaxed);
  is_direct_ = is_direct;
  std::swap(value, value_);
  return value;
}

bool Handle::TryJoin(Alias& alias, const Tensor& value) {
  const std::lock_guard lock(lock_);
  if (this->alias() || value_.node.get() != value.node.get() ||
      value_.tape.get() != value.tape.get()) {
    return false;
  }
  Join(alias);
  return true;
}

Tensor MakeLeaf(const Tensor& x, const TapeRef& replaced) {
  static std::atomic<int64_t> last_leaf_id = 0;
  if (!IsFloat(x.dtype()))
    Fail(ErrorCode::kType, "only real floats have gradients, not ", x.Describe());
  Tensor leaf{Cast(x.Detached(), x.dtype()).node, TapeRef::Adopt(new TapeEntry)};
  leaf.tape->leaf_id = replaced ? replaced->leaf_id : ++last_leaf_id;
  leaf.tape->body = replaced ? replaced->body : RecordingBody::current();
  return leaf;
}

}  // namespace stitchjit::capture
