#include "capture/tiers/op_by_op.h"

#include <algorithm>
#include <deque>
#include <latch>
#include <memory>
#include <utility>
#include <vector>

#include "capture/tiers/source.h"
#include "capture/tiers/weighted_sum.h"
#include "devices/float_mode.h"

namespace stitchjit::capture {
namespace {

using devices::BufferRef;
using devices::one_op::Array;
using ir::Op;

// An array that outlives the node which described it.
struct Operand {
  Array array() {
    return {data ? data : reinterpret_cast<std::byte*>(&bits), dtype, shape, strides};
  }
  Failure failure() const { return buffer ? buffer->failure : nullptr; }

  BufferRef buffer;  // Null for a constant, and for the target of a write.
  std::byte* data;   // Null for a constant.
  ir::DType dtype;
  ir::Shape shape;
  ir::Shape strides = {};
  int64_t bits = 0;
};

Operand OperandOf(const Array& x, BufferRef buffer) {
  return {std::move(buffer), x.data, x.dtype, ir::Shape(x.shape.begin(), x.shape.end()),
          ir::Shape(x.strides.begin(), x.strides.end())};
}

// One op, with its memory assigned.
struct Step {
  // As in a replay, a failure spreads from operands to results, and a rescue stops it.
  void Run(const devices::one_op::Kernels& kernels, devices::Device& device, bool has_threads) {
    for (const Operand& x : operands) {
      if (x.buffer && x.buffer->producer) x.buffer->producer->Wait(x.buffer->ready);
    }
    if (op == Op::kRescue && operands[0].failure()) operands[0] = operands[1];
    const auto* const failed =
        std::ranges::find_if(operands, [](auto& x) { return !!x.failure(); });
    Failure failure = failed == operands.end() ? nullptr : failed->failure();
    try {
      if (!failure)
        op == Op::kRoutine ? Call(device) : Compute(kernels, has_threads ? &device : nullptr);
    } catch (...) {
      failure = CurrentFailure();
    }
    for (const Operand& result : results) {
      result.buffer->failure = failure;
      result.buffer->derived = {};
    }
  }

  void Compute(const devices::one_op::Kernels& kernels, devices::Device* threads) {
    absl::InlinedVector<Array, 3> arrays;
    for (Operand& x : operands) arrays.push_back(x.array());
    devices::one_op::Compute(kernels, {op, attributes, slots, arrays, results[0].array()}, threads);
  }

  void Call(devices::Device& device) {
    const auto dense = [](absl::Span<Operand> list) {
      absl::InlinedVector<devices::RoutineArray, 4> arrays;
      for (Operand& x : list) arrays.push_back({x.dtype, x.array().data, {}});
      return arrays;
    };
    devices::RoutineIn(*operands[0].buffer)
        .Run(device, dense(absl::MakeSpan(operands).subspan(1)), dense(absl::MakeSpan(results)));
  }

  Op op;
  Numbers attributes = {}, slots = {};
  absl::InlinedVector<Operand, 2> operands = {};
  absl::InlinedVector<Operand, 1> results = {};
};

// Takes steps, and either runs each as it comes, or queues them all as one task of the stream.
class Queue {
 public:
  // The task is queued first, because nodes need its event. It waits until this object is gone.
  Queue(Place& place, const Costs& costs)
      : kernels_(*place.one_op_kernels), device_(*place.device) {
    if (costs.is_brief && device_.stream().Reached(device_.stream().last())) return;
    batch_ = std::make_shared<Batch>();
    auto run = [batch = batch_, device = place.device, &kernels = kernels_] {
      batch->complete.wait();
      const devices::StandardFloatMode float_mode;
      const devices::Telemetry::Span span(device->telemetry(), "op by op");
      for (auto& steps = batch->steps; !steps.empty(); steps.pop_front())
        steps.front().Run(kernels, *device, true);
    };
    event_ = device_.Enqueue(devices::Stream::TaskOf(std::move(run), costs.bytes_held));
  }
  Queue(const Queue&) = delete;
  Queue& operator=(const Queue&) = delete;
  ~Queue() {
    if (batch_) batch_->complete.count_down();
  }

  void Add(Step step) {
    ++device_.telemetry().ops_run_singly;
    if (!batch_) return step.Run(kernels_, device_, false);
    for (const Operand& result : batch_->steps.emplace_back(std::move(step)).results)
      result.buffer->ready = event_;
  }

 private:
  struct Batch {
    std::deque<Step> steps;
    std::latch complete{1};
  };

  const devices::one_op::Kernels& kernels_;
  devices::Device& device_;
  const devices::StandardFloatMode float_mode_;
  std::shared_ptr<Batch> batch_;
  devices::Event event_ = 0;
};

bool IsDying(const Node& node) {
  return node.references() == 1 && node.is_computed() && node.buffer->may_be_donated();
}

// Turns nodes into steps. Each method returns false if memory has run out.
class Runner {
 public:
  Runner(Place& place, const Costs& costs) : queue_(place, costs), device_(*place.device) {}

  bool Visit(const Moment& moment) {
    if (moment.op == Op::kResult) return true;
    Node& node = *moment.node;
    if (node.op == Op::kRoutine) return AddRoutine(node);
    if (!node.is_view()) return AddOp(node);
    Sources sources;
    Array array;
    const Node* const base = sources.Find(node, array);
    const bool is_whole_base =
        base && base->is_computed() && base->bytes() == node.bytes() && array.IsDense();
    const bool copies = !base || moment.is_copied || (moment.is_stored && !is_whole_base);
    return !copies || AddCopy(node);
  }

  bool AddWeightedSum(Node& sum, const WeightedSum& factors) {
    Step step{sum.op, Numbers(sum.attributes.begin(), sum.attributes.end())};
    if (!AddResult(step, sum, sum.shape, Allocate(sum))) return false;
    AddOperand(step, *factors.terms);
    AddOperand(step, *factors.weights);
    Finish(std::move(step), {&sum});
    return true;
  }

 private:
  bool AddOp(Node& node) {
    Step step{node.op, Numbers(node.attributes.begin(), node.attributes.end()),
              Numbers(node.slots.begin(), node.slots.end())};
    BufferRef buffer = Donation(node);
    if (!AddResult(step, node, node.shape, buffer ? std::move(buffer) : Allocate(node)))
      return false;
    for (const Node* const operand : node.operands) {
      if (!operand->is_index_map) {
        AddOperand(step, *operand);
        continue;
      }
      Sources sources;
      Array target = step.results[0].array();
      sources.Narrow(*operand, target);
      step.operands.push_back(OperandOf(target, nullptr));
    }
    Finish(std::move(step), {&node});
    return true;
  }

  // A reshape copies its operand, since strides may be unable to express the reshape itself.
  bool AddCopy(Node& view) {
    const Node& from = view.op == Op::kReshape ? *view.operands[0] : view;
    Step step{Op::kCast};
    if (!AddResult(step, view, from.shape, Allocate(view))) return false;
    AddOperand(step, from);
    Finish(std::move(step), {&view});
    return true;
  }

  bool AddRoutine(const Node& routine) {
    for (Node* const operand : routine.operands) {
      Sources sources;
      Array array;
      if (sources.Find(*operand, array) && !array.IsDense() && !AddCopy(*operand)) return false;
    }
    Step step{Op::kRoutine};
    absl::InlinedVector<Node*, 4> results;
    for (Node* result = routine.next_result; result != nullptr; result = result->next_result) {
      if (!AddResult(step, *result, result->shape, Allocate(*result))) return false;
      results.push_back(result);
    }
    for (const Node* const operand : routine.operands) AddOperand(step, *operand);
    Finish(std::move(step), results);
    return true;
  }

  void AddOperand(Step& step, const Node& node) {
    Sources sources;
    Array array;
    const Node& base = *sources.Find(node, array);
    const bool is_constant = base.op == Op::kConstant;
    Operand& operand =
        step.operands.emplace_back(OperandOf(array, is_constant ? nullptr : base.buffer));
    if (!is_constant) return read_.push_back(NodeRef::Share(const_cast<Node*>(&base)));
    operand.data = nullptr;
    operand.bits = base.slots[0];
  }

  static bool AddResult(Step& step, const Node& node, const ir::Shape& shape, BufferRef buffer) {
    if (buffer) step.results.push_back({buffer, buffer->data(), node.dtype, shape});
    return buffer != nullptr;
  }

  // The buffer of an operand that nothing else needs, if the op can work in place.
  static BufferRef Donation(const Node& node) {
    if (WritesInPlace(node.op)) {
      const Node* base = node.operands[0];
      while (base->is_view() && base->op == Op::kReshape && base->references() == 1)
        base = base->operands[0];
      return IsDying(*base) && base->op != Op::kConstant ? base->buffer : nullptr;
    }
    if (ClassOf(node.op) != ir::OpClass::kElementwise) return nullptr;
    for (const Node* const x : node.operands) {
      if (IsDying(*x) && x->shape == node.shape && x->bytes() == node.bytes()) return x->buffer;
    }
    return nullptr;
  }

  // Steps run in order, so one may overwrite a buffer that an earlier step has yet to read.
  BufferRef Allocate(const Node& node) {
    const auto spare = std::find_if(spare_.rbegin(), spare_.rend(), [&](const BufferRef& buffer) {
      return buffer->capacity() >= node.bytes() && buffer->capacity() <= 2 * node.bytes();
    });
    if (spare == spare_.rend()) return device_.allocator().TryAllocate(node.bytes());
    BufferRef buffer = std::move(*spare);
    spare_.erase(spare.base() - 1);
    return buffer;
  }

  void Finish(Step step, absl::Span<Node* const> nodes) {
    constexpr size_t kMaxSpare = 16;
    devices::Buffers buffers;
    for (const Operand& result : step.results) buffers.push_back(result.buffer);
    spare_.reserve(kMaxSpare);  // Nothing may throw once the step is queued.
    queue_.Add(std::move(step));
    for (size_t i = 0; i < nodes.size(); ++i) nodes[i]->Materialize(buffers[i]);
    for (; !read_.empty(); read_.pop_back()) {
      const Node& base = *read_.back();
      if (!IsDying(base) || base.buffer == buffers[0]) continue;
      if (spare_.size() == kMaxSpare) spare_.erase(spare_.begin());
      spare_.push_back(base.buffer);
    }
  }

  Queue queue_;
  devices::Device& device_;
  NodeRefs read_;  // The computed nodes that the current step reads.
  std::vector<BufferRef> spare_;
};

}  // namespace

bool RunOpByOp(Place& place, absl::Span<const Moment> timeline, const Costs& costs) {
  Runner runner(place, costs);
  for (size_t now = 0; now < timeline.size(); ++now) {
    const Moment& moment = timeline[now];
    const bool may_fuse = moment.op == Op::kMultiply && !moment.is_stored &&
                          now + 1 < timeline.size() && timeline[now + 1].op == Op::kSum;
    const auto factors =
        may_fuse ? AsWeightedSum(*moment.node, *timeline[now + 1].node) : std::nullopt;
    if (!(factors ? runner.AddWeightedSum(*timeline[++now].node, *factors) : runner.Visit(moment)))
      return false;
  }
  return true;
}

}  // namespace stitchjit::capture
