// Sorts signed integers that fit in the cache, on one thread.
//
// The words are distributed into about as many bins as there are words, by their leading bits. That
// leaves them nearly sorted, and one pass of insertion finishes the job. Only a crowded bin is
// distributed again. Next to no branch depends on the order of the data.
#pragma once

#include <algorithm>
#include <bit>
#include <limits>
#include <type_traits>

#include "absl/container/inlined_vector.h"
#include "devices/cpu/algorithms/resources.h"
#include "devices/cpu/algorithms/simd.h"

namespace stitchjit::devices::cpu {

struct Interval {
  int64_t begin, end;

  int64_t size() const { return end - begin; }
};

// The positions in a sorted line whose elements are needed.
struct Ranks {
  int64_t leading = 0;                    // All below this,
  absl::Span<const int64_t> others = {};  // and these, which ascend.

  bool Overlap(Interval range) const {
    if (range.begin < leading) return true;
    const auto* const next = std::ranges::lower_bound(others, range.begin);
    return next != others.end() && *next < range.end;
  }
};

// high - low, which cannot overflow.
template <typename Word>
std::make_unsigned_t<Word> Distance(Word low, Word high) {
  return static_cast<std::make_unsigned_t<Word>>(high) - low;
}

// In these two, bin_of takes the position of a word.
void CountBins(int64_t count, auto bin_of, uint32_t* counts) {
  InBatches(count, [&](int64_t first, auto size) {
    size_t bins[size];
    for (int i = 0; i < size; ++i) bins[i] = bin_of(first + i);
    for (int i = 0; i < size; ++i) ++counts[bins[i]];
  });
}

// Appends each word to its bin. `next` has each bin's position in `to`.
template <typename Word>
void FillBins(const Word* words, int64_t count, auto bin_of, uint32_t* next, Word* to) {
  InBatches(count, [&](int64_t first, auto size) {
    size_t places[size];
    for (int i = 0; i < size; ++i) places[i] = bin_of(first + i);
    for (int i = 0; i < size; ++i) places[i] = next[places[i]]++;
    Word batch[size];
    for (int i = 0; i < size; ++i) batch[i] = words[first + i];
    for (int i = 0; i < size; ++i) to[places[i]] = batch[i];
  });
}

template <typename Word>
class WordSorter {
 public:
  explicit WordSorter(const Resources& resources) : spare_(resources), counts_(resources) {}

  // Sorts words[range], at least so far that each of the `wanted` ranks has its word.
  [[gnu::noinline]] void Sort(Word* words, Interval range, const Ranks& wanted) {
    Vectorized([&] {
      for (crowded_.push_back(range); !crowded_.empty();) {
        const Interval next = crowded_.back();
        crowded_.pop_back();
        if (!wanted.Overlap(next)) continue;
        if (next.size() <= kWindow + 1) {
          Insert(words + next.begin, next.size(), words + next.begin);
        } else if (next.size() <= kMostRanked) {
          SortByRank(words + next.begin, next.size());
        } else {
          Distribute(words + next.begin, next);
        }
      }
    });
  }

 private:
  static constexpr int64_t kMostRanked = 128;
  static constexpr uint32_t kMostInserted = 12;
  static constexpr int64_t kWindow = 3;
  static constexpr int kMostBinBits = 15;
  static constexpr Word kLeast = std::numeric_limits<Word>::min();

  // Compares all pairs. Equal words have one rank, and the gap after it is filled afterwards.
  static void SortByRank(Word* words, int64_t count) {
    constexpr int kVectors = 16 / kLanes<Word>;
    constexpr int kBlock = kVectors * kLanes<Word>;
    Word given[kMostRanked], ranks[kMostRanked];
    for (int64_t first = 0; first < count; first += kBlock) {
      for (int i = 0; i < kBlock; ++i) given[first + i] = first + i < count ? words[first + i] : 0;
    }
    for (int64_t first = 0; first < count; first += kBlock) {
      const auto* const mine = reinterpret_cast<const Unaligned<Word>*>(given + first);
      Vector<Word> smaller[kVectors];
      for (auto& one : smaller) one = Vector<Word>{};
      for (int64_t other = 0; other < count; ++other) {
        for (int i = 0; i < kVectors; ++i) smaller[i] -= mine[i].vector > words[other];
      }
      for (int i = 0; i < kVectors; ++i)
        reinterpret_cast<Unaligned<Word>*>(ranks + first)[i].vector = smaller[i];
    }
    Word total = 0;
    for (int64_t i = 0; i < count; ++i) total += ranks[i];
    const bool has_ties = total != count * (count - 1) / 2;
    if (has_ties) std::fill_n(words, count, kLeast);
    InBatches(count, [&](int64_t first, auto size) {
      Word places[size], batch[size];
      for (int i = 0; i < size; ++i) places[i] = ranks[first + i], batch[i] = given[first + i];
      for (int i = 0; i < size; ++i) words[places[i]] = batch[i];
    });
    Word last = kLeast;
    for (int64_t i = 0; has_ties && i < count; ++i) words[i] = last = std::max(last, words[i]);
  }

  // An insertion sort. The three greatest words so far are in registers, so a word that moves
  // no further back than those takes no branch.
  static void Insert(const Word* from, int64_t count, Word* to) {
    const auto order = [](Word& low, Word& high) {
      const Word least = low < high ? low : high;
      high ^= low ^ least;
      low = least;
    };
    Word a = kLeast, b = kLeast, c = kLeast, last = kLeast;
    for (int64_t i = 0; i < count; ++i) {
      Word word = from[i];
      order(word, a), order(a, b), order(b, c);
      int64_t place = i - kWindow;
      if (word < last) [[unlikely]] {
        for (; place > 0 && word < to[place - 1]; --place) to[place] = to[place - 1];
      } else {
        last = word;
      }
      if (place >= 0) to[place] = word;
    }
    if (count > 2) to[count - 3] = a;
    if (count > 1) to[count - 2] = b;
    if (count > 0) to[count - 1] = c;
  }

  // `words` is the start of `range`. Adds the bins that are left unsorted to `crowded_`.
  void Distribute(Word* words, Interval range) {
    const int64_t count = range.size();
    Word low = words[0], high = words[0], descents = 0;
    for (int64_t i = 1; i < count; ++i) {
      low = std::min(low, words[i]);
      high = std::max(high, words[i]);
      descents += words[i] < words[i - 1];
    }
    if (descents == 0) return;
    const int bits = std::min<int>(std::bit_width<uint64_t>(count), kMostBinBits);
    const int shift = std::max<int>(std::bit_width(Distance(low, high)), bits) - bits;
    const auto bin_of = [=](int64_t i) { return Distance(low, words[i]) >> shift; };
    const int64_t bins = (Distance(low, high) >> shift) + 1;
    uint32_t* const next = counts_.Take(bins);
    std::fill_n(next, bins, 0);
    CountBins(count, bin_of, next);

    const size_t first_crowded = crowded_.size();
    uint32_t start = 0;
    for (int64_t bin = 0; bin < bins; ++bin) {
      const uint32_t size = std::exchange(next[bin], start);
      if (size > kMostInserted) [[unlikely]]
        crowded_.push_back({range.begin + start, range.begin + start + size});
      start += size;
    }
    Word* const spare = spare_.Take(count);
    FillBins(words, count, bin_of, next, spare);

    int64_t done = 0;
    for (const Interval bin : absl::MakeSpan(crowded_).subspan(first_crowded)) {
      const int64_t begin = bin.begin - range.begin;
      Insert(spare + done, begin - done, words + done);
      std::copy_n(spare + begin, bin.size(), words + begin);
      done = begin + bin.size();
    }
    Insert(spare + done, count - done, words + done);
  }

  Scratch<Word> spare_;
  Scratch<uint32_t> counts_;
  absl::InlinedVector<Interval, 32> crowded_;
};

}  // namespace stitchjit::devices::cpu
