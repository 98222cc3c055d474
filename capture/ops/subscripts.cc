// Indexing has two steps. Integers, slices and new axes make a view. Then the axes that tensors
// index are merged into one, and a single gather or scatter works along it.
#include "capture/ops/subscripts.h"

#include <algorithm>
#include <numeric>
#include <vector>

#include "capture/host/to_host.h"
#include "capture/ops/cpu/integers.h"
#include "capture/ops/cpu/mask.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/placement.h"
#include "capture/ops/public/sorting.h"
#include "capture/ops/views.h"
#include "ir/error.h"

namespace stitchjit::capture {
namespace {

using Kind = Subscript::Kind;
using Ranges = absl::InlinedVector<Range, 4>;

bool IsMask(const Tensor& x) { return x.dtype() == ir::DType::kBool; }

int64_t AxesTaken(const Subscript& s) {
  if (s.kind == Kind::kTensor) return IsMask(s.tensor) ? s.tensor.rank() : 1;
  return s.kind == Kind::kInteger || s.kind == Kind::kSlice ? 1 : 0;
}

void AddSlice(const Subscript& s, int64_t axis, Ranges& ranges) {
  if (s.start != INT64_MIN || s.stop != INT64_MAX || s.step != 1)
    ranges.push_back({axis, s.start, s.stop, s.step});
}

// The commonest index has only slices and valid integers, and so moves no axis. It needs no
// Selection. `dropped` gets the axes of the integers.
bool AsRanges(ir::Integers shape, absl::Span<const Subscript> subscripts, Ranges& ranges,
              ir::AxisSet& dropped) {
  if (subscripts.size() > shape.size()) return false;
  for (int64_t axis = 0; axis < std::ssize(subscripts); ++axis) {
    const Subscript& s = subscripts[axis];
    const int64_t position = s.start < 0 ? s.start + shape[axis] : s.start;
    if (s.kind == Kind::kSlice) {
      AddSlice(s, axis, ranges);
    } else if (s.kind == Kind::kInteger && position >= 0 && position < shape[axis]) {
      ranges.push_back({axis, position, position + 1, 1});
      dropped |= ir::AxisBit(axis);
    } else {
      return false;
    }
  }
  return true;
}

// The tensor in x[tensor], if it is on the device of x. Such an index needs no Selection.
const Tensor* OnlyTensor(const Tensor& x, absl::Span<const Subscript> subscripts) {
  const bool is_one = subscripts.size() == 1 && subscripts[0].kind == Kind::kTensor;
  return is_one && x.rank() > 0 && &subscripts[0].tensor.place() == &x.place()
             ? &subscripts[0].tensor
             : nullptr;
}

// x[bools] = values, for as many bools as x has elements. One value needs no wait for the bools.
Tensor AssignThroughMask(const Tensor& x, const Tensor& bools, const Tensor& values) {
  if (values.element_count() == 1)
    return Where(Reshape(bools, x.shape()), FitForAssignment(values, x.dtype(), {}), x);
  const Mask mask(bools);
  return mask.Replace(x, FitForAssignment(values, x.dtype(), {mask.count()}));
}

class Selection {
 public:
  Selection(Tensor whole, absl::Span<const Subscript> subscripts) : x_(std::move(whole)) {
    const Tensor& x = x_;
    int64_t spare = x.rank();
    for (const Subscript& s : subscripts) spare -= AxesTaken(s);
    if (spare < 0) {
      Fail(ErrorCode::kIndex, "too many indices for ", x.Describe(), ": it has ", x.rank(),
           " axes, but ", x.rank() - spare, " are indexed");
    }
    if (std::ranges::count(subscripts, Kind::kEllipsis, &Subscript::kind) > 1) {
      Fail(ErrorCode::kIndex, "an index can have only one ellipsis");
    }
    int runs = 0;
    bool in_run = false;
    for (const Subscript& s : subscripts) {
      const bool picks = s.kind == Kind::kTensor || s.kind == Kind::kInteger;
      if (picks && !in_run) place_ = runs++ == 0 ? std::ssize(sources_) : 0;
      in_run = picks;
      Add(s, spare);
    }
    while (axis_ < x.rank()) sources_.push_back(axis_++);
    window_ = Slice(std::move(x_), ranges_);
    for (const int64_t axis : sources_) shape_.push_back(axis == kNew ? 1 : window_.shape()[axis]);
  }

  Tensor Read() && {
    if (picks_.empty()) return View();
    if (MasksEveryAxis()) return Mask(picks_[0].tensor).Pick(View());
    return Take(Merged(Arranged()), FlatIndices(picks_.size() > 1), place_);
  }

  // The tensor that was indexed must be an index map of `base`. Returns the new base.
  Tensor Write(const Tensor& base, const Tensor& values) && {
    for (Pick& pick : picks_) pick.tensor = Joining(pick.tensor, base);
    const bool selects =
        picks_.size() == 1 && IsMask(picks_[0].tensor) && values.element_count() == 1;
    if (!selects && MasksEveryAxis() && IndexMap(window_.node).OnlyReshapes())
      return AssignThroughMask(base, picks_[0].tensor, values);
    if (!picks_.empty() && !selects) return Scatter(base, values);
    const IndexMap view(View().node);
    if (!selects) return capture::Write(base, view, FitForAssignment(values, base.dtype(), shape_));
    const Pick& pick = picks_[0];
    ir::Shape spread = pick.tensor.shape();
    spread.resize(shape_.size() - pick.first, 1);
    return capture::Write(base, view,
                          Where(Reshape(pick.tensor, spread),
                                FitForAssignment(values, base.dtype(), {}), view.Apply(base)));
  }

 private:
  static constexpr int64_t kNew = -1;

  // A tensor, and the axes of the view that it indexes.
  struct Pick {
    Tensor tensor;
    int64_t first, count;
  };

  bool MasksEveryAxis() const {
    return picks_.size() == 1 && IsMask(picks_[0].tensor) && picks_[0].count == std::ssize(shape_);
  }

  // Moves from `window_`, so call it last.
  Tensor View() {
    return shape_ == window_.shape() ? std::move(window_) : Reshape(std::move(window_), shape_);
  }

  void Add(const Subscript& s, int64_t spare) {
    switch (s.kind) {
      case Kind::kInteger: {
        const int64_t size = x_.shape()[axis_];
        if (s.start < -size || s.start >= size) {
          Fail(ErrorCode::kIndex, "index ", s.start, " is out of range for axis ", axis_, " of ",
               x_.Describe());
        }
        const int64_t position = s.start < 0 ? s.start + size : s.start;
        return ranges_.push_back({axis_++, position, position + 1, 1});
      }
      case Kind::kSlice:
        AddSlice(s, axis_, ranges_);
        return sources_.push_back(axis_++);
      case Kind::kNewAxis:
        return sources_.push_back(kNew);
      case Kind::kEllipsis:
        while (spare-- > 0) sources_.push_back(axis_++);
        return;
      case Kind::kTensor:
        return AddTensor(Joining(s.tensor, x_));
    }
  }

  void AddTensor(const Tensor& tensor) {
    if (!IsMask(tensor) && !IsInteger(tensor.dtype())) {
      Fail(ErrorCode::kIndex, "an index must hold integers or bools, but is ", tensor.Describe());
    }
    picks_.push_back(
        {tensor, std::ssize(sources_), IsMask(tensor) ? std::max<int64_t>(tensor.rank(), 1) : 1});
    if (!IsMask(tensor)) return sources_.push_back(axis_++);
    if (tensor.rank() == 0) sources_.push_back(kNew);
    for (const int64_t size : tensor.shape()) {
      if (size == 0) {
        ranges_.push_back({axis_, 0, 0, 1});
      } else if (size != x_.shape()[axis_]) {
        Fail(ErrorCode::kIndex, "the mask ", tensor.Describe(), " does not match axis ", axis_,
             " of ", x_.Describe());
      }
      sources_.push_back(axis_++);
    }
  }

  // The view's axes that tensors index, and the adjacent positions to which those axes move.
  std::pair<ir::Shape, ir::Shape> Moves() const {
    ir::Shape from;
    for (const Pick& pick : picks_) {
      for (int64_t i = 0; i < pick.count; ++i) from.push_back(pick.first + i);
    }
    ir::Shape to(from.size());
    std::iota(to.begin(), to.end(), place_);
    return {from, to};
  }

  Tensor Arranged() const {
    const auto [from, to] = Moves();
    return MoveAxes(Reshape(window_, shape_), from, to);
  }

  Tensor Merged(const Tensor& arranged) const {
    const size_t count = Moves().first.size();
    ir::Shape shape = arranged.shape();
    shape[place_] = ir::ElementCount(ir::Integers(shape).subspan(place_, count));
    shape.erase(shape.begin() + place_ + 1, shape.begin() + place_ + count);
    return Reshape(arranged, shape);
  }

  // Combines the index tensors into positions on the merged axis. With `checked`, each index is
  // first checked against its own axis, as a bad index could still combine to a valid position.
  Tensor FlatIndices(bool checked) const {
    Tensor flat;
    for (const auto& [tensor, first, count] : picks_) {
      const int64_t size = ir::ElementCount(ir::Integers(shape_).subspan(first, count));
      Tensor positions = IsMask(tensor) ? FlatNonzero(tensor) : tensor;
      if (checked && !IsMask(tensor)) positions = Checked(tensor, size, true);
      try {
        if (flat) BroadcastShapes(flat, positions);
      } catch (const Error& error) {
        Fail(ErrorCode::kIndex, "the indices do not fit together: ", error.what());
      }
      flat = flat ? flat * size + positions : positions;
    }
    return flat;
  }

  // If the view only reshapes the base, this scatters whole slices along the merged axis. Otherwise
  // it scatters single elements into the flattened base, so the rest of the view is not touched.
  Tensor Scatter(const Tensor& base, const Tensor& values) const {
    const IndexMap merged(Merged(Arranged()).node);
    const bool are_valid =
        std::ranges::all_of(picks_, IsMask, &Pick::tensor) ||
        (picks_.size() == 1 && AreKnownInRange(picks_[0].tensor, shape_[picks_[0].first]));
    const Tensor indices = FlatIndices(!are_valid);
    // Fail now on a bad index. The result replaces the base, so failing later would lose its data.
    if (!are_valid) Wait(indices.node);
    ir::Shape picked = merged.shape();
    picked.insert(picked.erase(picked.begin() + place_), indices.shape().begin(),
                  indices.shape().end());
    const Tensor fitted = FitForAssignment(values, base.dtype(), picked);
    const Tensor updated =
        merged.OnlyReshapes()
            ? Put(ir::Op::kScatter, Reshape(base, merged.shape()), indices, fitted, place_)
            : Put(ir::Op::kScatter, Flatten(base), Take(merged.positions(), indices, place_),
                  fitted, 0);
    return Reshape(updated, base.shape());
  }

  Tensor x_;          // The indexed tensor, until it is moved into `window_`.
  int64_t axis_ = 0;  // The next axis of x to be indexed.
  Ranges ranges_;
  Tensor window_;      // x, sliced.
  ir::Shape sources_;  // For each axis of the view, the axis of x that it shows, or kNew.
  ir::Shape shape_;    // Of the view.
  std::vector<Pick> picks_;
  // Where the merged axis goes. As in NumPy, adjacent indexed axes stay put, and others go first.
  int64_t place_ = 0;
};

}  // namespace

Tensor Index(Tensor x, absl::Span<const Subscript> subscripts) {
  Ranges ranges;
  if (ir::AxisSet dropped = 0; AsRanges(x.shape(), subscripts, ranges, dropped)) {
    x = Slice(std::move(x), ranges);
    return dropped == 0 ? std::move(x) : Squeeze(std::move(x), Axes::Resolved(dropped));
  }
  if (const Tensor* const index = OnlyTensor(x, subscripts)) {
    if (IsInteger(index->dtype())) return Take(x, *index, 0);
    if (IsMask(*index) && index->shape() == x.shape()) return Mask(*index).Pick(x);
  }
  return Selection(std::move(x), subscripts).Read();
}

Tensor IndexUpdate(const Tensor& x, absl::Span<const Subscript> subscripts, const Tensor& values) {
  return IndexUpdate(x, IndexMap::Identity(x), subscripts, values);
}

Tensor IndexUpdate(const Tensor& base, const IndexMap& map, absl::Span<const Subscript> subscripts,
                   const Tensor& values) {
  const Tensor* const index = map.is_identity() ? OnlyTensor(base, subscripts) : nullptr;
  if (index && IsMask(*index) && index->shape() == base.shape())
    return AssignThroughMask(base, *index, values);
  if (index && base.rank() == 1 && AreKnownInRange(*index, base.element_count()))
    return Put(Op::kScatter, base, *index, FitForAssignment(values, base.dtype(), index->shape()),
               0);
  return Selection(map.positions(), subscripts).Write(base, values);
}

bool Select(const Window& whole, absl::Span<const Subscript> subscripts, Window& part) {
  int64_t spare = std::ssize(whole.shape);
  int ellipses = 0;
  for (const Subscript& s : subscripts) {
    if (s.kind == Kind::kTensor) return false;
    spare -= AxesTaken(s);
    ellipses += s.kind == Kind::kEllipsis ? 1 : 0;
  }
  if (spare < 0 || ellipses > 1) return false;
  const int64_t* size = whole.shape.data();
  const int64_t* stride = whole.strided.strides.data();
  const auto add_axis = [&](int64_t count, int64_t step) {
    part.shape.push_back(count);
    part.strided.strides.push_back(step);
  };
  const auto keep_spare_axes = [&] {
    for (; spare > 0; --spare) add_axis(*size++, *stride++);
  };
  part.strided.offset = whole.strided.offset;
  for (const Subscript& s : subscripts) {
    if (s.kind == Kind::kInteger) {
      if (s.start < -*size || s.start >= *size) return false;
      part.strided.offset += (s.start < 0 ? s.start + *size : s.start) * *stride++;
      ++size;
    } else if (s.kind == Kind::kSlice) {
      if (s.step == 0) return false;
      const auto [first, count] = ClampRange(*size++, s.start, s.stop, s.step);
      part.strided.offset += first * *stride;
      add_axis(count, *stride++ * (count > 1 ? s.step : 1));
    } else {
      s.kind == Kind::kNewAxis ? add_axis(1, 0) : keep_spare_axes();
    }
  }
  keep_spare_axes();
  return part.shape.size() <= ir::kMaxRank && ir::ElementCount(part.shape) > 0;
}

Tensor FitForAssignment(const Tensor& values, ir::DType dtype, ir::Integers shape) {
  ir::Integers own = values.shape();
  while (own.size() > shape.size() && own[0] == 1) own.remove_prefix(1);
  return BroadcastTo(Reshape(Coerce(values, dtype), own), shape);
}

}  // namespace stitchjit::capture
