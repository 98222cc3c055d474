// One call of a custom op. Its arguments are checked as it is recorded, and are passed later to the
// op's kernel and to its gradient.
#include <algorithm>
#include <array>
#include <utility>

#include "bindings_c/custom.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/placement.h"

namespace stitchjit::bindings_c {
namespace {

using Callback = void (*)(const sj_call*);

// Inputs and outputs are the first two kinds.
bool IsArray(const sj_parameter& parameter) { return parameter.kind <= SJ_PARAMETER_OUTPUT; }

Callback KernelFor(const sj_op_definition& op, const devices::Device& device) {
  if (!device.driver()) return op.cpu;
  return std::array{op.cuda, op.hip,
                    op.opencl}[static_cast<size_t>(device.driver()->description().kind)];
}

class CustomOpCall final : public capture::RecordedRoutine {
 public:
  CustomOpCall(OpRef op, const sj_argument* arguments, absl::Span<const Tensor> inputs,
               std::shared_ptr<const void> objects)
      : op_(std::move(op)),
        objects_(std::move(objects)),
        arguments_(arguments, arguments + op_->parameters.size()),
        input_count_(inputs.size()) {
    for (const Tensor& x : inputs) types_.push_back({x.dtype(), x.shape()});
    definition().shape_rule ? FollowRule() : TakeShapes();
  }

  ir::RoutineKind kind() const override { return ir::RoutineKind::kCustom; }
  absl::Span<const capture::ArrayType> result_types() const override {
    return absl::MakeSpan(types_).subspan(input_count_);
  }

  void Run(devices::Device& device, absl::Span<const devices::RoutineArray> operands,
           absl::Span<const devices::RoutineArray> results) const override {
    CallbackArguments given(*this);
    devices::gpu::Driver* const driver = device.driver().get();
    const devices::RoutineArray* next[] = {operands.data(), results.data()};
    for (size_t i = 0; i < types_.size(); ++i) {
      const int64_t bytes = ir::ElementCount(types_[i].shape) * ByteWidth(types_[i].dtype);
      if (bytes == 0) continue;
      const bool is_output = i >= input_count_;
      std::byte* const address = (next[is_output]++)->data;
      if (is_output) device.Zero(address, bytes);
      const auto [data, offset] =
          driver ? driver->MemoryAt(address) : devices::gpu::Driver::Memory{address, 0};
      given.arrays[i].data = data;
      given.arrays[i].offset = static_cast<int64_t>(offset);
    }
    const auto run = [&](void* stream) {
      if (const Failure failure = Invoke(KernelFor(definition(), device), given, stream))
        Fail(failure->code(), definition().name, ": ", failure->what());
    };
    if (driver != nullptr) return driver->WithWorkQueue(run);
    op_->brevity->Run([&] { run(nullptr); });
  }

  bool IsBrief() const override { return op_->brevity->is_brief(); }

  std::string name() const override { return absl::StrCat("the gradient of ", definition().name); }

  bool Saves(size_t position) const override {
    const bool is_input = position < input_count_;
    size_t before = is_input ? position : position - input_count_;
    const auto parameter = std::ranges::find_if(op_->parameters, [&](const sj_parameter& p) {
      return p.kind == (is_input ? SJ_PARAMETER_INPUT : SJ_PARAMETER_OUTPUT) && before-- == 0;
    });
    return definition().gradient != nullptr && (parameter->flags & SJ_UNSAVED) == 0;
  }

  std::vector<Tensor> Apply(const Request& request) const override {
    if (definition().gradient == nullptr)
      Fail(ErrorCode::kValue, definition().name,
           " has no gradient; detach its inputs, or give it one");
    const CallbackArguments given(*this);
    Backward backward;
    backward.forward = this;
    backward.user = definition().user;
    backward.arguments = given.arguments.data();
    backward.call = CallWithin;
    return RunGradient(definition().gradient, backward, request, name());
  }

 private:
  // The arguments in the form that callbacks get. Each callback has its own copy, because a
  // kernel and a gradient may run at the same time.
  struct CallbackArguments {
    explicit CallbackArguments(const CustomOpCall& call)
        : arguments(call.arguments_), arrays(call.input_count_ + call.op_->output_count) {
      size_t next[] = {0, call.input_count_};
      for (size_t i = 0; i < arguments.size(); ++i) {
        const sj_parameter& parameter = call.op_->parameters[i];
        if (!IsArray(parameter)) continue;
        const size_t position = next[parameter.kind == SJ_PARAMETER_OUTPUT]++;
        arguments[i].array = &arrays[position];
        if (position >= call.types_.size()) continue;  // The shape rule has yet to run.
        const auto& [dtype, shape] = call.types_[position];
        arrays[position] = {nullptr, 0, const_cast<int64_t*>(shape.data()),
                            static_cast<int32_t>(shape.size()), static_cast<sj_dtype>(dtype)};
      }
    }
    CallbackArguments(const CallbackArguments&) = delete;
    CallbackArguments& operator=(const CallbackArguments&) = delete;

    absl::InlinedVector<sj_argument, 8> arguments;
    absl::InlinedVector<sj_array, 4> arrays;  // The inputs, and then the outputs.
  };

  struct Backward : Reporting<sj_backward> {
    const CustomOpCall* forward = nullptr;
  };

  const sj_op_definition& definition() const { return op_->definition; }

  void AddOutput(sj_dtype dtype, ir::Integers shape) {
    types_.push_back({ToDType(dtype), {shape.begin(), shape.end()}});
  }

  Failure Invoke(Callback callback, const CallbackArguments& given, void* stream) const {
    Reporting<sj_call> call;
    call.user = definition().user;
    call.arguments = given.arguments.data();
    call.stream = stream;
    callback(&call);
    return std::move(call.failure);
  }

  template <typename Visit>
  void ForEachOutput(Visit visit) const {
    for (size_t i = 0; i < arguments_.size(); ++i) {
      if (op_->parameters[i].kind == SJ_PARAMETER_OUTPUT) visit(op_->parameters[i], i);
    }
  }

  void TakeShapes() {
    ForEachOutput([&](const sj_parameter& output, size_t i) {
      if (arguments_[i].shape == nullptr && output.rank > 0)
        Fail(ErrorCode::kValue, output.name, " needs a shape, as the op has no shape rule");
      AddOutput(output.dtype, {arguments_[i].shape, static_cast<size_t>(output.rank)});
    });
  }

  void FollowRule() {
    const CallbackArguments given(*this);
    absl::InlinedVector<std::array<int64_t, ir::kMaxRank>, 2> shapes(op_->output_count);
    auto* room = shapes.begin();
    ForEachOutput([&](const sj_parameter& output, size_t i) {
      *given.arguments[i].array = {nullptr, 0, (room++)->data(), output.rank, output.dtype};
    });
    if (const Failure failure = Invoke(definition().shape_rule, given, nullptr))
      throw Error(*failure);
    ForEachOutput([&](const sj_parameter& output, size_t i) {
      const sj_array& found = *given.arguments[i].array;
      if (found.rank < 0 || found.dtype <= SJ_NO_DTYPE || found.dtype > SJ_FLOAT64)
        Fail(ErrorCode::kValue, "the shape rule gave ", output.name, " no rank or no real dtype");
      if ((output.rank != SJ_ANY_RANK && found.rank != output.rank) ||
          (output.dtype != SJ_NO_DTYPE && found.dtype != output.dtype))
        Fail(ErrorCode::kValue, "the shape rule changed the rank or dtype of ", output.name);
      const ir::Integers shape = PerAxis(found.shape, found.rank, "an output's sizes");
      if (arguments_[i].shape != nullptr && output.rank != SJ_ANY_RANK) {
        if (const ir::Integers asked(arguments_[i].shape, output.rank); asked != shape) {
          Fail(ErrorCode::kValue, output.name, " was given the shape ", ir::Describe(asked),
               ", but the shape rule gives ", ir::Describe(shape));
        }
      }
      AddOutput(found.dtype, shape);
    });
  }

  // Implements sj_backward::call.
  static bool CallWithin(const sj_backward* given, const sj_op_definition* definition,
                         const sj_argument* arguments, sj_tensor** results) noexcept {
    const auto& backward = static_cast<const Backward&>(*given);
    const char* function = "sj_custom_call";
    OpRef op;
    try {
      op = OpRef::Adopt(new sj_custom_op(definition));
      op->parent = backward.forward->op_;
      op->brevity = op->parent->brevity;
      function = op->function.c_str();
      Required(results, "results");
      const Arguments in(backward.scope);
      for (Tensor& y : CallOp(in, op, nullptr, arguments, backward.forward->objects_))
        *results++ = Wrap(in.scope().Adopt(std::move(y)));
      return true;
    } catch (...) {
      backward.Report(FailureOf(function));
      return false;
    }
  }

  OpRef op_;
  std::shared_ptr<const void> objects_;
  absl::InlinedVector<sj_argument, 8> arguments_;  // Tensors and shapes here soon dangle.
  size_t input_count_;
  absl::InlinedVector<capture::ArrayType, 3> types_;  // The inputs, and then the outputs.
};

Tensor CheckedInput(const sj_parameter& parameter, Tensor x) {
  const std::optional<ir::DType> dtype = ToOptionalDType(parameter.dtype);
  if (dtype && x.node->is_host_scalar && PromoteWithScalar(*dtype, x.dtype()) == *dtype)
    x = Coerce(x, *dtype);
  if (dtype ? x.dtype() != *dtype : IsComplex(x.dtype())) {
    Fail(ErrorCode::kType, parameter.name, " needs ", dtype ? Name(*dtype) : "a real dtype",
         ", but got ", x.Describe());
  }
  if (parameter.rank != SJ_ANY_RANK && x.rank() != parameter.rank) {
    Fail(ErrorCode::kValue, parameter.name, " needs rank ", parameter.rank, ", but got ",
         x.Describe());
  }
  return x;
}

capture::Place& BringTogether(const Arguments& in, sj_device* device, capture::TensorList& inputs) {
  const auto* const placed =
      std::ranges::find(inputs, false, [](const Tensor& x) { return x.node->is_uncommitted; });
  capture::Place& place = device != nullptr        ? in(device)
                          : placed != inputs.end() ? placed->place()
                                                   : *in.scope().default_place;
  for (Tensor& x : inputs) {
    if (&x.place() == &place) continue;
    if (!x.node->is_uncommitted) {
      Fail(ErrorCode::kValue, "the call is on ", place.device->name(), ", but ", x.Describe(),
           " is on ", x.place().device->name(), "; move it with to_device");
    }
    x = ToDevice(x, place);
  }
  return place;
}

}  // namespace

capture::TensorList CallOp(const Arguments& in, OpRef op, sj_device* device,
                           const sj_argument* arguments, std::shared_ptr<const void> objects) {
  Required(arguments, "arguments");
  capture::TensorList inputs;
  for (size_t i = 0; i < op->parameters.size(); ++i) {
    const sj_parameter& parameter = op->parameters[i];
    if (parameter.kind == SJ_PARAMETER_INPUT)
      inputs.push_back(CheckedInput(parameter, in(Required(arguments[i].tensor, parameter.name))));
    if (parameter.kind == SJ_PARAMETER_BOOL && (arguments[i].integer & ~int64_t{1}) != 0)
      Fail(ErrorCode::kValue, parameter.name, " needs 0 or 1, but got ", arguments[i].integer);
  }
  capture::Place& place = BringTogether(in, device, inputs);
  if (KernelFor(op->definition, *place.device) == nullptr)
    Fail(ErrorCode::kValue, "it has no kernel for ", place.device->name());

  const auto call =
      std::make_shared<const CustomOpCall>(std::move(op), arguments, inputs, std::move(objects));
  return RecordRoutine(place, call, inputs);
}

}  // namespace stitchjit::bindings_c

using namespace stitchjit;
using namespace stitchjit::bindings_c;

sj_error* sj_custom_call(sj_scope* s, const sj_custom_op* op, sj_device* device,
                         const sj_argument* arguments, int64_t count, void (*deleter)(void*),
                         void* user, sj_tensor** results, int64_t result_count) {
  std::shared_ptr<Lease> lease;
  const char* const function = op ? op->function.c_str() : __func__;
  sj_error* const error = RunOpInto(function, s, results, result_count, [&](const Arguments& in) {
    if (count != std::ssize(Required(op, "the op")->parameters))
      Fail(ErrorCode::kType, "it takes ", op->parameters.size(), " arguments, but got ", count);
    if (result_count != op->output_count)
      Fail(ErrorCode::kValue, "it has ", op->output_count, " outputs, but got room for ",
           result_count);
    if (deleter != nullptr) lease = std::make_shared<Lease>();
    capture::TensorList made =
        CallOp(in, OpRef::Share(const_cast<sj_custom_op*>(op)), device, arguments, lease);
    return std::vector(std::make_move_iterator(made.begin()), std::make_move_iterator(made.end()));
  });
  if (lease && error == nullptr) lease->Arm(deleter, user);
  return error;
}
