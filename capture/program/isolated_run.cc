#include "capture/program/isolated_run.h"

#include <algorithm>
#include <mutex>

#include "capture/host/from_host.h"
#include "capture/host/to_host.h"
#include "capture/nodes/location.h"
#include "capture/record/record.h"
#include "capture/sync/sync.h"

namespace stitchjit::capture {
namespace {

// If x is a constant or a view of one, the bits of that constant.
std::optional<int64_t> FillOf(const Tensor& x) {
  const std::lock_guard lock(x.place().context->lock());
  const Node& base = BaseOf(*x.node);
  return base.op == ir::Op::kConstant ? std::optional(base.slots[0]) : std::nullopt;
}

bool StartsDensely(const Location& location, ir::Integers shape) {
  if (location.views.empty()) return true;
  const std::optional<StridedLayout> view = location.AsStrided();
  const ir::Shape dense = ir::DenseStrides(shape);
  for (size_t axis = 0; view && axis < shape.size(); ++axis) {
    if (shape[axis] > 1 && view->strides[axis] != dense[axis]) return false;
  }
  return view && view->offset == 0;
}

// Fresh nodes for a program's inputs: dense, computed and without history. Where possible a
// placeholder shares its input's buffer. Syncs do not know about the sharing, so a placeholder must
// not be donated or outlive the run.
class Placeholders {
 public:
  Tensor For(const Tensor& x) {
    if (x.node->is_pair()) return Pair(For(x.Part(0)), For(x.Part(1)));
    Place& place = x.place();
    if (const std::optional<int64_t> bits = FillOf(x))
      return FromHost(place, x.dtype(), x.shape(), &*bits, ir::Shape(x.rank(), 0));
    Location location = Locate(x.node);
    if (!location.base) {
      Evaluate({x.node});
      location = Locate(x.node);
    }
    if (StartsDensely(location, x.shape())) {
      return shared_
          .emplace_back(RecordInput(place, x.dtype(), x.shape(), location.base->buffer), x)
          .first;
    }
    const devices::BufferRef copy = HostOf(place).device->Allocate(x.node->bytes());
    Read(x.node, copy->data(), std::nullopt);
    return FromHostBuffer(place, x.dtype(), x.shape(), copy);
  }

  // An output that is a view of a placeholder becomes the same view of the input.
  Tensor Without(const Tensor& output) const {
    if (output.node->is_pair()) return Pair(Without(output.Part(0)), Without(output.Part(1)));
    const Location location = Locate(output.node);
    const auto found = std::ranges::find(shared_, location.base.get(),
                                         [](const auto& pair) { return pair.first.node.get(); });
    if (found == shared_.end()) return output;
    Tensor x = found->second;
    for (const NodeRef& view : location.views) x = RecordLike(*view, std::move(x));
    return x;
  }

 private:
  std::vector<std::pair<Tensor, Tensor>> shared_;  // Placeholder and input.
};

}  // namespace

std::vector<Tensor> RunIsolated(const Program& program, absl::Span<const Tensor> inputs,
                                Submitter& submitter) {
  Placeholders placeholders;
  std::vector<Tensor> arguments;
  for (const Tensor& input : inputs) arguments.push_back(placeholders.For(input));
  program.place().context->AwaitQueueSpace(program.place().device->stream());
  std::vector<Tensor> outputs;
  {
    Isolation isolation(submitter);
    outputs = program.Run(arguments);
    NodeRefs nodes;
    for (const Tensor& output : outputs) nodes.push_back(output.node);
    isolation.is_ending = true;
    Evaluate(nodes);
  }
  for (Tensor& output : outputs) output = placeholders.Without(output);
  return outputs;
}

}  // namespace stitchjit::capture
