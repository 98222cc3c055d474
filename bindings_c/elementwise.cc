#include "capture/ops/elementwise.h"

#include <algorithm>
#include <string_view>

#include "bindings_c/boundary.h"
#include "capture/ops/complex.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using ir::Op;

namespace {

template <typename Function>
struct Composition {
  std::string_view name;
  Function* record;
};

constexpr Composition<Tensor(const Tensor&)> kUnaryCompositions[] = {
    {"conj", capture::Conjugate},
    {"imag", capture::Imag},
    {"isfinite", capture::IsFinite},
    {"isinf", capture::IsInf},
    {"isnan", capture::IsNan},
    {"logical_not", [](const Tensor& x) { return ~Truth(x); }},
    {"positive", capture::Positive},
    {"real", capture::Real},
    {"reciprocal", capture::Reciprocal},
    {"rsqrt", capture::Rsqrt},
    {"sign", capture::Sign},
    {"square", capture::Square},
};

constexpr Composition<Tensor(Tensor, Tensor)> kBinaryCompositions[] = {{
    "greater",
    capture::operator><Tensor, Tensor> },
    {"greater_equal", capture::operator>= <Tensor, Tensor>},
    {"logaddexp", [](Tensor a, Tensor b) { return LogAddExp(a, b); }},
    {"logical_and", [](Tensor a, Tensor b) { return Truth(std::move(a)) & Truth(std::move(b)); }},
    {"logical_or", [](Tensor a, Tensor b) { return Truth(std::move(a)) | Truth(std::move(b)); }},
    {"logical_xor",
     [](Tensor a, Tensor b) { return Binary(Op::kXor, Truth(std::move(a)), Truth(std::move(b))); }},
    {"pow", capture::Pow},
};

// An op is the composition of its name, or else the primitive. One that is neither does not
// compile.
template <typename Function, size_t kCount>
consteval auto Meaning(std::string_view name, const Composition<Function> (&known)[kCount]) {
  struct {
    Function* composition = nullptr;
    Op primitive{};
  } meaning;
  const auto* const found = std::ranges::find(known, name, &Composition<Function>::name);
  if (found != std::end(known)) {
    meaning.composition = found->record;
  } else {
    meaning.primitive = std::ranges::find(ir::kOps, name, &ir::OpInfo::name)->op;
  }
  return meaning;
}

// In a scope that makes views, a part of a complex tensor is one, as is the whole of a real one.
sj_tensor* ViewOfPart(const char* function, sj_scope* s, const sj_tensor* x, bool is_real) {
  using Part = capture::View::Part;
  const bool is_complex = sj_tensor_dtype(x) >= SJ_COMPLEX64;
  if (!s || !Unwrap(s)->makes_views || !(is_real || is_complex)) return nullptr;
  const auto whole = [](const Arguments&, const Tensor& part) {
    return part.node->is_host_scalar ? Real(part) : part;
  };
  return RunViewOp(function, s, x, whole,
                   !is_complex ? Part::kWhole
                   : is_real   ? Part::kReal
                               : Part::kImag);
}

}  // namespace

#define SJ_UNARY_OP(name, summary)                                                                \
  sj_tensor* sj_##name(sj_scope* s, const sj_tensor* x) {                                         \
    static constexpr auto kIs = Meaning(#name, kUnaryCompositions);                               \
    if constexpr (constexpr std::string_view kName = #name; kName == "real" || kName == "imag") { \
      if (sj_tensor* const view = ViewOfPart(__func__, s, x, kName == "real")) return view;       \
    }                                                                                             \
    STITCHJIT_ELEMENTWISE_OP(kIs.composition ? kIs.composition(in(x))                             \
                                             : Unary(kIs.primitive, in(x)));                      \
  }
#define SJ_BINARY_OP(name, summary)                                                  \
  sj_tensor* sj_##name(sj_scope* s, const sj_tensor* a, const sj_tensor* b) {        \
    static constexpr auto kIs = Meaning(#name, kBinaryCompositions);                 \
    STITCHJIT_ELEMENTWISE_OP(kIs.composition ? kIs.composition(in(a), in(b))         \
                                             : Binary(kIs.primitive, in(a), in(b))); \
  }
#include <stitchjit/elementwise.def>

sj_tensor* sj_astype(sj_scope* s, const sj_tensor* x, sj_dtype dtype) {
  STITCHJIT_ELEMENTWISE_OP(Cast(in(x), ToDType(dtype)));
}

sj_tensor* sj_where(sj_scope* s, const sj_tensor* condition, const sj_tensor* a,
                    const sj_tensor* b) {
  STITCHJIT_ELEMENTWISE_OP(Where(in(condition), in(a), in(b)));
}

sj_tensor* sj_clip(sj_scope* s, const sj_tensor* x, const sj_tensor* min, const sj_tensor* max) {
  STITCHJIT_ELEMENTWISE_OP(Clip(in(x), in.Optional(min), in.Optional(max)));
}

sj_tensor* sj_round(sj_scope* s, const sj_tensor* x) {
  STITCHJIT_ELEMENTWISE_OP(Unary(Op::kRound, in(x)));
}

sj_tensor* sj_complex(sj_scope* s, const sj_tensor* real, const sj_tensor* imag) {
  STITCHJIT_ELEMENTWISE_OP(Complex(in(real), in(imag)));
}
