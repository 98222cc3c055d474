// Hash tables that only grow, for planning. Unlike HashMap they allocate nothing for each item, and
// unlike Abseil's they survive a failed allocation.
#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>
#include <vector>

#include "absl/hash/hash.h"

namespace stitchjit {

// Numbers distinct items, in the order in which they first arrive.
template <typename T>
class Interner {
 public:
  // Call before the first item.
  void Reserve(size_t count) { Rehash(std::bit_ceil(2 * count + 1)); }

  // Returns the item's number, and whether it is new. References to items do not survive this.
  template <typename Item = T>
  std::pair<int32_t, bool> Insert(Item&& item) {
    if (2 * items_.size() >= buckets_.size()) Rehash(std::max<size_t>(64, 4 * buckets_.size()));
    const auto hash = static_cast<uint32_t>(absl::Hash<T>()(item));
    Bucket& bucket = Probe(hash, [&](int32_t number) { return items_[number] == item; });
    if (bucket.number >= 0) return {bucket.number, false};
    items_.push_back(std::forward<Item>(item));
    bucket = {hash, size() - 1};
    return {bucket.number, true};
  }

  const T& operator[](int32_t number) const { return items_[number]; }
  const std::vector<T>& items() const { return items_; }
  int32_t size() const { return static_cast<int32_t>(items_.size()); }
  std::vector<T> Finish() && { return std::move(items_); }

 private:
  struct Bucket {
    uint32_t hash = 0;
    int32_t number = -1;
  };

  // The bucket that matches, or else the empty one where its item belongs.
  Bucket& Probe(uint32_t hash, auto matches) {
    for (size_t place = hash;; ++place) {
      Bucket& bucket = buckets_[place & (buckets_.size() - 1)];
      if (bucket.number < 0 || (bucket.hash == hash && matches(bucket.number))) return bucket;
    }
  }

  void Rehash(size_t size) {
    items_.reserve(size / 2);
    for (const Bucket& old : std::exchange(buckets_, std::vector<Bucket>(size))) {
      if (old.number >= 0) Probe(old.hash, [](int32_t) { return false; }) = old;
    }
  }

  std::vector<T> items_;
  std::vector<Bucket> buckets_;
};

// Remembers the results of a function.
template <typename Key, typename Result>
class Memo {
 public:
  // Calls `compute` if the key is new. That may use the memo for other keys. If it throws, the memo
  // must be discarded.
  Result Get(const Key& key, auto compute) {
    const auto [number, is_new] = keys_.Insert(key);
    if (!is_new) return results_[number];
    results_.emplace_back();
    Result result = compute();
    return results_[number] = std::move(result);
  }

 private:
  Interner<Key> keys_;
  std::vector<Result> results_;
};

}  // namespace stitchjit
