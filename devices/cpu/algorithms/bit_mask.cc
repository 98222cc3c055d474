#include "devices/cpu/algorithms/bit_mask.h"

#ifdef __SSE2__
#include <emmintrin.h>
#endif

#include <bit>
#include <cstring>
#include <numeric>
#include <type_traits>

#include "devices/cpu/algorithms/simd.h"

namespace stitchjit::devices::cpu {
namespace {

constexpr int64_t kWordBits = 64;
constexpr int64_t kBlockWords = 32;  // A block of the widest elements fits in the first cache.
constexpr int64_t kBlock = kBlockWords * kWordBits;
constexpr uint64_t kFull = UINT64_MAX;

template <int64_t kValue>
constexpr std::integral_constant<int64_t, kValue> kConstant;

uint64_t PackWord(const std::byte* bools) {
  uint64_t zeros = 0;
#ifdef __SSE2__
  for (int first = 0; first < kWordBits; first += sizeof(__m128i)) {
    const __m128i bytes = _mm_loadu_si128(reinterpret_cast<const __m128i*>(bools + first));
    zeros |= static_cast<uint64_t>(_mm_movemask_epi8(_mm_cmpeq_epi8(bytes, __m128i{}))) << first;
  }
#else
  for (int i = 0; i < kWordBits; ++i) zeros |= uint64_t{bools[i] == std::byte{0}} << i;
#endif
  return ~zeros;
}

uint64_t PackRest(Bools fewer) {
  std::byte padded[kWordBits] = {};
  std::ranges::copy(fewer, padded);
  return PackWord(padded);
}

// Calls visit(width) with a constant, so that copying one element is a load and a store.
void WithWidth(int width, auto visit) {
  width == 1   ? visit(kConstant<1>)
  : width == 2 ? visit(kConstant<2>)
  : width == 4 ? visit(kConstant<4>)
               : visit(kConstant<8>);
}

}  // namespace

bool Contains(Bools bools, bool value) {
  if (!value) return std::memchr(bools.data(), 0, bools.size()) != nullptr;
  // If the first byte is 0 and each equals the next, all are 0.
  return !bools.empty() && (bools[0] != std::byte{0} ||
                            std::memcmp(bools.data(), &bools[0] + 1, bools.size() - 1) != 0);
}

int64_t CountTrue(Bools bools) {
  return Vectorized([=] {
    const size_t whole = bools.size() / kWordBits * kWordBits;
    int64_t count = 0;
    for (size_t i = 0; i < whole; i += kWordBits) count += std::popcount(PackWord(&bools[i]));
    return count + std::popcount(PackRest(bools.subspan(whole)));
  });
}

BitMask::BitMask(Bools bools) : size_(std::ssize(bools)), words_(size_ / kWordBits + 1) {
  Vectorized([&, words = absl::MakeSpan(words_)] {
    const int64_t whole = size_ / kWordBits;
    for (int64_t i = 0; i < whole; ++i) words[i] = PackWord(bools.data() + i * kWordBits);
    words.back() = PackRest(bools.subspan(whole * kWordBits));

    int64_t count = 0;
    for (size_t first = 0; first < words.size(); first += kBlockWords) {
      counts_.push_back(count);
      for (const uint64_t word : words.subspan(first, kBlockWords)) count += std::popcount(word);
    }
    counts_.push_back(count);
  });
}

// Calls visit(position, rank, length) on runs of true elements, where `rank` counts the true
// elements before `position`. Before the runs of each block it calls begin_block(position, length).
void BitMask::ForEachRun(const Resources& resources, auto begin_block, auto visit) const {
  resources.ForEachPart(std::ssize(counts_) - 1, [&](int64_t, int64_t begin, int64_t end) {
    Vectorized([=, size = size_, words = absl::MakeSpan(words_), first_rank = counts_[begin]] {
      int64_t rank = first_rank;
      for (int64_t block = begin; block < end; ++block) {
        int64_t position = block * kBlock;
        begin_block(position, std::min(kBlock, size - position));
        for (uint64_t word : words.subspan(block * kBlockWords, kBlockWords)) {
          if (word == kFull) {
            visit(position, std::exchange(rank, rank + kWordBits), kConstant<kWordBits>);
          } else {
            for (; word != 0; word &= word - 1)
              visit(position + std::countr_zero(word), rank++, kConstant<1>);
          }
          position += kWordBits;
        }
      }
    });
  });
}

void BitMask::Positions(const Resources& resources, int64_t* positions) const {
  ForEachRun(
      resources, [](int64_t, int64_t) {},
      [=](int64_t position, int64_t rank, auto length) {
        std::iota(positions + rank, positions + rank + length, position);
      });
}

void BitMask::Compress(const Resources& resources, int width, const std::byte* all,
                       std::byte* picked) const {
  WithWidth(width, [&](auto bytes) {
    ForEachRun(
        resources, [](int64_t, int64_t) {},
        [=](int64_t position, int64_t rank, auto length) {
          CopyFixed<length * bytes>(picked + rank * bytes, all + position * bytes);
        });
  });
}

void BitMask::Expand(const Resources& resources, int width, const std::byte* base,
                     const std::byte* picked, std::byte* all) const {
  WithWidth(width, [&](auto bytes) {
    ForEachRun(
        resources,
        [=](int64_t position, int64_t length) {
          if (all != base)
            std::memcpy(all + position * bytes, base + position * bytes, length * bytes);
        },
        [=](int64_t position, int64_t rank, auto length) {
          CopyFixed<length * bytes>(all + position * bytes, picked + rank * bytes);
        });
  });
}

}  // namespace stitchjit::devices::cpu
