// Layers that carry a state along a sequence. Each is one loop, whatever the length.
#include <algorithm>
#include <array>
#include <cmath>

#include "absl/strings/match.h"
#include "capture/loops/run.h"
#include "capture/ops/creation.h"
#include "capture/ops/elementwise.h"
#include "capture/ops/indexing.h"
#include "capture/ops/nn/windows.h"
#include "capture/ops/public/arranging.h"
#include "capture/ops/public/contractions.h"
#include "capture/ops/public/convolution.h"
#include "capture/ops/public/nn.h"
#include "capture/ops/views.h"
#include "formats/onnx/ops/activations.h"
#include "formats/onnx/ops/operation.h"

namespace stitchjit::formats::onnx {
namespace {

using namespace capture;

struct Activation {
  const char* name;
  Tensor (*function)(const Tensor&, double, double);
  int parameters = 0;
  double alpha = 0, beta = 0;
};

// The defaults for alpha and beta are ONNX Runtime's.
constexpr Activation kActivations[] = {
    {"Sigmoid", [](const Tensor& x, double, double) { return Sigmoid(x); }},
    {"Tanh", [](const Tensor& x, double, double) { return Unary(Op::kTanh, x); }},
    {"Relu", [](const Tensor& x, double, double) { return Relu(x); }},
    {"Softplus", [](const Tensor& x, double, double) { return Softplus(x); }},
    {"Softsign", Softsign},
    {"Elu", Elu, 1, 1},
    {"LeakyRelu", [](const Tensor& x, double a, double) { return LeakyRelu(x, a); }, 1, 0.01},
    {"ThresholdedRelu", ThresholdedRelu, 1},
    {"Affine", [](const Tensor& x, double a, double b) { return x * a + b; }, 2},
    {"HardSigmoid", HardSigmoid, 2, 0.2, 0.5},
    {"ScaledTanh", [](const Tensor& x, double a, double b) { return Unary(Op::kTanh, x * b) * a; },
     2},
};

// Those of all directions. Each takes the next of the alphas and betas that it needs.
std::vector<Activation> ActivationsOf(const Operation& op, size_t count) {
  const std::vector<double> alphas = op.Reals("activation_alpha");
  const std::vector<double> betas = op.Reals("activation_beta");
  std::vector<Activation> list;
  size_t alpha = 0;
  size_t beta = 0;
  for (const std::string& name : op.Texts("activations")) {
    Activation& next = list.emplace_back(*std::ranges::find_if(
        kActivations, [&](const Activation& f) { return absl::EqualsIgnoreCase(f.name, name); }));
    if (next.parameters >= 1 && alpha < alphas.size()) next.alpha = alphas[alpha++];
    if (next.parameters >= 2 && beta < betas.size()) next.beta = betas[beta++];
  }
  if (!list.empty() && list.size() < count) RequireLength(list.size(), count, "activations");
  return list;
}

// One direction of a layer.
struct Cell {
  Tensor Gate(const Tensor& all, int64_t first, int64_t count = 1) const {
    return Between(all, -1, first * size, (first + count) * size);
  }
  Tensor Activate(size_t which, const Tensor& x) const {
    const double bound = op.Has("clip") ? op.Real("clip") : 0;
    const Activation& f = activations[which];
    return f.function(op.Has("clip") ? Maximum(Minimum(x, bound), -bound) : x, f.alpha, f.beta);
  }
  // What the state adds to some of the gates. The weights are packed once for all turns, so a CPU's
  // matmul is the quickest way even for one row, which Matmul would record as a sum.
  Tensor FromState(const Tensor& h, int64_t first, int64_t count) const {
    const Tensor weights =
        MatrixTranspose(Between(recurrence, 0, first * size, (first + count) * size));
    if (size < 2 || h.dtype() != weights.dtype() || op.place().device->driver())
      return Matmul(h, weights);
    return Record({Op::kMatmul, h.dtype(), {h.shape()[0], count * size}}, h, weights);
  }

  const Operation& op;
  int64_t size;
  absl::Span<const Activation> activations;
  Tensor recurrence, peepholes;
  Tensor reset_bias = {};  // The part of a GRU's bias that its reset gate scales, if any.
};

// From what the input adds to the gates, and the state, to the next state.
using State = std::array<Tensor, 2>;

State StepRnn(const Cell& cell, const Tensor& x, const State& state) {
  return {cell.Activate(0, x + cell.FromState(state[0], 0, 1))};
}

State StepGru(const Cell& cell, const Tensor& x, const State& state) {
  const Tensor& h = state[0];
  const Tensor from_state = cell.FromState(h, 0, cell.reset_bias ? 3 : 2);
  const Tensor update = cell.Activate(0, cell.Gate(x, 0) + cell.Gate(from_state, 0));
  const Tensor reset = cell.Activate(0, cell.Gate(x, 1) + cell.Gate(from_state, 1));
  const Tensor recalled = cell.reset_bias ? reset * (cell.Gate(from_state, 2) + cell.reset_bias)
                                          : cell.FromState(reset * h, 2, 1);
  return {(1 - update) * cell.Activate(1, cell.Gate(x, 2) + recalled) + update * h};
}

State StepLstm(const Cell& cell, const Tensor& x, const State& state) {
  const Tensor gates = x + cell.FromState(state[0], 0, 4);
  const auto gate = [&](int64_t which, const Tensor& c) {
    const Tensor given = cell.Gate(gates, which);
    return cell.Activate(0, cell.peepholes ? given + cell.Gate(cell.peepholes, which) * c : given);
  };
  const Tensor input = gate(0, state[1]);
  const Tensor forget = cell.op.Flag("input_forget") ? 1 - input : gate(2, state[1]);
  const Tensor c = forget * state[1] + input * cell.Activate(1, cell.Gate(gates, 3));
  const Activation& last = cell.activations[2];
  return {gate(1, c) * last.function(c, last.alpha, last.beta), c};
}

using Step = State (*)(const Cell&, const Tensor&, const State&);

// The loop of one direction. Its scanned arrays have a row for each step: what the input and the
// biases add to the gates, and optionally whether each sequence goes on. Its results are the last
// state, and then the outputs.
struct Direction {
  std::vector<Value> operator()(absl::Span<const Value> arguments) const {
    const size_t states = request.carries.size();
    State state;
    for (size_t i = 0; i < states; ++i) state[i] = arguments[i].tensor();
    const State next = step(cell, arguments[states].tensor(), state);
    const auto unless_ended = [&](const Tensor& x, const auto& otherwise) {
      return request.scanned.size() > 1 ? Where(arguments.back().tensor(), x, otherwise) : x;
    };
    std::vector<Value> results;
    results.reserve(states + 1);
    for (size_t i = 0; i < states; ++i) results.emplace_back(unless_ended(next[i], state[i]));
    results.emplace_back(cell.op.Wants(0) ? unless_ended(next[0], 0) : Tensor());
    return results;
  }

  Cell cell;
  Step step;
  LoopRequest request;
};

std::array<std::vector<Value>, 2> RunDirections(Place& place, absl::Span<const Direction> all) {
  if (all.size() == 1) return {RunLoop(place, all[0].request, all[0])};
  return RunLoopPair(place, all[0].request, all[0], all[1].request, all[1]);
}

// `defaults` are positions in kActivations.
Value Recur(const Operation& op, Step step, int64_t gates, std::initializer_list<int> defaults) {
  Place& place = op.place();
  const bool is_batch_first = op.Flag("layout");
  const auto transposed = [&](const Tensor& x) {
    return is_batch_first ? Permute(x, {1, 0, 2}) : x;
  };
  const Tensor x = transposed(Widened(op.OfRank(0, 3)));
  const int64_t steps = x.shape()[0];
  const int64_t batch = x.shape()[1];
  const int64_t size = op.OfRank(2, 3).shape()[2];
  const int64_t directions = op.Text("direction") == "bidirectional" ? 2 : 1;
  RequireShape(op[1], {directions, gates * size, x.shape()[2]}, "W");
  RequireShape(op[2], {directions, gates * size, size}, "R");
  if (op.value(3)) RequireShape(op[3], {directions, 2 * gates * size}, "B");
  std::vector<Activation> activations = ActivationsOf(op, directions * defaults.size());
  while (activations.size() < directions * defaults.size()) {
    for (const int which : defaults) activations.push_back(kActivations[which]);
  }
  const size_t states = step == StepLstm ? 2 : 1;
  const Tensor lengths = op.value(4) ? BroadcastTo(Along(op[4], 0, 2), {batch, 1}) : Tensor();
  const Tensor goes_on = lengths ? lengths > PositionsAlong(place, {steps, 1, 1}, 0) : Tensor();
  const bool is_on_tape =
      std::ranges::any_of(op.Values(), [](const Value& v) { return !!v.tensor().tape; });
  std::vector<Direction> loops;
  for (int64_t d = 0; d < directions; ++d) {
    const auto own = [&](size_t input) { return Widened(At(op[input], 0, d)); };
    Cell cell{op, size, absl::MakeSpan(activations).subspan(d * defaults.size()), own(2),
              op.value(7) ? own(7) : Tensor()};
    const Tensor biases = op.value(3) ? own(3) : Full(place, 0, x.dtype(), {2 * gates * size});
    Tensor state_bias = cell.Gate(biases, gates, gates);
    if (step == StepGru && op.Flag("linear_before_reset")) {
      cell.reset_bias = cell.Gate(state_bias, 2);
      state_bias = ZeroPadded(cell.Gate(state_bias, 0, 2), 0, 0, size);
    }
    const Tensor from_input =
        Matmul(Reshape(x, {steps * batch, x.shape()[2]}), MatrixTranspose(own(1))) +
        (cell.Gate(biases, 0, gates) + state_bias);
    const bool is_backwards = d == 1 || op.Text("direction") == "reverse";
    LoopRequest request{
        .scanned = {{Reshape(from_input, {steps, batch, gates * size}), is_backwards}},
        .stacks = {{is_backwards}}};
    if (goes_on) request.scanned.push_back({goes_on, is_backwards});
    for (size_t i = 0; i < states; ++i) {
      request.carries.push_back(
          {op.value(5 + i)
               ? BroadcastTo(Widened(At(transposed(op.OfRank(5 + i, 3)), 0, d)), {batch, size})
               : Full(place, 0, x.dtype(), {batch, size})});
    }
    if (!is_on_tape) request.work_per_item = cell.recurrence.element_count();
    loops.push_back({std::move(cell), step, std::move(request)});
  }
  std::vector<Tensor> outputs[3];
  const auto by_direction = RunDirections(place, loops);
  for (const std::vector<Value>& results : absl::MakeSpan(by_direction).first(directions)) {
    outputs[0].push_back(results[states].tensor());
    // As in ONNX Runtime, an empty sequence ends in zeros, and not in its initial state.
    for (size_t i = 0; i < states; ++i) {
      const Tensor& last = results[i].tensor();
      outputs[1 + i].push_back(steps == 0 ? FullLike(last, 0)
                               : lengths  ? Where(lengths > 0, last, 0)
                                          : last);
    }
  }
  const DType dtype = op.value(0).dtype();
  for (size_t i = 1; i <= states; ++i) op.Set(i, Cast(transposed(Stack(outputs[i], 0)), dtype));
  if (!op.Wants(0)) return {};
  const Tensor all = Cast(Stack(outputs[0], 1), dtype);
  return is_batch_first ? Permute(all, {2, 0, 1, 3}) : all;
}

Value RunLinearAttention(const Operation& op) {
  Place& place = op.place();
  const ir::Shape given = op.OfRank(0, 3).shape();
  const int64_t batch = given[0];
  const int64_t steps = given[1];
  const int64_t key_heads = op.Integer("kv_num_heads");
  const int64_t heads = op.Flag("v_num_heads") ? op.Integer("v_num_heads") : key_heads;
  // [batch, step, head, depth], with each head `repeats` times.
  const auto split = [&](size_t input, int64_t count, int64_t repeats) {
    const Tensor x = Widened(op.OfRank(input, 3));
    const Tensor apart = Reshape(x, {batch, steps, count, x.shape()[2] / count});
    return repeats == 1 ? apart : Repeat(apart, HostScalar(place, repeats), 2);
  };
  const Tensor query = split(0, op.Integer("q_num_heads"), heads / key_heads);
  const Tensor key = split(1, key_heads, heads / key_heads);
  const Tensor value = split(2, heads, 1);
  const std::string_view rule = op.Text("update_rule");
  const Tensor decay = rule.starts_with("gated") ? Exp(split(4, heads, 1)) : Tensor();
  const Tensor rate = rule.ends_with("delta") ? ExpandDims(Widened(op.OfRank(5, 3)), 3) : Tensor();
  const int64_t depth = key.shape()[3];
  const int64_t width = value.shape()[3];
  const double scale =
      op.Real("scale") != 0 ? op.Real("scale") : 1 / std::sqrt(static_cast<double>(depth));
  const Tensor state =
      op.value(3) ? Widened(op[3]) : Full(place, 0, query.dtype(), {batch, heads, depth, width});
  RequireShape(state, {batch, heads, depth, width}, "past_state");
  const int64_t readers = query.shape()[2] / heads;
  LoopRequest request{.carries = {{state}}, .stacks = {{}, {}}};
  for (const Tensor& x : {query, key, value, decay ? decay : key, rate ? rate : key})
    request.scanned.push_back({MoveAxes(x, {1}, {0})});
  const std::vector<Value> results =
      RunLoop(place, request, [&](absl::Span<const Value> arguments) {
        enum { kState, kQuery, kKey, kValue, kDecay, kRate };
        const auto now = [&](size_t which, int64_t axis) {
          return ExpandDims(arguments[which].tensor(), axis);
        };
        Tensor next = arguments[kState].tensor();
        if (decay) next = next * now(kDecay, 3);
        Tensor change = now(kValue, 2);
        if (rate) change = now(kRate, 2) * (change - Matmul(now(kKey, 2), next));
        next = next + now(kKey, 3) * change;
        const Tensor read =
            Matmul(Reshape(arguments[kQuery].tensor(), {batch, heads, readers, depth}), next);
        return std::vector<Value>{next, Reshape(read * scale, {batch, heads * readers * width}),
                                  op.Wants(2) ? next : Value()};
      });
  const DType kept = op.value(op.value(3) ? 3 : 0).dtype();
  op.Set(1, Cast(results[0].tensor(), kept));
  if (op.Wants(2)) op.Set(2, Cast(MoveAxes(results[2].tensor(), {0}, {1}), kept));
  return Cast(MoveAxes(results[1].tensor(), {0}, {1}), op.value(0).dtype());
}

Value RunCausalConv(const Operation& op) {
  const Tensor x = op.OfRank(0, 3);
  const Tensor weight = op.OfRank(1, 3);
  const int64_t dilation = op.Integer("dilation");
  CheckShape({weight.shape()[2], dilation});
  const ir::Shape history = WithSize(x.shape(), 2, (weight.shape()[2] - 1) * dilation);
  const Tensor past = op.value(3) ? op[3] : Full(op.place(), 0, x.dtype(), history);
  RequireShape(past, history, "past_state");
  const Tensor all = Concat({past, x}, 2);
  op.Set(1, Between(all, 2, x.shape()[2], INT64_MAX));
  if (x.element_count() == 0) return x;
  const Tensor y = Convolve(all, weight, op.Optional(2), {{}, {dilation}, {}, {}}, x.shape()[1]);
  return op.Text("activation") == "none" ? y : Silu(y);
}

#define STITCHJIT_RECURRENT                                                               \
  "activation_alpha:reals activation_beta:reals clip:real hidden_size layout=0 "          \
  "direction=forward|reverse|bidirectional activations:texts=Sigmoid|Tanh|Relu|Softplus|" \
  "Softsign|Elu|LeakyRelu|ThresholdedRelu|Affine|HardSigmoid|ScaledTanh"

constexpr Definition kOps[] = {
    {"RNN", 7, "X W R B? sequence_lens? initial_h? -> Y Y_h; " STITCHJIT_RECURRENT,
     STITCHJIT_FORMULA(Recur(op, StepRnn, 1, {1}))},
    {"GRU", 7,
     "X W R B? sequence_lens? initial_h? -> Y Y_h; linear_before_reset=0 " STITCHJIT_RECURRENT,
     STITCHJIT_FORMULA(Recur(op, StepGru, 3, {0, 1}))},
    {"LSTM", 7,
     "X W R B? sequence_lens? initial_h? initial_c? P? -> Y Y_h Y_c; "
     "input_forget=0 " STITCHJIT_RECURRENT,
     STITCHJIT_FORMULA(Recur(op, StepLstm, 4, {0, 1, 1}))},
    {"CausalConvWithState", 27,
     "input weight bias? past_state? -> output present_state; activation=none|silu|swish "
     "dilation:count=1",
     RunCausalConv},
    {"LinearAttention", 27,
     "query key value past_state? decay? beta? -> output present_state states; chunk_size "
     "kv_num_heads:count! q_num_heads:count! v_num_heads:size=0 scale=0.0 "
     "update_rule=gated_delta|linear|gated|delta",
     RunLinearAttention},
};

}  // namespace

Definitions RecurrentOps() { return kOps; }

}  // namespace stitchjit::formats::onnx
