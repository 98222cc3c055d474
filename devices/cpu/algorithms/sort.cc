// Elements become signed integers, or words, that order as they do. A long line is first split into
// buckets that fit in the cache, and WordSorter sorts those. A selection skips the buckets and bins
// that hold no wanted rank.
#include "devices/cpu/algorithms/sort.h"

#include <array>
#include <atomic>
#include <vector>

#include "devices/cpu/algorithms/keys.h"
#include "devices/cpu/algorithms/word_sorter.h"

namespace stitchjit::devices::cpu {
namespace {

constexpr int64_t kLongLine = 32768;

// What is particular to one sort of one line.
template <typename Word>
struct Job {
  int64_t length;
  const Ranks& wanted;
  // Makes the words of a range of the line. Called on any thread, and more than once.
  absl::FunctionRef<void(Interval range, Word* words)> read;
  // Called once on each sorted range of the result.
  absl::FunctionRef<void(Interval range, WordSorter<Word>& sorter)> finish;
  int tie_bits = 0;  // Words that differ only in so many low bits reach `finish` together.
};

// Maps words to buckets in order. A table of equal cells, filled from a sample, gives the buckets
// similar sizes even where the words are far from uniform, as the bits of floats are.
template <typename Word>
class Buckets {
 public:
  Buckets(const Resources& resources, const Job<Word>& job)
      : count_(std::min<int64_t>(job.length / kWordsPerBucket, kMostBuckets)), memory_(resources) {
    std::vector<Word> sample(kRun * count_);
    for (int64_t run = 0; run < count_; ++run) {
      const int64_t first = job.length / count_ * run;
      job.read({first, first + kRun}, &sample[kRun * run]);
    }
    WordSorter<Word>(resources).Sort(sample.data(), {0, std::ssize(sample)}, {INT64_MAX});
    const Word low = sample[kOutliers] >> job.tie_bits << job.tie_bits;
    const Word high = sample.end()[-1 - kOutliers];
    const int bits = std::bit_width(Distance(low, high));
    cells_ = {low, high, std::max(bits - kCellBits, job.tie_bits)};
    table_ = memory_.Take(int64_t{1} << kCellBits);
    size_t filled = 0;
    for (int64_t bucket = 0; bucket < count_; ++bucket) {
      const size_t end = cells_.Of(sample[kRun * bucket + kRun - 1]) + 1;
      std::fill(table_ + std::exchange(filled, end), table_ + end, bucket);
    }
  }

  int64_t count() const { return count_; }

  // Calls visit(part, words, count, bucket_of) on all the words of the line, a block at a time.
  void ForEachBlock(const Resources& resources, const Job<Word>& job, auto visit) const {
    resources.ForEachPart(job.length, [&](int64_t part, int64_t begin, int64_t end) {
      constexpr int64_t kBlock = 512;
      Word words[kBlock];
      for (int64_t count; (count = std::min(kBlock, end - begin)) > 0; begin += count) {
        job.read({begin, begin + count}, words);
        Vectorized([&, count, cells = cells_, table = table_] {
          uint32_t cell[kBlock];
          for (int64_t i = 0; i < count; ++i) cell[i] = cells.Of(words[i]);
          visit(part, words, count, [&](int64_t i) { return table[cell[i]]; });
        });
      }
    });
  }

 private:
  struct Cells {
    Word low, high;
    int shift;

    size_t Of(Word word) const {
      const Word raised = word < low ? low : word;
      return Distance(low, raised > high ? high : raised) >> shift;
    }
  };

  static constexpr int64_t kWordsPerBucket = 2048;
  static constexpr int64_t kMostBuckets = 1024;
  static constexpr int64_t kRun = 8;  // Words in the sample for each bucket.
  static constexpr int64_t kOutliers = 4;
  static constexpr int kCellBits = 17;

  int64_t count_;
  Scratch<uint16_t> memory_;
  Cells cells_;
  uint16_t* table_;  // The bucket of each cell.
};

template <typename Word>
void SortLongLine(const Resources& resources, const Job<Word>& job, Word* words) {
  const Buckets<Word> buckets(resources, job);
  const int64_t parts = resources.PartsOf(job.length);
  std::vector<uint32_t> next(parts * buckets.count());  // By part and bucket.
  const auto next_of = [&](int64_t part) { return &next[part * buckets.count()]; };
  buckets.ForEachBlock(resources, job,
                       [&](int64_t part, const Word*, int64_t count, auto bucket_of) {
                         CountBins(count, bucket_of, next_of(part));
                       });

  std::vector<Interval> ranges;
  std::vector<uint8_t> is_wanted(buckets.count());
  int64_t start = 0, wanted_words = 0;
  for (int64_t bucket = 0; bucket < buckets.count(); ++bucket) {
    const int64_t begin = start;
    for (int64_t part = 0; part < parts; ++part)
      start += std::exchange(next_of(part)[bucket], start);
    if (start == begin || !job.wanted.Overlap({begin, start})) continue;
    is_wanted[bucket] = true;
    wanted_words += ranges.emplace_back(Interval{begin, start}).size();
  }
  const auto fill = [&](int64_t part, const Word* block, int64_t count, auto bucket_of) {
    uint32_t* const places = next_of(part);
    if (wanted_words > job.length / 8) return FillBins(block, count, bucket_of, places, words);
    const uint8_t* const wanted = is_wanted.data();
    for (int64_t i = 0; i < count; ++i) {
      if (wanted[bucket_of(i)] != 0) [[unlikely]]
        words[places[bucket_of(i)]++] = block[i];
    }
  };
  buckets.ForEachBlock(resources, job, fill);

  resources.ForEachPart(std::ssize(ranges), [&](int64_t, int64_t begin, int64_t end) {
    WordSorter<Word> sorter(resources);
    for (const Interval range : absl::MakeSpan(ranges).subspan(begin, end - begin)) {
      sorter.Sort(words, range, job.wanted);
      job.finish(range, sorter);
    }
  });
}

// Sorts one line after another.
template <typename Word>
struct LineSorter {
  explicit LineSorter(const Resources& given) : resources(given), sorter(given), line(given) {}

  // Leaves the word of each wanted rank in its place. The other places may hold anything.
  void Run(const Job<Word>& job, Word* words) {
    if (job.length >= kLongLine) return SortLongLine(resources, job, words);
    job.read({0, job.length}, words);
    sorter.Sort(words, {0, job.length}, job.wanted);
    job.finish({0, job.length}, sorter);
  }

  const Resources& resources;
  WordSorter<Word> sorter;
  Scratch<Word> line;  // For a caller that keeps only part of the result.
};

// Calls visit(sorter, line) for each line. The threads share the lines, or else each long line.
template <typename Word>
void ForEachLine(const Resources& resources, const Lines& lines, auto visit) {
  const bool shares_each = lines.length >= kLongLine && lines.count < 4 * resources.threads();
  const Resources alone = resources.OneThread();
  (shares_each ? alone : resources)
      .ForEachPart(lines.count, [&](int64_t, int64_t begin, int64_t end) {
        LineSorter<Word> sorter(shares_each ? resources : alone);
        for (int64_t line = begin; line < end; ++line) visit(sorter, line);
      });
}

// Copies the zeros and NaNs, whose keys lost their signs, to their places in the sorted line.
template <typename Word>
void RestoreAmbiguous(Keys<Word> keys, absl::Span<const Word> line, Word* sorted) {
  for (const Word key : keys.ambiguous()) {
    Word* to = sorted + std::ranges::count_if(line, [=](Word x) { return keys.Encode(x) < key; });
    std::ranges::copy_if(line, to, [=](Word x) { return keys.Encode(x) == key; });
  }
}

template <typename Word>
void SortElements(LineSorter<Word>& sorter, Keys<Word> keys, absl::Span<const Word> line,
                  const Ranks& wanted, Word* sorted) {
  std::atomic<bool> loses_bits = false;
  const auto read = [=, &loses_bits](Interval range, Word* words) {
    const Word lost = Vectorized([=] {
      Word changed = 0;
      for (int64_t i = 0; i < range.size(); ++i) {
        const Word bits = line[range.begin + i];
        changed |= keys.Decode(words[i] = keys.Encode(bits)) ^ bits;
      }
      return changed;
    });
    if (lost != 0) loses_bits.store(true, std::memory_order_relaxed);
  };
  const auto finish = [=](Interval range, WordSorter<Word>&) {
    Vectorized([=] {
      for (int64_t i = range.begin; i < range.end; ++i) sorted[i] = keys.Decode(sorted[i]);
    });
  };
  sorter.Run({std::ssize(line), wanted, read, finish}, sorted);
  if (loses_bits) Vectorized([&] { RestoreAmbiguous(keys, line, sorted); });
}

// Each word is a key followed by a position, so all words differ and the sort is stable. If both do
// not fit, the key loses its low bits, and words that tie without those are sorted again by them.
template <typename Element>
void SortPositions(LineSorter<int64_t>& sorter, Keys<Element> keys, absl::Span<const Element> line,
                   int64_t kept, int64_t* words) {
  const int position_bits = std::bit_width(line.size() - 1);
  const int64_t position_mask = (int64_t{1} << position_bits) - 1;
  const auto spread = [=] {
    Element bits = 0;
    for (const Element x : line)
      bits |= keys.Encode(x) ^ keys.Encode(x) >> std::numeric_limits<Element>::digits;
    return std::bit_width(static_cast<uint64_t>(bits));
  };
  const int dropped =
      sizeof(Element) == 4 ? 0 : std::max<int>(Vectorized(spread) + position_bits - 63, 0);
  const auto read = [=](Interval range, int64_t* to) {
    Vectorized([=] {
      for (int64_t i = range.begin; i < range.end; ++i) {
        const int64_t key = keys.Encode(line[i]);
        to[i - range.begin] = (key << (position_bits - dropped) & ~position_mask) | i;
      }
    });
  };
  const auto break_ties = [&](Interval range, WordSorter<int64_t>& again) {
    const auto ties = [&](int64_t a, int64_t b) { return (a ^ b) >> position_bits == 0; };
    int64_t* const end = words + range.end;
    for (int64_t* run = words + range.begin; (run = std::adjacent_find(run, end, ties)) != end;) {
      int64_t* const after = std::find_if(run, end, [&](int64_t x) { return !ties(*run, x); });
      for (int64_t& word : absl::MakeSpan(run, after)) {
        word &= position_mask;
        word |= (keys.Encode(line[word]) & position_mask) << position_bits;
      }
      if (!std::is_sorted(run, after)) again.Sort(run, {0, after - run}, {INT64_MAX});
      run = after;
    }
  };
  const auto finish = [&](Interval range, WordSorter<int64_t>& again) {
    if (dropped > 0) break_ties(range, again);
    for (int64_t i = range.begin; i < range.end; ++i) words[i] &= position_mask;
  };
  const Ranks wanted = {kept};
  sorter.Run({std::ssize(line), wanted, read, finish, position_bits}, words);
}

}  // namespace

void Sort(const Resources& resources, const Lines& lines, bool descending, std::byte* sorted) {
  WithElements(lines, descending, [&]<typename Word>(Keys<Word> keys, auto line_at) {
    ForEachLine<Word>(resources, lines, [&](LineSorter<Word>& sorter, int64_t line) {
      SortElements(sorter, keys, line_at(line), {lines.length},
                   reinterpret_cast<Word*>(sorted) + line * lines.length);
    });
  });
}

void ArgSort(const Resources& resources, const Lines& lines, bool descending, int64_t kept,
             int64_t* positions) {
  WithElements(lines, descending, [&](auto keys, auto line_at) {
    ForEachLine<int64_t>(resources, lines, [&](LineSorter<int64_t>& sorter, int64_t line) {
      int64_t* const result = positions + line * kept;
      int64_t* const words = kept == lines.length ? result : sorter.line.Take(lines.length);
      SortPositions(sorter, keys, line_at(line), kept, words);
      if (words != result) std::copy_n(words, kept, result);
    });
  });
}

void Select(const Resources& resources, const Lines& lines, absl::Span<const int64_t> ranks,
            std::byte* selected) {
  absl::InlinedVector<int64_t, 8> places;
  for (const int64_t rank : ranks) {
    if (rank < -lines.length || rank >= lines.length)
      Fail(ErrorCode::kIndex, "rank ", rank, " is out of range for an axis of size ", lines.length);
    places.push_back(rank < 0 ? rank + lines.length : rank);
  }
  auto ascending = places;
  std::ranges::sort(ascending);
  WithElements(lines, false, [&]<typename Word>(Keys<Word> keys, auto line_at) {
    ForEachLine<Word>(resources, lines, [&](LineSorter<Word>& sorter, int64_t line) {
      Word* const sorted = sorter.line.Take(lines.length);
      SortElements(sorter, keys, line_at(line), {.others = ascending}, sorted);
      std::ranges::transform(places, reinterpret_cast<Word*>(selected) + line * ranks.size(),
                             [&](int64_t rank) { return sorted[rank]; });
    });
  });
}

}  // namespace stitchjit::devices::cpu
