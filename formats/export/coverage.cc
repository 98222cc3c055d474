#include "formats/export/coverage.h"

#include <algorithm>
#include <cmath>
#include <deque>
#include <map>

#include "ir/hash_tables.h"

namespace stitchjit::formats {
namespace {

using devices::Plan;
using devices::Register;
using Op = Plan::Arithmetic::Op;
using Point = ir::Shape;  // A position in each range.
using Wide = __int128;

// A line or a whole space with at most this many points is tried at every point.
constexpr int64_t kFewPoints = 4096;
// If plans alternate, as with a remainder, boxes would be split until they are single points.
constexpr size_t kMaxTriesInBoxes = 100'000;

struct Interval {
  int64_t low = INT64_MAX, high = INT64_MIN;

  void Include(Wide value) {
    const auto saturated = static_cast<int64_t>(std::clamp<Wide>(value, INT64_MIN, INT64_MAX));
    low = std::min(low, saturated);
    high = std::max(high, saturated);
  }
};

// The registers that a plan's guards depend on, in order.
std::vector<Register> WatchedBy(const Plan& plan) {
  const int slots = plan.graph.slot_count;
  std::vector<bool> needed(slots + plan.arithmetic.size());
  for (const Plan::RangeCheck& guard : plan.guards) needed[guard.value] = true;
  for (size_t i = plan.arithmetic.size(); i-- > 0;) {
    const auto [op, a, b] = plan.arithmetic[i];
    if (needed[slots + i] && op != Op::kConstant) needed[a] = needed[b] = true;
  }
  std::vector<Register> watched;
  for (Register r = 0; r < std::ssize(needed); ++r) {
    if (needed[r]) watched.push_back(r);
  }
  return watched;
}

// Interval arithmetic for sums, products and minima, which may have extremes between the samples,
// as s * (100 - s) has. A register that is equal in all samples is taken to be constant.
Interval Bound(Op op, Interval a, Interval b, Interval sampled) {
  if (op != Op::kAdd && op != Op::kMultiply && op != Op::kMin) return sampled;
  Interval bound;
  for (const Wide x : {a.low, a.high}) {
    for (const Wide y : {b.low, b.high})
      bound.Include(op == Op::kAdd ? x + y : op == Op::kMultiply ? x * y : std::min(x, y));
  }
  return bound;
}

// On entry, `bounds` has the range that the samples gave each watched register.
bool GuardsHold(const Plan& plan, const std::vector<Register>& watched,
                absl::Span<Interval> bounds) {
  const auto of = [&](int64_t r) -> Interval& {
    return bounds[std::ranges::lower_bound(watched, r) - watched.begin()];
  };
  for (const Register r : watched) {
    if (r < plan.graph.slot_count || of(r).low == of(r).high) continue;
    const auto [op, a, b] = plan.arithmetic[r - plan.graph.slot_count];
    of(r) = Bound(op, of(a), of(b), of(r));
  }
  return std::ranges::all_of(plan.guards, [&](const Plan::RangeCheck& guard) {
    return guard.low <= of(guard.value).low && of(guard.value).high <= guard.high;
  });
}

struct Sample {
  std::vector<const Plan*> plans;
  std::vector<int64_t> values;  // The watched registers of each plan in turn.

  bool operator==(const Sample&) const = default;
};
using Tried = std::pair<const Point, Sample>;

struct Box {
  Point low, high;                   // Both are included.
  std::vector<const Tried*> inside;  // The points that TryLines tried in this box.

  int64_t count(size_t axis) const { return high[axis] - low[axis] + 1; }
};

class SizeSearch {
 public:
  SizeSearch(const std::vector<SizeRange>& ranges, Prober prober)
      : ranges_(ranges), prober_(prober) {}

  void Run() {
    Point counts;
    double points = 1;
    for (const SizeRange& range : ranges_)
      points *= static_cast<double>(counts.emplace_back(range.last() + 1));
    if (points <= kFewPoints) return TryAll(counts);

    std::deque<Box> boxes = FirstBoxes();
    for (Box& box : boxes) TryLines(box);
    const size_t before = tried_.size();
    for (; !boxes.empty() && tried_.size() < before + kMaxTriesInBoxes; boxes.pop_front())
      Examine(boxes.front(), boxes);
    // Boxes are examined from large to small, so the tries have been spread evenly.
    if (!boxes.empty() && last_news_ > before + kMaxTriesInBoxes / 2) {
      Fail(ErrorCode::kValue, "after ", tried_.size(), " sizes and ", watched_.size(),
           " plans, more are still needed; give narrower ranges, or steps");
    }
  }

 private:
  const Tried& Try(const Point& point) {
    const auto [place, is_new] = tried_.try_emplace(point);
    if (!is_new) return *place;
    ir::Shape sizes;
    for (const SizeRange& range : ranges_) sizes.push_back(range.At(point[sizes.size()]));
    Sample& sample = place->second;
    prober_(sizes, [&](const Plan& plan, const devices::Registers& registers) {
      const auto [watched, is_news] = watched_.try_emplace(&plan);
      if (is_news) {
        watched->second = WatchedBy(plan);
        last_news_ = tried_.size();
      }
      sample.plans.push_back(&plan);
      for (const Register r : watched->second) sample.values.push_back(registers[r]);
    });
    return *place;
  }

  // Starts from the largest sizes, whose plans do not rely on any size being small.
  void TryAll(const Point& counts) {
    Point index(counts.size());
    do {
      Point point = index;
      for (size_t axis = 0; axis < point.size(); ++axis)
        point[axis] = counts[axis] - 1 - point[axis];
      Try(point);
    } while (ir::Advance(index, counts));
  }

  static std::pair<Box, Box> Split(const Box& box, size_t axis, int64_t last_of_lower) {
    std::pair<Box, Box> halves = {{box.low, box.high, {}}, {box.low, box.high, {}}};
    halves.first.high[axis] = last_of_lower;
    halves.second.low[axis] = last_of_lower + 1;
    for (const Tried* const tried : box.inside)
      (tried->first[axis] <= last_of_lower ? halves.first : halves.second).inside.push_back(tried);
    return halves;
  }

  // Sizes 0 and 1 have signatures of their own. So may size 2, as programs often subtract 1. Each
  // of those sizes gets its own boxes, and so its own lines.
  std::deque<Box> FirstBoxes() const {
    std::deque<Box> boxes = {{Point(ranges_.size()), {}, {}}};
    for (const SizeRange& range : ranges_) boxes[0].high.push_back(range.last());
    for (size_t axis = 0; axis < ranges_.size(); ++axis) {
      for (size_t i = 0; i < boxes.size(); ++i) {
        while (boxes[i].count(axis) > 1 && ranges_[axis].At(boxes[i].low[axis]) <= 2) {
          auto [small, rest] = Split(boxes[i], axis, boxes[i].low[axis]);
          boxes[i] = std::move(rest);
          boxes.push_back(std::move(small));
        }
      }
    }
    return boxes;
  }

  // A point inside the box, whose sizes are unlikely to equal each other.
  static Point Inner(const Box& box) {
    Point point = box.low;
    for (size_t axis = 0; axis < point.size(); ++axis)
      point[axis] += (box.count(axis) - 1) * static_cast<int64_t>(axis + 4) / 17;
    return point;
  }

  // Visits every position of a short line. On a long line it visits the first kFewPoints, and then
  // samples with an odd stride.
  static void Along(int64_t low, int64_t high, absl::FunctionRef<void(int64_t)> visit) {
    const int64_t stride = high - low < kFewPoints ? 1 : (high - low) / (kFewPoints / 2) | 1;
    for (int64_t at = low; at <= high; at += at - low < kFewPoints ? 1 : stride) visit(at);
  }

  void TryLines(Box& box) {
    box.inside.push_back(&Try(Inner(box)));
    std::vector<Point> notable;  // Positions, by axis.
    for (size_t axis = 0; axis < ranges_.size(); ++axis) {
      std::vector<const Tried*> line;
      Along(box.low[axis], box.high[axis], [&](int64_t position) {
        Point point = Inner(box);
        point[axis] = position;
        box.inside.push_back(line.emplace_back(&Try(point)));
        for (size_t other = 0; other < axis; ++other) TryEqual(box, point, axis, other);
      });
      notable.emplace_back(Singular(line, axis)).push_back(Inner(box)[axis]);
    }
    TryCrossings(box, notable);
  }

  // The positions on a line whose plans no other position uses, such as a size that needs no
  // resize.
  static Point Singular(const std::vector<const Tried*>& line, size_t axis) {
    HashMap<std::vector<const Plan*>, int> uses;
    for (const Tried* const tried : line) ++uses[tried->second.plans];
    Point positions;
    for (const Tried* const tried : line) {
      if (uses[tried->second.plans] == 1) positions.push_back(tried->first[axis]);
    }
    return positions;
  }

  void TryCrossings(Box& box, const std::vector<Point>& positions) {
    Point counts, index(ranges_.size());
    for (const Point& along : positions) counts.push_back(std::ssize(along));
    int64_t left = kFewPoints;
    do {
      Point point;
      for (const Point& along : positions) point.push_back(along[index[point.size()]]);
      box.inside.push_back(&Try(point));
    } while (--left > 0 && ir::Advance(index, counts));
  }

  void TryEqual(Box& box, Point point, size_t axis, size_t other) {
    const int64_t size = ranges_[axis].At(point[axis]);
    point[other] = (size - ranges_[other].low) / ranges_[other].step;
    if (box.low[other] <= point[other] && point[other] <= box.high[other] &&
        ranges_[other].At(point[other]) == size) {
      box.inside.push_back(&Try(point));
    }
  }

  std::vector<const Tried*> CornersOf(const Box& box) {
    std::vector<const Tried*> corners;
    Point ends, index(ranges_.size());
    for (size_t axis = 0; axis < ranges_.size(); ++axis)
      ends.push_back(std::min<int64_t>(box.count(axis), 2));
    do {
      Point corner = box.low;
      for (size_t axis = 0; axis < corner.size(); ++axis)
        corner[axis] += index[axis] * (box.count(axis) - 1);
      corners.push_back(&Try(corner));
    } while (ir::Advance(index, ends));
    return corners;
  }

  bool IsServedAlike(const std::vector<const Tried*>& samples) const {
    const Sample& first = samples[0]->second;
    std::vector<Interval> bounds(first.values.size());
    for (const Tried* const tried : samples) {
      if (tried->second.plans != first.plans) return false;
      for (size_t i = 0; i < bounds.size(); ++i) bounds[i].Include(tried->second.values[i]);
    }
    absl::Span<Interval> rest = absl::MakeSpan(bounds);
    return std::ranges::all_of(first.plans, [&](const Plan* plan) {
      const std::vector<Register>& watched = watched_.at(plan);
      return GuardsHold(*plan, watched, std::exchange(rest, rest.subspan(watched.size())));
    });
  }

  // Prefers an axis along which the plans change, and then an axis along which their guarded values
  // change. Ties go to the axis whose sizes span the greatest ratio.
  size_t AxisToSplit(const Box& box, const std::vector<const Tried*>& corners) const {
    std::vector<std::pair<int, double>> merits(ranges_.size(), {-1, 0});
    for (size_t axis = 0; axis < ranges_.size(); ++axis) {
      if (box.count(axis) == 1) continue;
      int change = 0;
      for (const Tried* const corner : corners) {
        Point across = corner->first;
        across[axis] = box.low[axis];
        const Sample& other = tried_.at(across);
        change = std::max(change, other.plans != corner->second.plans ? 2
                                  : other == corner->second           ? 0
                                                                      : 1);
      }
      merits[axis] = {change, static_cast<double>(ranges_[axis].At(box.high[axis])) /
                                  static_cast<double>(ranges_[axis].At(box.low[axis]))};
    }
    return std::ranges::max_element(merits) - merits.begin();
  }

  void Examine(const Box& box, std::deque<Box>& boxes) {
    const std::vector<const Tried*> corners = CornersOf(box);
    bool has_more = false;
    for (size_t axis = 0; axis < ranges_.size(); ++axis) has_more |= box.count(axis) > 2;
    if (!has_more) return;
    std::vector<const Tried*> samples = box.inside;
    samples.insert(samples.end(), corners.begin(), corners.end());
    samples.push_back(&Try(Inner(box)));
    if (IsServedAlike(samples)) return;

    const size_t axis = AxisToSplit(box, corners);
    const SizeRange& range = ranges_[axis];
    const double middle = std::sqrt(static_cast<double>(range.At(box.low[axis])) *
                                    static_cast<double>(range.At(box.high[axis])));
    const int64_t position = (static_cast<int64_t>(middle) - range.low) / range.step;
    auto [lower, upper] = Split(box, axis, std::clamp(position, box.low[axis], box.high[axis] - 1));
    boxes.push_back(std::move(upper));
    boxes.push_back(std::move(lower));
  }

  const std::vector<SizeRange>& ranges_;
  Prober prober_;
  std::map<Point, Sample> tried_;
  HashMap<const Plan*, std::vector<Register>> watched_;
  size_t last_news_ = 0;  // How many points had been tried when the latest plan was found.
};

}  // namespace

void Cover(const std::vector<SizeRange>& ranges, Prober prober) {
  SizeSearch(ranges, prober).Run();
}

}  // namespace stitchjit::formats
