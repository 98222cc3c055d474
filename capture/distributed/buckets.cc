#include "capture/distributed/buckets.h"

#include <algorithm>
#include <map>
#include <utility>

namespace stitchjit::capture {
namespace {

// Only the last bucket has no work to hide behind, so more are better, until the latency of a
// round outweighs its bytes.
constexpr int64_t kShares = 4;
constexpr int64_t kLeastBytes = int64_t{256} << 10;
constexpr int64_t kMostBytes = int64_t{16} << 20;

}  // namespace

std::vector<Bucket> IntoBuckets(absl::Span<const Tensor> tensors) {
  int64_t total = 0;
  for (const Tensor& x : tensors) total += std::min(x.node->bytes(), kShares * kMostBytes);
  const int64_t enough = std::clamp(total / kShares, kLeastBytes, kMostBytes);

  struct Open {
    Bucket bucket;
    int64_t bytes = 0;
  };
  std::map<ir::DType, Open> open;
  std::vector<Bucket> buckets;
  for (size_t position = tensors.size(); position-- > 0;) {
    Open& filling = open[tensors[position].dtype()];
    filling.bucket.push_back(position);
    filling.bytes += tensors[position].node->bytes();
    if (filling.bytes >= enough) buckets.push_back(std::exchange(filling, {}).bucket);
  }
  for (auto& [dtype, rest] : open) {
    if (!rest.bucket.empty()) buckets.push_back(std::move(rest.bucket));
  }
  return buckets;
}

}  // namespace stitchjit::capture
