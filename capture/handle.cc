#include "capture/handle.h"

#include <algorithm>
#include <utility>
#include <vector>

#include "absl/container/flat_hash_set.h"
#include "capture/autodiff.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/placement.h"
#include "capture/to_host.h"

namespace stitchjit::capture {

// One thread's held handles whose values may be pending.
class HeldList {
 public:
  // Null while the thread is ending.
  static HeldList* OfThisThread() {
    static thread_local HeldList list;
    return ended_ ? nullptr : &list;
  }

  HeldList() = default;
  HeldList(const HeldList&) = delete;
  HeldList& operator=(const HeldList&) = delete;
  ~HeldList() {
    ended_ = true;
    for (const Item& item : items_) Forget(*item.handle);
  }

  static void Add(Handle& handle) {
    HeldList* const list = OfThisThread();
    if (list == nullptr || handle.listed_by_.load(std::memory_order_relaxed) == list) return;
    if (list->items_.size() >= list->tidy_at_) list->Tidy();
    list->items_.push_back({&handle});
    handle.counts_.fetch_add(Handle::kWeak, std::memory_order_relaxed);
    handle.listed_by_.store(list, std::memory_order_relaxed);
  }

  NodeRefs Pending(const Context& context, Held which) {
    NodeRefs nodes;
    nodes.reserve(items_.size());  // So that pruning cannot be interrupted.
    Prune([&](Item& item, NodeRef node) {
      if (node->place->context != &context) return;
      if (std::exchange(item.passed_over, true) || which == Held::kAll)
        nodes.push_back(std::move(node));
    });
    return nodes;
  }

 private:
  struct Item {
    Handle* handle;
    bool passed_over = false;
  };

  static NodeRef PendingValue(const Handle& handle) {
    const Handle::Lock lock(handle);
    const NodeRef& node = handle.value_.node;
    return node && !node->is_settled() ? node : NodeRef();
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

  // A handle knows only the last list that took it, so threads that take turns add it again.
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
  static inline thread_local constinit bool ended_ = false;

  std::vector<Item> items_;
  size_t tidy_at_ = kFirstTidy;
};

NodeRefs HeldByThisThread(const Context& context, Held which) {
  HeldList* const list = HeldList::OfThisThread();
  return list == nullptr ? NodeRefs() : list->Pending(context, which);
}

void Handle::List() { HeldList::Add(*this); }

void Handle::Rethrow() const { throw EarlierError(*failure_); }

[[gnu::flatten]] void Handle::Release() {
  // Most handles have one owner and are in no list, and then nobody else can be looking.
  const bool alone = counts_.load(std::memory_order_acquire) == kStrong + kWeak;
  if (!alone && counts_.fetch_sub(kStrong, std::memory_order_acq_rel) % kWeak != kStrong) return;
  if (Handle* const companion = companion_.load(std::memory_order_relaxed)) companion->Release();
  if (value_ && (!alone || value_.node->references() > 1))
    value_.node->handles.fetch_sub(weight(), std::memory_order_relaxed);
  if (alone) {
    delete this;
    return;
  }
  Tensor last;
  {
    const Lock lock(*this);
    std::swap(last, value_);
  }
  ReleaseWeak();
}

void Handle::ReleaseWeak() {
  if (counts_.fetch_sub(kWeak, std::memory_order_acq_rel) == kWeak) delete this;
}

Handle& Handle::Companion(const Tensor& first) {
  if (companion_.load() == nullptr) {
    auto* const made = new Handle(Tensor(first), false);
    if (Handle* none = nullptr; !companion_.compare_exchange_strong(none, made)) made->Release();
  }
  return *companion_.load();
}

void Handle::Hold() {
  if (failure_) return;
  HeldList::Add(*this);
  const Lock lock(*this);
  value_.node->handles.fetch_add(Node::kHeld - weight(), std::memory_order_relaxed);
  held_ = true;
}

Tensor Handle::Exchange(Tensor value) {
  if (failure_) Rethrow();
  HeldList::Add(*this);
  value.node->handles.fetch_add(Node::kHeld, std::memory_order_relaxed);
  const Lock lock(*this);
  value_.node->handles.fetch_sub(weight(), std::memory_order_relaxed);
  held_ = true;
  std::swap(value, value_);
  return value;
}

Tensor Handle::Assign(Tensor value) {
  if (const Failure failed = KnownFailure(value.node)) throw EarlierError(*failed);
  const Tensor current = Read(is_leaf_);
  if (current.place().context != value.place().context) {
    Fail(ErrorCode::kValue, "the target and the value belong to different contexts");
  }
  if (value.node->is_host_scalar) {
    const ir::DType dtype = ResultType(current, value);
    value = Coerce(std::move(value), dtype);
  }
  if (value.node->follows) value = ToDevice(value, current.place());
  return Exchange(is_leaf_ ? MakeLeaf(value, current.tape) : std::move(value));
}

}  // namespace stitchjit::capture
