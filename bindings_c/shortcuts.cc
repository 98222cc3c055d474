// Shortcuts for elements and small arrays; see capture/tiers/shortcuts.h.
#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string_view>

#include "bindings_c/boundary.h"
#include "capture/handles/direct_access.h"
#include "capture/ops/random.h"
#include "capture/tiers/at_once.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using capture::ComplexElement;
using capture::ComplexOperand;
using capture::ConstantKind;
using capture::DirectAccess;
using capture::Element;
using capture::Operand;
using ir::Op;

namespace {

// An op's number is its enumerator, plus this if its operands are to be swapped.
constexpr int32_t kSwapped = 256;

bool IsValidReal(const sj_element& x) {
  if (x.dtype < SJ_BOOL || x.dtype > SJ_FLOAT64) return false;
  const int bits = x.dtype == SJ_BOOL ? 1 : BitWidth(static_cast<ir::DType>(x.dtype));
  return x.kind >= SJ_ELEMENT_COMMITTED && x.kind <= SJ_ELEMENT_HOST_SCALAR &&
         (bits == 64 || x.bits >> bits == 0);
}

Element FromC(const sj_element& x) {
  return {x.bits, static_cast<ir::DType>(x.dtype), static_cast<ConstantKind>(x.kind)};
}

// Stores the dtype and the kind as one word. The caller loads them as one, and would stall on two.
bool Give(const Element& x, sj_element& to) {
  const uint64_t both = static_cast<uint64_t>(x.dtype) | static_cast<uint64_t>(x.kind) << 32;
  to.bits = x.bits;
  to.imaginary = 0;
  std::memcpy(reinterpret_cast<std::byte*>(&to) + offsetof(sj_element, dtype), &both, sizeof both);
  return true;
}

bool IsComplex(const sj_element& x) { return x.dtype == SJ_COMPLEX64 || x.dtype == SJ_COMPLEX128; }

// Takes a real element too. Returns whether it is valid.
bool Split(const sj_element& x, ComplexElement& parts) {
  const sj_dtype dtype = !IsComplex(x)             ? x.dtype
                         : x.dtype == SJ_COMPLEX64 ? SJ_FLOAT32
                                                   : SJ_FLOAT64;
  const sj_element real{x.bits, dtype, x.kind, 0}, imaginary{x.imaginary, dtype, x.kind, 0};
  parts[0] = FromC(real);
  parts[1] = IsComplex(x) ? FromC(imaginary) : capture::kNoImaginaryPart;
  return IsValidReal(real) && (!IsComplex(x) || IsValidReal(imaginary));
}

bool Give(const Element& real, const Element& imaginary, sj_element& to) {
  Give({real.bits, Promote(real.dtype, ir::DType::kC64), real.kind}, to);
  to.imaginary = imaginary.bits;
  return true;
}

capture::Place& HostOf(sj_scope* scope) { return Unwrap(scope)->context().places().host(); }

bool IsIndexOf(const sj_tensor* tensor, const int64_t* index, int64_t rank) {
  return tensor && Unwrap(tensor)->rank() == rank && (rank == 0 || (index && rank > 0));
}

bool IsElementwise(Op op) { return op > Op::kCast && op < Op::kRandomBits; }

bool HasShortcut(Op op) {
  return IsElementwise(op) || op == Op::kCast || op == Op::kMatmul ||
         (op >= Op::kSum && op <= Op::kMin);
}

bool IsTooLarge(Op op, const sj_operand& x) {
  const int64_t most = IsElementwise(op) ? capture::kAtOnceElements : capture::kAtOnceReduced;
  return x.tensor && Unwrap(x.tensor)->least_count() > most;
}

bool Borrow(const sj_operand& given, const capture::Place& host, Operand& operand) {
  if (given.tensor) return DirectAccess::Borrow(*Unwrap(given.tensor), host, operand);
  operand.Set(FromC(given.element));
  return IsValidReal(given.element);
}

bool IsComplex(const sj_operand& x) {
  return x.tensor ? IsComplex(Unwrap(x.tensor)->dtype()) : IsComplex(x.element);
}

bool Borrow(const sj_operand& given, const capture::Place& host, ComplexOperand& operand) {
  if (given.tensor) return DirectAccess::BorrowParts(*Unwrap(given.tensor), host, operand);
  ComplexElement parts;
  if (!Split(given.element, parts)) return false;
  for (size_t i = 0; i < 2; ++i) operand[i].Set(parts[i]);
  return true;
}

// Operands that have no device of their own are computed on the scope's.
bool IsOnHost(sj_scope* scope, const Element& a, const Element& b) {
  const capture::Place& host = HostOf(scope);
  return RunsAtOnce(host) &&
         (Unwrap(scope)->default_place == &host || KindOfResult(a, b) == ConstantKind::kCommitted);
}

bool Give(sj_scope* scope, capture::Outcome&& outcome, sj_operand& result) {
  if (outcome.shape.empty()) {
    result.tensor = nullptr;
    return Give(outcome, result.element);
  }
  result.tensor = Wrap(Unwrap(scope)->Adopt(std::move(outcome).TakeTensor(HostOf(scope))));
  return true;
}

// False unless the operand is an element, or a tensor with no axes that is at hand.
bool Load(const sj_operand& given, sj_scope* scope, ComplexElement& parts) {
  sj_element element = given.element;
  return (!given.tensor || sj_tensor_try_load(given.tensor, scope, nullptr, 0, &element)) &&
         Split(element, parts);
}

bool ApplyToComplexScalars(sj_scope* scope, Op op, const sj_operand& first,
                           const sj_operand& second, sj_operand& result) {
  ComplexElement a, b, z;
  if (!Load(first, scope, a) || !Load(second, scope, b) || !IsOnHost(scope, a[0], b[0]) ||
      !TryOnComplexElements(HostOf(scope), op, a, b, z)) {
    return false;
  }
  result.tensor = nullptr;
  return IsPredicate(op) ? Give(z[0], result.element) : Give(z[0], z[1], result.element);
}

[[gnu::noinline]] bool ApplyToParts(sj_scope* scope, Op op, const sj_operand& first,
                                    const sj_operand& second, sj_operand& result) {
  if (ApplyToComplexScalars(scope, op, first, second, result)) return true;
  capture::Place& host = HostOf(scope);
  ComplexOperand a, b;
  capture::ComplexOutcome z;
  if (!Borrow(first, host, a) || !Borrow(second, host, b) || !IsOnHost(scope, a[0], b[0]) ||
      !TryComplexShortcut(host, op, a, b, z)) {
    return false;
  }
  if (op == Op::kAbs) return Give(scope, std::move(z[0]), result);
  if (z[0].shape.empty()) {
    result.tensor = nullptr;
    return Give(z[0], z[1], result.element);
  }
  result.tensor = Wrap(Unwrap(scope)->Adopt(
      Pair(std::move(z[0]).TakeTensor(host), std::move(z[1]).TakeTensor(host))));
  return true;
}

[[gnu::noinline, gnu::flatten]] bool ApplyToTensors(sj_scope* scope, Op op, const sj_operand& first,
                                                    const sj_operand& second,
                                                    sj_operand& result) try {
  if (IsComplex(first) || IsComplex(second)) return ApplyToParts(scope, op, first, second, result);
  capture::Place& host = HostOf(scope);
  Operand a, other;
  Operand& b = &second == &first ? a : other;
  capture::Outcome outcome;
  return Borrow(first, host, a) && (&b == &a || Borrow(second, host, b)) && IsOnHost(scope, a, b) &&
         TryShortcut(host, op, a, b, outcome) && Give(scope, std::move(outcome), result);
} catch (...) {
  return false;
}

}  // namespace

bool sj_tensor_try_load(const sj_tensor* tensor, sj_scope* scope, const int64_t* index,
                        int64_t rank, sj_element* element) try {
  if (!IsIndexOf(tensor, index, rank) || !scope || !element) return false;
  const capture::Handle& handle = *Unwrap(tensor);
  const ir::Integers at(index, rank);
  if (ComplexElement z; IsComplex(handle.dtype()))
    return DirectAccess::LoadParts(handle, HostOf(scope), at, z) && Give(z[0], z[1], *element);
  Element x;
  return DirectAccess::Load(handle, HostOf(scope), at, x) && Give(x, *element);
} catch (...) {
  return false;
}

bool sj_tensor_try_store(sj_tensor* tensor, sj_scope* scope, const int64_t* index, int64_t rank,
                         const sj_element* element) try {
  if (!IsIndexOf(tensor, index, rank) || !scope || !element) return false;
  capture::Handle& handle = *Unwrap(tensor);
  const ir::Integers at(index, rank);
  if (ComplexElement z; IsComplex(handle.dtype()))
    return Split(*element, z) && DirectAccess::StoreParts(handle, HostOf(scope), at, z);
  Element x = FromC(*element);
  return IsValidReal(*element) && DirectAccess::Store(handle, HostOf(scope), at, x);
} catch (...) {
  return false;
}

int32_t sj_shortcut(const char* name) {
  const std::string_view wanted = name ? name : "";
  if (wanted == "copy") return static_cast<int32_t>(Op::kCast);
  if (wanted == "greater") return static_cast<int32_t>(Op::kLess) + kSwapped;
  if (wanted == "greater_equal") return static_cast<int32_t>(Op::kLessEqual) + kSwapped;
  const auto* const found = std::ranges::find(ir::kOps, wanted, &ir::OpInfo::name);
  const bool has_one =
      found != std::end(ir::kOps) && found->op != Op::kCast && HasShortcut(found->op);
  return has_one ? static_cast<int32_t>(found->op) : -1;
}

[[gnu::flatten]] bool sj_try_apply(sj_scope* scope, int32_t shortcut, const sj_operand* operands,
                                   int64_t count, sj_operand* result) {
  const auto op = static_cast<Op>(shortcut % kSwapped);
  if (!scope || !operands || !result || shortcut < 0 || !HasShortcut(op) || count != Info(op).arity)
    return false;
  const int64_t front = shortcut >= kSwapped ? count - 1 : 0;
  const sj_operand &first = operands[front], &second = operands[count - 1 - front];
  if (first.tensor || second.tensor || !IsElementwise(op) || !IsValidReal(first.element) ||
      !IsValidReal(second.element))
    return !IsTooLarge(op, first) && !IsTooLarge(op, second) &&
           ApplyToTensors(scope, op, first, second, *result);
  const Element a = FromC(first.element), b = FromC(second.element);
  Element x;
  if (!IsOnHost(scope, a, b) || !TryOnElements(HostOf(scope), op, a, b, x)) return false;
  result->tensor = nullptr;
  return Give(x, result->element);
}

bool sj_tensor_try_update(sj_tensor* tensor, sj_scope* scope, int32_t shortcut,
                          const sj_operand* operand) try {
  const auto op = static_cast<Op>(shortcut);
  if (!tensor || !scope || !operand || shortcut < 0 || shortcut >= kSwapped || !IsElementwise(op) ||
      Info(op).arity != 2) {
    return false;
  }
  capture::Handle& target = *Unwrap(tensor);
  capture::Place& host = HostOf(scope);
  if (ComplexOperand other; IsComplex(target.dtype()))
    return Borrow(*operand, host, other) && DirectAccess::UpdateParts(target, host, op, other);
  Operand other;
  return Borrow(*operand, host, other) && DirectAccess::Update(target, host, op, other);
} catch (...) {
  return false;
}

bool sj_try_draw(sj_scope* scope, sj_generator* generator, int32_t distribution,
                 const double* parameters, double* result) {
  if (!scope || !generator || !parameters || !result) return false;
  const capture::Place& host = HostOf(scope);
  if (!RunsAtOnce(host) || Unwrap(scope)->default_place != &host) return false;
  const std::optional<double> drawn =
      TryDraw(host, *Unwrap(generator), capture::Distribution{distribution}, parameters);
  if (drawn) *result = *drawn;
  return drawn.has_value();
}

sj_tensor* sj_tensor_from_element(sj_scope* s, const sj_element* element) {
  return RunElementwiseOp(__func__, s, [&](const Arguments&) {
    ComplexElement parts;
    if (!Split(*Required(element, "the element"), parts))
      Fail(ErrorCode::kValue, "the element has an invalid dtype or kind, or bits beyond its dtype");
    const auto record = [&](const Element& x) {
      return RecordConstant(HostOf(s), x.value(), x.kind);
    };
    return IsComplex(*element) ? Pair(record(parts[0]), record(parts[1]), parts[0].is_host_scalar())
                               : record(parts[0]);
  });
}
