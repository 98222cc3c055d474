// The pivot is found as by Floyd and Rivest: a sample gives two keys that probably enclose it, and
// only the keys between those are searched further. Each pass is vectorised, and has no branch for
// each element.
#include "devices/cpu/algorithms/partition.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <functional>
#include <limits>
#include <optional>

#include "absl/container/inlined_vector.h"
#include "devices/cpu/algorithms/keys.h"
#include "devices/cpu/algorithms/simd.h"

namespace stitchjit::devices::cpu {
namespace {

constexpr int64_t kLongLine = 32768;  // The threads share a line from this length on.

enum Side { kBelow, kInside, kAbove };
using Counts = std::array<int64_t, 3>;  // By Side.

// The keys from `low` to `high`, inclusive.
template <typename Word>
struct Bracket {
  Word low, high;
};

// Sorts the `length` keys that key_at(i) gives by their side of a bracket, keeping their order.
template <typename Word, typename KeyAt>
class Sides {
 public:
  Sides(const Resources& resources, int64_t length, KeyAt key_at, Bracket<Word> bracket)
      : resources_(resources),
        length_(length),
        key_at_(key_at),
        bracket_(bracket),
        before_(resources.PartsOf(length) + 1) {
    resources.ForEachPart(length, [&](int64_t part, int64_t begin, int64_t end) {
      WithWidestVectors([=, counts = &before_[part + 1]](auto) {
        Word below = 0, above = 0;
        for (int64_t i = begin; i < end; ++i) {
          below += key_at(i) < bracket.low;
          above += key_at(i) > bracket.high;
        }
        *counts = {below, end - begin - below - above, above};
      });
    });
    for (size_t part = 1; part < before_.size(); ++part)
      std::ranges::transform(before_[part], before_[part - 1], before_[part].begin(), std::plus());
  }

  int64_t count(int side) const { return before_.back()[side]; }

  // Calls put(side, place, i) for each key on the sides from `lowest` to `highest`. `place` counts
  // from 0 on each side.
  void Distribute(int lowest, int highest, auto put) const {
    resources_.ForEachPart(length_, [&](int64_t part, int64_t begin, int64_t end) {
      WithWidestVectors([=, key_at = key_at_, bracket = bracket_, first = before_[part]](auto) {
        Counts next = first;
        for (int64_t start = begin; start < end; start += kBits) {
          const Mask size = std::min(kBits, end - start);
          Mask below = 0, above = 0;
          for (Mask i = 0; i < size; ++i) {
            below |= Mask{key_at(start + i) < bracket.low} << i;
            above |= Mask{key_at(start + i) > bracket.high} << i;
          }
          const Mask masks[] = {below, (~Mask{0} >> (kBits - size)) & ~(below | above), above};
          for (int side = lowest; side <= highest; ++side) {
            int64_t place = next[side];
            for (Mask mask = masks[side]; mask != 0; mask &= mask - 1)
              put(side, place++, start + std::countr_zero(mask));
            next[side] = place;
          }
        }
      });
    });
  }

 private:
  using Mask = std::make_unsigned_t<Word>;
  static constexpr int64_t kBits = std::numeric_limits<Mask>::digits;

  const Resources& resources_;
  int64_t length_;
  KeyAt key_at_;
  Bracket<Word> bracket_;
  absl::InlinedVector<Counts, 2> before_;  // The counts before each part, and then in all.
};

// Finds the key of a rank, for one line after another.
template <typename Word>
class PivotFinder {
 public:
  explicit PivotFinder(const Resources& resources) : resources_(resources), room_(resources) {}

  Word Find(int64_t length, int64_t rank, auto key_at) {
    // Data that defeats the samples goes to std::nth_element after so many rounds.
    constexpr int64_t kFewKeys = 16, kMostRounds = 16;
    Word* from = room_.Take(2 * length);
    Word* to = from + length;
    Search search{length, rank};
    if (const auto found = Narrow(resources_, search, key_at, from)) return *found;
    for (int round = 0; round < kMostRounds && search.length > kFewKeys; ++round) {
      const auto kept_at = [from](int64_t i) { return from[i]; };
      if (const auto found = Narrow(resources_.OneThread(), search, kept_at, to)) return *found;
      std::swap(from, to);
    }
    std::nth_element(from, from + search.rank, from + search.length);
    return from[search.rank];
  }

 private:
  struct Search {
    int64_t length, rank;
  };

  // For few keys, sorting a sample costs more than the passes that a bracket would save. The
  // bracket is then one key.
  static Bracket<Word> Guess(Search search, auto key_at) {
    constexpr int64_t kSample = 512, kMargin = 24;  // About two standard deviations.
    const auto [length, rank] = search;
    if (length < 32 * kSample) {
      const Word a = key_at(length / 4), b = key_at(length / 2), c = key_at(length * 3 / 4);
      const Word least = std::min({a, b, c}), most = std::max({a, b, c});
      const Word key = rank < length / 4       ? least
                       : rank > length * 3 / 4 ? most
                                               : a ^ b ^ c ^ least ^ most;
      return {key, key};
    }
    Word sample[kSample];
    for (int64_t i = 0; i < kSample; ++i) sample[i] = key_at(length * i / kSample);
    std::ranges::sort(sample);
    const int64_t centre = rank * kSample / length;
    return {sample[std::max<int64_t>(centre - kMargin, 0)],
            sample[std::min(centre + kMargin, kSample - 1)]};
  }

  // Gives the key if it is found. Otherwise writes the keys that are still candidates to `kept`.
  static std::optional<Word> Narrow(const Resources& resources, Search& search, auto key_at,
                                    Word* kept) {
    const Bracket<Word> bracket = Guess(search, key_at);
    const Sides sides(resources, search.length, key_at, bracket);
    int side = kBelow;
    while (search.rank >= sides.count(side)) search.rank -= sides.count(side++);
    if (side == kInside && bracket.low == bracket.high) return bracket.low;
    sides.Distribute(side, side, [=](int, int64_t place, int64_t i) { kept[place] = key_at(i); });
    search.length = sides.count(side);
    return std::nullopt;
  }

  const Resources& resources_;
  Scratch<Word> room_;
};

// Calls put(place, line, i) to move element i of each line to its place in the whole result.
void PartitionLines(const Resources& resources, const Lines& lines, int64_t rank, auto put) {
  const bool shares_each = lines.length >= kLongLine && lines.count < 4 * resources.threads();
  const Resources alone = resources.OneThread();
  const Resources& within = shares_each ? resources : alone;
  WithElements(lines, false, [&]<typename Word>(Keys<Word> keys, auto line_at) {
    (shares_each ? alone : resources)
        .ForEachPart(lines.count, [&](int64_t, int64_t begin, int64_t end) {
          PivotFinder<Word> finder(within);
          for (int64_t number = begin; number < end; ++number) {
            const Word* const line = line_at(number).data();
            const auto key_at = [=](int64_t i) { return keys.Encode(line[i]); };
            const Word pivot = finder.Find(lines.length, rank, key_at);
            const Sides sides(within, lines.length, key_at, Bracket<Word>{pivot, pivot});
            const int64_t first = number * lines.length, equal = first + sides.count(kBelow);
            const Counts starts = {first, equal, equal + sides.count(kInside)};
            sides.Distribute(kBelow, kAbove, [=](int side, int64_t place, int64_t i) {
              put(starts[side] + place, line, i);
            });
          }
        });
  });
}

}  // namespace

void Partition(const Resources& resources, const Lines& lines, int64_t rank, std::byte* parted) {
  PartitionLines(resources, lines, rank,
                 [=]<typename Word>(int64_t place, const Word* line, int64_t i) {
                   reinterpret_cast<Word*>(parted)[place] = line[i];
                 });
}

void ArgPartition(const Resources& resources, const Lines& lines, int64_t rank,
                  int64_t* positions) {
  PartitionLines(resources, lines, rank,
                 [=](int64_t place, auto*, int64_t i) { positions[place] = i; });
}

}  // namespace stitchjit::devices::cpu
