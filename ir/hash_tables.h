// The library's hash tables: the standard ones, with Abseil's hashes.
//
// Abseil's own tables are corrupted if growth runs out of memory, so use them only at a known size.
#pragma once

#include <unordered_map>
#include <unordered_set>

#include "absl/hash/hash.h"

namespace stitchjit {

template <typename Key, typename Value>
using HashMap = std::unordered_map<Key, Value, absl::Hash<Key>>;

template <typename Key>
using HashSet = std::unordered_set<Key, absl::Hash<Key>>;

}  // namespace stitchjit
