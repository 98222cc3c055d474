#include "capture/distributed/collectives.h"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <utility>

#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/views.h"
#include "capture/training/custom_gradient.h"

namespace stitchjit::capture {
namespace {

using collective::Collective;
using collective::Kind;
using collective::Reduction;
using Tensors = std::vector<Tensor>;

Tensors Run(Group::Invocation& invocation, const Collective& call, absl::Span<const Tensor> parts);

bool Selects(const Collective& call) {
  return call.reduction == Reduction::kMax || call.reduction == Reduction::kMin;
}

class CollectiveGradient final : public GradientRule {
 public:
  CollectiveGradient(const Group::Invocation& invocation, Collective call,
                     absl::Span<const Tensor> inputs)
      : group_(Ref<Group>::Share(&invocation.group())),
        name_(invocation.name()),
        invocation_(invocation.number()),
        call_(std::move(call)),
        first_shape_(inputs[0].shape()) {}

  std::string name() const override { return absl::StrCat("the gradient of ", name_); }
  bool Saves(size_t) const override { return Selects(call_); }
  int64_t order() const override { return order_; }

  Tensors Apply(const Request& request) const override {
    Tensors g = request.gradients;
    switch (call_.kind) {
      case Kind::kBroadcast:
        g = Back(Kind::kAllReduce, g);
        // Other ranks get zeros, so that every rank's backward pass reaches the same collectives.
        for (Tensor& part : g)
          part = Where(HostScalar(part.place(), group_->rank_info().rank == call_.root), part, 0);
        return g;
      case Kind::kAllGather:
        g = Back(Kind::kReduceScatter, g);
        for (Tensor& part : g) part = Reshape(part, first_shape_);
        return g;
      default:
        break;
    }
    const Kind back = call_.kind == Kind::kReduceScatter ? Kind::kAllGather : Kind::kAllReduce;
    g = Back(back, g);
    if (Selects(call_)) {
      const Tensor result = request.outputs[0].Detached();
      return {ToWinners(g[0], request.inputs[0].Detached(),
                        back == Kind::kAllGather ? Back(back, {result})[0] : result)};
    }
    if (call_.reduction == Reduction::kMean) {
      const Tensor share = Share(g[0].place());
      for (Tensor& part : g)
        part = Cast(Widened(part) * Cast(share, ComputeType(part.dtype())), part.dtype());
    }
    return g;
  }

 private:
  // Runs a collective of the backward pass. Its description has the forward invocation's number, so
  // that ranks cannot confuse the gradients of two similar collectives.
  Tensors Back(Kind kind, const Tensors& parts) const {
    return group_->Invoke("grad", [&](Group::Invocation& invocation) {
      return Run(
          invocation,
          {.kind = kind, .description = absl::StrCat(name(), ", its collective ", invocation_)},
          parts);
    });
  }

  // Sends the gradient to the ranks that had the extreme value. Ties share it equally.
  Tensor ToWinners(const Tensor& g, const Tensor& x, const Tensor& result) const {
    const Tensor wins = Equal(x, result) | IsNan(x);
    const Tensor winners = Back(Kind::kAllReduce, {Cast(wins, ir::DType::kI32)})[0];
    return Where(wins, g / Cast(winners, g.dtype()), 0);
  }

  // This rank's fraction of a weighted mean. Learning the other ranks' weights takes a collective.
  Tensor Share(Place& place) const {
    const Tensor weight = Full(place, call_.weight, ir::DType::kF64, {});
    const Tensor total = Back(Kind::kAllReduce, {weight})[0];
    return Where(total > 0, weight / total, 0);
  }

  static inline std::atomic<int64_t> recorded_ = 0;

  Ref<Group> group_;
  const char* name_;
  int64_t invocation_;
  int64_t order_ = ++recorded_;
  Collective call_;
  ir::Shape first_shape_;
};

ir::Shape ResultShape(Kind kind, ir::Shape shape, int ranks) {
  if (kind == Kind::kReduceScatter) shape[0] /= ranks;
  if (kind != Kind::kAllGather) return shape;
  if (shape.empty()) shape.push_back(1);
  if (__builtin_mul_overflow(shape[0], ranks, shape.data())) shape[0] = INT64_MAX;
  CheckShape(shape);
  return shape;
}

// For real tensors only.
Tensors Run(Group::Invocation& invocation, const Collective& call, absl::Span<const Tensor> parts) {
  std::vector<ir::Shape> shapes;
  for (const Tensor& x : parts)
    shapes.push_back(ResultShape(call.kind, x.shape(), invocation.group().rank_info().size));
  Tensors results = invocation.Exchange(call, parts, shapes);
  if (std::ranges::any_of(parts, [](const Tensor& x) { return !!x.tape; })) {
    AttachRule(std::make_shared<CollectiveGradient>(invocation, call, parts), parts,
               absl::MakeSpan(results));
  }
  return results;
}

// As Run, but a complex tensor is sent as its real and imaginary parts.
Tensors RunOnAny(Group::Invocation& invocation, const Collective& call,
                 absl::Span<const Tensor> tensors) {
  Tensors parts;
  for (const Tensor& x : tensors) {
    if (x.place().context != &invocation.group().context())
      Fail(ErrorCode::kValue, x.Describe(), " and the group belong to different contexts");
    if (!x.node->is_pair()) {
      parts.push_back(Cast(x, x.dtype()));
      continue;
    }
    parts.push_back(x.Part(0));
    parts.push_back(x.Part(1));
  }
  parts = Run(invocation, call, parts);
  Tensors results;
  auto next = parts.begin();
  for (const Tensor& x : tensors) {
    results.push_back(x.node->is_pair() ? Pair(next[0], next[1]) : next[0]);
    next += x.node->is_pair() ? 2 : 1;
  }
  return results;
}

Tensor RunOnOne(Group::Invocation& invocation, Collective call, const Tensor& x,
                const std::string& detail) {
  call.description = absl::StrCat(invocation.name(), detail, " of ", x.Describe());
  return RunOnAny(invocation, call, {x})[0];
}

void CheckReducible(const Tensor& x, Reduction reduction) {
  const ir::DType dtype = x.dtype();
  if (reduction == Reduction::kMean && !IsFloat(PartType(dtype)))
    Fail(ErrorCode::kType, "a mean needs floats, but got ", x.Describe());
  if (reduction == Reduction::kSum && dtype == ir::DType::kBool)
    Fail(ErrorCode::kType, "a sum needs numbers, but got ", x.Describe());
  if (Selects({.reduction = reduction}) && IsComplex(dtype))
    Fail(ErrorCode::kType, "a max or min needs real values, but got ", x.Describe());
}

Tensor Reduced(Group::Invocation& invocation, Kind kind, const Tensor& x, Reduction reduction) {
  constexpr const char* kDetails[] = {"", " (sum)", " (mean)", " (max)", " (min)"};
  CheckReducible(x, reduction);
  return RunOnOne(invocation, {kind, reduction}, x, kDetails[static_cast<int>(reduction)]);
}

}  // namespace

Tensor AllReduce(Group::Invocation& invocation, const Tensor& x, Reduction reduction) {
  return Reduced(invocation, Kind::kAllReduce, x, reduction);
}

Tensor Broadcast(Group::Invocation& invocation, const Tensor& x, int64_t root) {
  const int size = invocation.group().rank_info().size;
  if (root < 0 || root >= size)
    Fail(ErrorCode::kValue, "the root is ", root, ", but the ranks are 0 to ", size - 1);
  return RunOnOne(invocation, {.kind = Kind::kBroadcast, .root = static_cast<int>(root)}, x,
                  absl::StrCat(" (root ", root, ")"));
}

Tensor AllGather(Group::Invocation& invocation, const Tensor& x) {
  return RunOnOne(invocation, {Kind::kAllGather}, x, "");
}

Tensor ReduceScatter(Group::Invocation& invocation, const Tensor& x, Reduction reduction) {
  const int size = invocation.group().rank_info().size;
  if (x.rank() == 0 || x.shape()[0] % size != 0) {
    Fail(ErrorCode::kValue, "needs a first axis that divides among ", size, " ranks, but got ",
         x.Describe());
  }
  return Reduced(invocation, Kind::kReduceScatter, x, reduction);
}

void Barrier(Group::Invocation& invocation) {
  invocation.Exchange({.description = invocation.name()}, {}, {});
}

std::vector<Tensor> Average(Group::Invocation& invocation, absl::Span<const Tensor> tensors,
                            double weight) {
  if (!(weight >= 0) || std::isinf(weight))
    Fail(ErrorCode::kValue, "the weight is ", weight, ", but must be finite and at least 0");
  Collective call{.kind = Kind::kAllReduce, .reduction = Reduction::kMean, .weight = weight};
  call.description = absl::StrCat(invocation.name(), " of a list of ", tensors.size());
  for (size_t i = 0; i < tensors.size(); ++i) {
    CheckReducible(tensors[i], Reduction::kMean);
    absl::StrAppend(&call.description, "\n", tensors[i].Describe(), " at position ", i);
  }
  return RunOnAny(invocation, call, tensors);
}

}  // namespace stitchjit::capture
