#include "capture/ops/linalg/factorize.h"

#include <algorithm>

#include "capture/ops/cpu/algorithm.h"
#include "capture/ops/linalg/matrices.h"
#include "capture/ops/placement.h"
#include "devices/cpu/cpu_device.h"

namespace stitchjit::capture::linalg {
namespace {

namespace cpu = devices::cpu;

// LAPACK counts its working memory, of up to 4 n^2 elements, in 32 bits.
constexpr int64_t kMostRows = (int64_t{1} << 31) / 128, kLargestOrder = 20'000;

// An array of a call, for one matrix of the stack.
struct Form {
  int rows, columns;
  bool is_complex;
};
using Forms = absl::InlinedVector<Form, 3>;

// Roughly the nanoseconds that one thread takes for one matrix.
double WorkOf(Factorization kind, const Forms& operands) {
  const double m = operands[0].rows, n = operands[0].columns, k = std::min(m, n);
  const double others = operands.size() > 1 ? operands[1].columns : 0;
  const double direct = 200 + m * (n + others) * (3 + k / 32);
  const bool iterates = kind >= Factorization::kEigh;
  return (iterates ? 500 + 30 * direct : direct) * (operands[0].is_complex ? 3 : 1);
}

class FactorizationRoutine final : public devices::Routine {
 public:
  FactorizationRoutine(Factorization kind, const Variant& variant, int64_t count, Forms operands,
                       Forms results)
      : kind_(kind),
        options_(variant),
        count_(count),
        operands_(std::move(operands)),
        results_(std::move(results)) {}

  bool IsBrief() const override {
    return static_cast<double>(count_) * WorkOf(kind_, operands_) <= kMostBriefWork;
  }

  void Run(devices::Device& device, absl::Span<const devices::RoutineArray> operands,
           absl::Span<const devices::RoutineArray> results) const override {
    Factorize(ResourcesFor(*this, device), kind_, options_, count_, StacksOf(operands_, operands),
              StacksOf(results_, results));
  }

 private:
  static absl::InlinedVector<cpu::linalg::Stack, 3> StacksOf(
      const Forms& forms, absl::Span<const devices::RoutineArray> planes) {
    absl::InlinedVector<cpu::linalg::Stack, 3> stacks;
    const auto next = [plane = planes.begin()]() mutable {
      return reinterpret_cast<double*>(plane++->data);
    };
    for (auto take = next; const auto [rows, columns, is_complex] : forms)
      stacks.push_back({take(), is_complex ? take() : nullptr, rows, columns});
    return stacks;
  }

  Factorization kind_;
  Variant options_;
  int64_t count_;
  Forms operands_, results_;
};

Form FormOf(DType dtype, ir::Integers shape) {
  const auto size = [&](size_t axis) {
    return static_cast<int>(axis < shape.size() ? shape[axis] : 1);
  };
  return {size(0), size(1), IsComplex(dtype)};
}

void RequireWithinLimits(Factorization kind, const Tensor& x) {
  const auto [shorter, longer] = std::minmax({RowsOf(x), ColumnsOf(x)});
  if (longer > kMostRows || (kind >= Factorization::kEigh && shorter > kLargestOrder)) {
    Fail(ErrorCode::kValue, x.Describe(), " is too large: a matrix may have ", kMostRows,
         " rows or columns, and ", kLargestOrder, " eigenvalues or singular values");
  }
}

}  // namespace

Tensor OnHost(const Tensor& x) {
  return x.place().device->driver() ? ToDevice(x, HostOf(x.place())) : x;
}

TensorList Factorize(Factorization kind, const Variant& variant, absl::Span<const Tensor> operands,
                     absl::Span<const ArrayType> results) {
  Place& place = operands[0].place();
  const ir::Integers batch = BatchOf(operands[0]);
  TensorList found;
  if (std::ranges::count(operands, 0, &Tensor::element_count) > 0) {
    for (const auto& [dtype, shape] : results) {
      const Tensor zeros = Zeros(place, dtype, Joined({batch, shape}));
      found.push_back(shape.size() == 2 ? IdentityLike(zeros) : zeros);
    }
    return found;
  }
  Forms operand_forms, result_forms;
  TensorList on_host;
  for (const Tensor& x : operands) {
    RequireWithinLimits(kind, x);
    operand_forms.push_back(FormOf(x.dtype(), ir::Integers(x.shape()).last(2)));
    on_host.push_back(OnHost(x.Detached()));
  }
  const TensorList planes = RealParts(on_host);
  absl::InlinedVector<ArrayType, 4> types;
  for (const auto& [dtype, shape] : results) {
    result_forms.push_back(FormOf(dtype, shape));
    types.insert(types.end(), IsComplex(dtype) ? 2 : 1, {DType::kF64, Joined({batch, shape})});
    CheckShape(types.back().shape);
  }
  const auto routine = std::make_shared<FactorizationRoutine>(
      kind, variant, ir::ElementCount(batch), std::move(operand_forms), std::move(result_forms));
  TensorList made =
      RecordRoutine(planes[0].place(), ir::RoutineKind::kAlgorithm, routine, planes, types);
  for (Tensor& plane : made) plane = On(place, PlacedLike(planes, std::move(plane)));
  for (absl::Span<const Tensor> rest = made; const ArrayType& type : results)
    found.push_back(TakeParts(rest, IsComplex(type.dtype)));
  return found;
}

// A failure spreads to whatever depends on it, and only a routine can raise one of its own.
Tensor Unless(const Tensor& failed, const char* message, const Tensor& x) {
  const Tensor any = OnHost(Reduce(Op::kMax, failed, Axes::All(), false));
  const Tensor passed =
      RecordAlgorithm(any.place(), {DType::kBool, {1}}, 0, {any}, [=](const AlgorithmCall& call) {
        if (*call.operands[0].data != std::byte{0}) Fail(ErrorCode::kLinalg, message);
        *call.ResultAs<bool>() = true;
      });
  return Where(On(x.place(), passed), x, 0);
}

}  // namespace stitchjit::capture::linalg
