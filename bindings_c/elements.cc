// Single elements, which are read, written and computed without a tensor for each.
#include <algorithm>
#include <cstddef>
#include <cstring>
#include <string_view>

#include "bindings_c/boundary.h"
#include "capture/handles/direct_access.h"
#include "capture/tiers/at_once.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using capture::ConstantKind;
using capture::DirectAccess;
using capture::Element;

namespace {

// An op's number is its enumerator, plus this if its operands are to be swapped.
constexpr int32_t kSwapped = 256;

bool IsValid(const sj_element& x) {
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
  std::memcpy(reinterpret_cast<std::byte*>(&to) + offsetof(sj_element, dtype), &both, sizeof both);
  return true;
}

capture::Place& HostOf(sj_scope* scope) { return Unwrap(scope)->context().places().host(); }

bool IsIndexOf(const sj_tensor* tensor, const int64_t* index, int64_t rank) {
  return tensor && Unwrap(tensor)->rank() == rank && (rank == 0 || (index && rank > 0));
}

bool TakesElements(ir::Op op) { return op > ir::Op::kCast && op < ir::Op::kRandomBits; }

}  // namespace

bool sj_tensor_try_load(const sj_tensor* tensor, sj_scope* scope, const int64_t* index,
                        int64_t rank, sj_element* element) try {
  Element x;
  return IsIndexOf(tensor, index, rank) && scope && element &&
         DirectAccess::Load(*Unwrap(tensor), HostOf(scope), ir::Integers(index, rank), x) &&
         Give(x, *element);
} catch (...) {
  return false;
}

bool sj_tensor_try_store(sj_tensor* tensor, sj_scope* scope, const int64_t* index, int64_t rank,
                         const sj_element* element) try {
  if (!IsIndexOf(tensor, index, rank) || !scope || !element || !IsValid(*element)) return false;
  Element x = FromC(*element);
  return DirectAccess::Store(*Unwrap(tensor), HostOf(scope), ir::Integers(index, rank), x);
} catch (...) {
  return false;
}

int32_t sj_element_op(const char* name) {
  const std::string_view wanted = name ? name : "";
  if (wanted == "greater") return static_cast<int32_t>(ir::Op::kLess) + kSwapped;
  if (wanted == "greater_equal") return static_cast<int32_t>(ir::Op::kLessEqual) + kSwapped;
  const auto* const found = std::ranges::find(ir::kOps, wanted, &ir::OpInfo::name);
  return found != std::end(ir::kOps) && TakesElements(found->op) ? static_cast<int32_t>(found->op)
                                                                 : -1;
}

[[gnu::flatten]] bool sj_element_try_apply(sj_scope* scope, int32_t op, const sj_element* operands,
                                           int64_t count, sj_element* result) {
  const auto primitive = static_cast<ir::Op>(op % kSwapped);
  if (!scope || !operands || !result || op < 0 || !TakesElements(primitive) ||
      count != Info(primitive).arity || !IsValid(operands[0]) || !IsValid(operands[count - 1])) {
    return false;
  }
  const int64_t first = op >= kSwapped ? count - 1 : 0;
  const Element a = FromC(operands[first]), b = FromC(operands[count - 1 - first]);
  const capture::Place& host = HostOf(scope);
  // Operands that have no device of their own are computed on the scope's.
  const bool is_on_host = Unwrap(scope)->default_place == &host ||
                          a.kind == ConstantKind::kCommitted || b.kind == ConstantKind::kCommitted;
  Element x;
  return is_on_host && RunsAtOnce(host) && TryApply(host, primitive, a, b, x) && Give(x, *result);
}

sj_tensor* sj_tensor_from_element(sj_scope* s, const sj_element* element) {
  return RunElementwiseOp(__func__, s, [&](const Arguments&) {
    if (!IsValid(*Required(element, "the element")))
      Fail(ErrorCode::kValue, "the element has an invalid dtype or kind, or bits beyond its dtype");
    const Element x = FromC(*element);
    return RecordConstant(HostOf(s), x.value(), x.kind);
  });
}
