#include "jit/emit/shuffles.h"

#include <algorithm>

namespace stitchjit::jit {
namespace {

using loop::Val;

// Builds a vector whose lane i is lane origin(i).second of source origin(i).first.
Val Collect(absl::Span<const Val> sources,
            absl::FunctionRef<std::pair<int64_t, int64_t>(int64_t)> origin) {
  const int lanes = sources[0].lanes();
  Val result = sources[0];
  for (int64_t source = 0; source < std::ssize(sources); ++source) {
    std::vector<uint64_t> picks(lanes);
    for (int lane = 0; lane < lanes; ++lane) {
      const auto [from, position] = origin(lane);
      picks[lane] = from == source ? lanes + position : lane;
    }
    result = Shuffle(result, sources[source], picks);
  }
  return result;
}

}  // namespace

Val LoadStrided(loop::Type type, Val pointer, Val offset, int64_t stride) {
  const int64_t lanes = type.lanes;
  const int64_t lowest = std::min<int64_t>(0, (lanes - 1) * stride);
  const int64_t span = (lanes - 1) * std::abs(stride) + 1;
  const auto start_of = [&](int64_t piece) { return std::min(piece * lanes, span - lanes); };
  std::vector<Val> pieces;
  for (int64_t piece = 0; piece * lanes < span; ++piece) {
    pieces.push_back(Load(type, pointer, offset + (lowest + start_of(piece))));
  }
  return Collect(pieces, [&](int64_t lane) {
    const int64_t at = lane * stride - lowest;
    return std::pair(at / lanes, at - start_of(at / lanes));
  });
}

Val LoadByLane(loop::Type type, Val pointer, Val offset, Val stride) {
  Val vector = Splat(Load({type.dtype}, pointer, offset), type.lanes);
  for (int64_t lane = 1; lane < type.lanes; ++lane)
    vector = Insert(vector, lane, Load({type.dtype}, pointer, offset = offset + stride));
  return vector;
}

void StoreByLane(Val pointer, Val offset, Val stride, Val vector) {
  for (int64_t lane = 0; lane < vector.lanes(); ++lane, offset = offset + stride)
    Store(pointer, offset, Extract(vector, lane));
}

// Each of the log2(n) rounds interleaves the lanes of vector i with those of vector i + n/2.
std::vector<Val> Transpose(std::vector<Val> vectors) {
  const size_t n = vectors.size();
  for (size_t round = 1; round < n; round *= 2) {
    std::vector<Val> next;
    for (size_t i = 0; i < n; ++i) {
      std::vector<uint64_t> lanes(n);
      for (size_t lane = 0; lane < n; ++lane) lanes[lane] = i % 2 * n / 2 + lane / 2 + lane % 2 * n;
      next.push_back(Shuffle(vectors[i / 2], vectors[i / 2 + n / 2], lanes));
    }
    vectors = std::move(next);
  }
  return vectors;
}

void StoreInterleaved(Val pointer, Val offset, absl::Span<const Val> vectors) {
  const int64_t count = std::ssize(vectors);
  const int64_t lanes = vectors[0].lanes();
  for (int64_t start = 0; start < count * lanes; start += lanes) {
    const auto origin = [&](int64_t lane) {
      return std::pair((start + lane) % count, (start + lane) / count);
    };
    Store(pointer, offset + start, Collect(vectors, origin));
  }
}

}  // namespace stitchjit::jit
