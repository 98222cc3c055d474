// Resizing, as gathers and weighted sums that fuse with their neighbours.
#include "capture/ops/public/image.h"

#include <algorithm>
#include <cmath>
#include <vector>

#include "capture/host/from_host.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/reductions.h"
#include "capture/ops/views.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

// The host makes a table entry for each position along a side.
constexpr int64_t kMaxSide = int64_t{1} << 24;
// Horizontal filter taps are separate ops, so that they fuse into any consumer. The tap count is
// rounded up to one of these numbers, so that few different kernels are compiled.
constexpr int64_t kUnrolledTaps[] = {2, 3, 4, 6, 9};
// With at most this many taps on each axis, one kernel reads them all straight from the image.
constexpr int64_t kMaxDirectTaps = 2;
// A vertical sum of more taps would need a second kernel.
constexpr int64_t kMaxSummedTaps = 64;
// Bounds the tables that the host fills, on each call, for a single sum over both axes.
constexpr int64_t kMaxTableEntries = int64_t{1} << 21;

struct Tap {
  int64_t source;
  double weight;
};

// For one axis: the source pixels and weights (taps) of each position in the result.
class Filter {
 public:
  enum class Kind : uint8_t { kLinear, kBox, kEnlargingBox };

  Filter(int64_t from, int64_t to, Kind kind) : from_(from), to_(to), kind_(kind) {}

  int64_t size() const { return to_; }

  int64_t tap_count() const {
    if (kind_ != Kind::kBox) return 2;
    return std::max<int64_t>(from_ % to_ == 0 ? from_ / to_ : from_ / to_ + 2, 2);
  }

  // A tap past the last has no weight.
  Tap At(int64_t position, int64_t tap) const {
    if (kind_ == Kind::kBox) {  // In units of 1 / to_ of a pixel.
      const int64_t begin = position * from_;
      const int64_t end = begin + from_;
      const int64_t source = begin / to_ + tap;
      const int64_t overlap = std::min((source + 1) * to_, end) - std::max(source * to_, begin);
      return {std::min(source, (end - 1) / to_), Ratio(std::max<int64_t>(overlap, 0), from_)};
    }
    const auto [first, share] = Between(position);
    return {std::clamp<int64_t>(first + tap, 0, from_ - 1), tap == 0 ? 1 - share : share};
  }

 private:
  static double Ratio(int64_t a, int64_t b) {
    return static_cast<double>(a) / static_cast<double>(b);
  }

  // The first of two neighbours, and the second one's weight.
  std::pair<int64_t, double> Between(int64_t position) const {
    if (kind_ == Kind::kLinear) {
      const double centre = Ratio((2 * position + 1) * from_ - to_, 2 * to_);
      return {static_cast<int64_t>(std::floor(centre)), centre - std::floor(centre)};
    }
    // Round exactly as OpenCV does, so that a position on a pixel's edge picks the same pixel.
    const double inverse = Ratio(to_, from_);
    const auto first = static_cast<int64_t>(static_cast<double>(position) * (1 / inverse));
    const auto beyond = static_cast<float>(static_cast<double>(position + 1) -
                                           static_cast<double>(first + 1) * inverse);
    return {first, beyond <= 0 ? 0 : beyond - std::floor(beyond)};
  }

  int64_t from_, to_;
  Kind kind_;
};

struct Table {
  Tensor sources, weights;
};

class Resizer {
 public:
  Resizer(const Tensor& images, Filter down, Filter across)
      : images_(images),
        down_(down),
        across_(across),
        wide_(Promote(images.dtype(), DType::kF32)) {}

  Tensor Run() const {
    const int64_t* const taps = std::ranges::lower_bound(kUnrolledTaps, across_.tap_count());
    if (taps == std::end(kUnrolledTaps) || down_.tap_count() > kMaxSummedTaps) {
      const bool fits = down_.tap_count() * across_.tap_count() <=
                        kMaxTableEntries / (down_.size() + across_.size());
      return fits ? InOneSum() : SumAlong(SumAlong(images_, down_, 1), across_, 2);
    }
    const Window columns = WindowOf(across_, *taps, 2);
    if (*taps > kMaxDirectTaps || down_.tap_count() > kMaxDirectTaps) {
      const Tensor shorter = SumAlong(images_, down_, 1);
      return Blend(columns, [&](const Tensor& x) { return TakeInRange(shorter, x, 2); });
    }
    const Window rows = WindowOf(down_, down_.tap_count(), 1);
    return Blend(columns, [&](const Tensor& x) {
      return Blend(rows,
                   [&](const Tensor& y) { return TakeInRange(TakeInRange(images_, y, 1), x, 2); });
    });
  }

 private:
  // Adjacent taps along an axis, so that a kernel can fetch them together.
  struct Window {
    std::vector<Tensor> sources, weights;  // By tap.
  };

  Tensor Weights(const ir::Shape& shape, absl::Span<const double> weights) const {
    if (wide_ == DType::kF64) return FromHost(images_.place(), wide_, shape, weights.data());
    return FromHost(images_.place(), wide_, shape,
                    std::vector<float>(weights.begin(), weights.end()).data());
  }

  // Only while this sum is pending can a kernel tell that two taps are adjacent.
  static Tensor Shifted(const Tensor& sources, int64_t tap) {
    return Record(
        {.op = Op::kAdd, .dtype = DType::kI64, .shape = sources.shape(), .stays_pending = true},
        sources, Coerce(HostScalar(sources.place(), tap), DType::kI64));
  }

  Window WindowOf(const Filter& filter, int64_t taps, int64_t axis) const {
    const int64_t side = images_.shape()[axis];
    const int64_t size = filter.size();
    const int64_t width = std::min(taps, side);
    std::vector<int64_t> starts(size);
    std::vector<double> weights(width * size);
    for (int64_t i = 0; i < size; ++i) {
      for (int64_t tap = 0; tap < filter.tap_count(); ++tap) {
        const auto [source, weight] = filter.At(i, tap);
        if (tap == 0) starts[i] = std::min(source, side - width);
        weights[(source - starts[i]) * size + i] += weight;
      }
    }
    const Tensor first = FromHost(images_.place(), DType::kI64, {size}, starts.data());
    Window window;
    for (int64_t tap = 0; tap < width; ++tap) {
      window.sources.push_back(tap == 0 ? first : Shifted(first, tap));
      window.weights.push_back(Weights(WithSize(ir::Shape(4, 1), axis, size),
                                       absl::MakeSpan(weights).subspan(tap * size, size)));
    }
    return window;
  }

  // An infinite pixel must not spoil a neighbour that gives it no weight.
  Tensor Weigh(const Tensor& pixels, const Tensor& weights) const {
    const Tensor product = Cast(pixels, wide_) * weights;
    return IsFloat(images_.dtype()) ? Where(Equal(weights, 0), 0, product) : product;
  }

  Tensor Blend(const Window& window, absl::FunctionRef<Tensor(const Tensor& sources)> pick) const {
    const auto term = [&](size_t tap) {
      return Weigh(pick(window.sources[tap]), window.weights[tap]);
    };
    Tensor total = term(0);
    for (size_t tap = 1; tap < window.sources.size(); ++tap) total = total + term(tap);
    return total;
  }

  Table MakeTable(const ir::Shape& shape, absl::FunctionRef<Tap(int64_t, int64_t)> tap) const {
    std::vector<int64_t> sources;
    std::vector<double> weights;
    for (int64_t i = 0; i < shape[0]; ++i) {
      for (int64_t j = 0; j < shape[1]; ++j) {
        const auto [source, weight] = tap(i, j);
        sources.push_back(source);
        weights.push_back(weight);
      }
    }
    return {FromHost(images_.place(), DType::kI64, shape, sources.data()), Weights(shape, weights)};
  }

  Tensor SumAlong(const Tensor& images, const Filter& filter, int64_t axis) const {
    const ir::Shape& shape = images.shape();
    const Table table = MakeTable({filter.size(), filter.tap_count()},
                                  [&](int64_t i, int64_t tap) { return filter.At(i, tap); });
    ir::Shape lines(shape.begin(), shape.begin() + axis + 1);
    lines.push_back(ir::ElementCount(ir::Integers(shape).subspan(axis + 1)));
    const Tensor terms =
        Weigh(Take(Reshape(images, lines), table.sources, axis), ExpandDims(table.weights, -1));
    return Reshape(Reduce(Op::kSum, terms, Axes::One(axis + 1), false),
                   WithSize(shape, axis, filter.size()));
  }

  // One reduction over both axes, for when each result has enough taps to fill the vectors.
  Tensor InOneSum() const {
    const ir::Shape& shape = images_.shape();
    const int64_t wide = across_.tap_count();
    const int64_t taps = down_.tap_count() * wide;
    const Table rows = MakeTable({down_.size(), taps},
                                 [&](int64_t y, int64_t t) { return down_.At(y, t / wide); });
    const Table columns = MakeTable({across_.size(), taps},
                                    [&](int64_t x, int64_t t) { return across_.At(x, t % wide); });
    const Tensor pixels = Reshape(images_, {shape[0], shape[1] * shape[2], shape[3]});
    const Tensor picked = Take(pixels, ExpandDims(rows.sources, 1) * shape[2] + columns.sources, 1);
    const Tensor terms =
        Weigh(Weigh(MatrixTranspose(picked), Reshape(rows.weights, {down_.size(), 1, 1, taps})),
              ExpandDims(columns.weights, 1));
    return Reduce(Op::kSum, terms, Axes::One(4), false);
  }

  const Tensor& images_;  // [image, row, column, channel]
  const Filter down_, across_;
  const DType wide_;
};

}  // namespace

Tensor Resize(const Tensor& image, int64_t height, int64_t width, Interpolation method) {
  if (!Accepts(ir::Domain::kNumber, image.dtype()))
    Fail(ErrorCode::kType, "needs real numbers, but got ", image.Describe());
  const Tensor pixels = image.rank() == 2 ? ExpandDims(image, -1) : image;
  if (pixels.rank() < 3) {
    Fail(ErrorCode::kValue, "needs [height, width] or [..., height, width, channel], but got ",
         image.Describe());
  }
  const int64_t first = pixels.rank() - 3;
  const ir::Integers own = ir::Integers(pixels.shape()).subspan(first);
  if (std::min({own[0], own[1], height, width}) < 1 ||
      std::max({own[0], own[1], height, width, own[2]}) > kMaxSide) {
    Fail(ErrorCode::kValue, "cannot resize ", image.Describe(), " to ", height, " by ", width,
         "; each side must be from 1 to ", kMaxSide);
  }
  using Kind = Filter::Kind;
  const Kind kind = method == Interpolation::kBilinear    ? Kind::kLinear
                    : height <= own[0] && width <= own[1] ? Kind::kBox
                                                          : Kind::kEnlargingBox;
  const int64_t count = ir::ElementCount(ir::Integers(pixels.shape()).first(first));
  const Tensor images = Reshape(pixels, {count, own[0], own[1], own[2]});
  const Tensor sums = Resizer(images, {own[0], height, kind}, {own[1], width, kind}).Run();
  const Tensor result =
      Cast(IsFloat(image.dtype()) ? sums : Unary(Op::kRound, sums), image.dtype());
  return Reshape(result, WithSize(WithSize(image.shape(), first, height), first + 1, width));
}

}  // namespace stitchjit::capture
