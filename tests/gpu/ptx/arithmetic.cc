#include "tests/gpu/ptx/arithmetic.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "ir/scalar.h"

namespace stitchjit::test::ptx {
namespace {

using Parts = std::vector<std::string>;

template <typename T>
T As(Word word) {
  T value;
  std::memcpy(&value, &word, sizeof value);
  return value;
}

template <typename T>
Word Bits(T value) {
  if constexpr (std::integral<T>)
    return static_cast<Word>(
        static_cast<std::conditional_t<std::is_signed_v<T>, int64_t, Word>>(value));
  Word word = 0;
  std::memcpy(&word, &value, sizeof value);
  return word;
}

// In the expression, a to d are the operands' words, and x to z the first three as T.
#define MEANS(...)                                                               \
  +[]([[maybe_unused]] Word a, [[maybe_unused]] Word b, [[maybe_unused]] Word c, \
      [[maybe_unused]] Word d) -> Word {                                         \
    [[maybe_unused]] const T x = As<T>(a), y = As<T>(b), z = As<T>(c);           \
    return Bits(__VA_ARGS__);                                                    \
  }

// Calls `visit` with a value of the type that has this name. Null if there is none.
Function WithType(const std::string& name, auto visit) {
  if (name == "f32") return visit(float{});
  if (name == "f64") return visit(double{});
  if (name.starts_with('f') || name.starts_with("bf")) return nullptr;
  const bool is_signed = name.starts_with('s');
  const std::string bits = name.substr(1);
  if (bits == "8") return is_signed ? visit(int8_t{}) : visit(uint8_t{});
  if (bits == "16") return is_signed ? visit(int16_t{}) : visit(uint16_t{});
  if (bits == "32") return is_signed ? visit(int32_t{}) : visit(uint32_t{});
  if (bits == "64") return is_signed ? visit(int64_t{}) : visit(uint64_t{});
  return nullptr;
}

template <typename T>
T Extreme(T x, T y, bool greatest, bool nan_wins) {
  if (std::isnan(x) || std::isnan(y)) return nan_wins ? x + y : std::isnan(x) ? y : x;
  return (x == y ? std::signbit(x) : x < y) == greatest ? y : x;
}

// An add or multiply with no rounding mode is one that ptxas may fuse, so it is not among these.
template <std::floating_point T>
Function Arithmetic(const std::string& op) {
  if (op == "add.rn") return MEANS(x + y);
  if (op == "sub.rn") return MEANS(x - y);
  if (op == "mul.rn") return MEANS(x * y);
  if (op == "div.rn") return MEANS(x / y);
  if (op == "rcp.rn") return MEANS(1 / x);
  if (op == "fma.rn") return MEANS(std::fma(x, y, z));
  if (op == "sqrt.rn") return MEANS(std::sqrt(x));
  if (op == "neg") return MEANS(-x);
  if (op == "abs") return MEANS(std::abs(x));
  if (op == "copysign") return MEANS(std::copysign(y, x));
  if (op == "min") return MEANS(Extreme(x, y, false, false));
  if (op == "max") return MEANS(Extreme(x, y, true, false));
  if (op == "min.NaN") return MEANS(Extreme(x, y, false, true));
  if (op == "max.NaN") return MEANS(Extreme(x, y, true, true));
  if (op == "setp.ne") return MEANS(x < y || x > y);
  if (op == "setp.equ") return MEANS(!(x < y || x > y));
  if (op == "setp.neu") return MEANS(x != y);
  if (op == "setp.ltu") return MEANS(!(x >= y));
  if (op == "setp.leu") return MEANS(!(x > y));
  if (op == "setp.gtu") return MEANS(!(x <= y));
  if (op == "setp.geu") return MEANS(!(x < y));
  if (op == "setp.nan") return MEANS(std::isunordered(x, y));
  if (op == "setp.num") return MEANS(!std::isunordered(x, y));
  return nullptr;
}

template <typename T>
T Quotient(T x, T y) {
  if (y == 0) throw Violation("a division by zero");
  return static_cast<T>(static_cast<__int128>(x) / y);
}

template <typename T>
T Field(T x, unsigned first, unsigned count) {
  if (count == 0) return 0;
  const Word top = Bits(static_cast<T>(static_cast<__int128>(x) >> std::min(first, 64U)))
                   << (64 - std::min(count, 64U));
  return static_cast<T>(std::is_signed_v<T> ? As<int64_t>(top) >> (64 - std::min(count, 64U))
                                            : top >> (64 - std::min(count, 64U)));
}

Word Insertion(Word field, Word into, unsigned first, unsigned count) {
  const Word mask = first > 63 ? 0 : (count > 63 ? ~Word{0} : (Word{1} << count) - 1) << first;
  return (into & ~mask) | ((field << (first & 63)) & mask);
}

uint32_t Permutation(Word low, Word high, Word selectors) {
  const Word bytes = high << 32 | static_cast<uint32_t>(low);
  uint32_t result = 0;
  for (int i = 0; i < 4; ++i) {
    const Word selector = selectors >> (4 * i);
    const auto byte = static_cast<uint8_t>(bytes >> (8 * (selector & 7)));
    result |= static_cast<uint32_t>((selector & 8) == 0 ? byte : byte / 128 * 255) << (8 * i);
  }
  return result;
}

template <std::integral T>
Function Arithmetic(const std::string& op) {
  using Wide = std::conditional_t<std::is_signed_v<T>, __int128, unsigned __int128>;
  static constexpr unsigned kBits = 8 * sizeof(T);
  if (op == "add") return MEANS(a + b);
  if (op == "sub") return MEANS(a - b);
  if (op == "mul.lo") return MEANS(a * b);
  if (op == "mul.hi") return MEANS(static_cast<T>(Wide{x} * y >> kBits));
  if (op == "mul.wide") return MEANS(Bits(x) * Bits(y));
  if (op == "mad.lo") return MEANS(a * b + c);
  if (op == "mad.wide") return MEANS(Bits(x) * Bits(y) + c);
  if (op == "div") return MEANS(Quotient(x, y));
  if (op == "rem") return MEANS(a - Bits(Quotient(x, y)) * b);
  if (op == "neg") return MEANS(-a);
  if (op == "abs") return MEANS(std::cmp_less(x, 0) ? -a : a);
  if (op == "min") return MEANS(std::min(x, y));
  if (op == "max") return MEANS(std::max(x, y));
  if (op == "min.relu") return MEANS(std::max(std::min(x, y), T{0}));
  if (op == "max.relu") return MEANS(std::max({x, y, T{0}}));
  if (op == "and") return MEANS(a & b);
  if (op == "or") return MEANS(a | b);
  if (op == "xor") return MEANS(a ^ b);
  if (op == "not") return MEANS(~a);
  if (op == "shl") return MEANS(As<uint32_t>(b) >= kBits ? 0 : a << As<uint32_t>(b));
  if (op == "shr") return MEANS(static_cast<T>(Wide{x} >> std::min(As<uint32_t>(b), kBits)));
  if (op == "shf.l.wrap") return MEANS((b << 32 | As<uint32_t>(a)) << (c & 31) >> 32);
  if (op == "shf.r.wrap") return MEANS((b << 32 | As<uint32_t>(a)) >> (c & 31));
  if (op == "bfe") return MEANS(Field(x, b & 255, c & 255));
  if (op == "bfi") return MEANS(Insertion(a, b, c & 255, d & 255));
  if (op == "prmt") return MEANS(Permutation(a, b, c));
  if (op == "setp.ne") return MEANS(x != y);
  return nullptr;
}

template <typename T>
Function Common(const std::string& op) {
  if (op == "mov") return MEANS(a);
  if (op == "selp") return MEANS(c != 0 ? a : b);
  if (op == "setp.eq") return MEANS(x == y);
  if (op == "setp.lt") return MEANS(x < y);
  if (op == "setp.le") return MEANS(x <= y);
  if (op == "setp.gt") return MEANS(x > y);
  if (op == "setp.ge") return MEANS(x >= y);
  return Arithmetic<T>(op);
}

Function OfHalf(const std::string& op) {
  using T = Word;
  return op == "abs" ? MEANS(a & 0x7FFF) : op == "neg" ? MEANS(a ^ 0x8000) : nullptr;
}

Function Logic(const std::string& op) {
  using T = Word;
  if (op == "mov") return MEANS(a != 0);
  return op == "not"                                ? MEANS(a == 0)
         : op == "and" || op == "or" || op == "xor" ? Arithmetic<Word>(op)
                                                    : nullptr;
}

template <typename To, typename From>
To Saturated(From x) {
  using Limits = std::numeric_limits<To>;
  if (std::isnan(x)) return 0;
  return x <= static_cast<From>(Limits::min())   ? Limits::min()
         : x >= static_cast<From>(Limits::max()) ? Limits::max()
                                                 : static_cast<To>(x);
}

template <typename To, typename T>
Function Conversion(const std::string& mode) {
  if constexpr (std::floating_point<T> && std::integral<To>) {
    return mode == "rzi" ? MEANS(Saturated<To>(x)) : nullptr;
  } else if constexpr (std::floating_point<T> && std::same_as<T, To>) {
    if (mode == "rmi") return MEANS(std::floor(x));
    if (mode == "rpi") return MEANS(std::ceil(x));
    if (mode == "rzi") return MEANS(std::trunc(x));
    return mode == "rni" ? MEANS(std::nearbyint(x)) : nullptr;
  } else {
    return mode.empty() || mode == "rn" ? MEANS(static_cast<To>(x)) : nullptr;
  }
}

Function Conversion(const Parts& parts) {
  const std::string mode = parts.size() == 4 ? parts[1] : "";
  const std::string& to = parts.end()[-2];
  const std::string& from = parts.back();
  if (parts.size() > 4) return nullptr;
  if (from == "f16") {
    return WithType(to, []<typename T>(T) -> Function {
      if constexpr (std::integral<T>) return nullptr;
      return MEANS(static_cast<T>(ir::Scalar{ir::DType::kF16, a & 0xFFFF}.AsDouble()));
    });
  }
  return WithType(from, [&]<typename T>(T) -> Function {
    if (to != "f16") return WithType(to, [&]<typename To>(To) { return Conversion<To, T>(mode); });
    return mode == "rn"
               ? MEANS(ir::Scalar::FromDouble(ir::DType::kF16, static_cast<double>(x)).bits)
               : nullptr;
  });
}

}  // namespace

Function Meaning(const Parts& parts) {
  std::string op = parts[0];
  for (size_t i = 1; i + 1 < parts.size(); ++i) op += "." + parts[i];
  const Function function =
      parts[0] == "cvt"        ? Conversion(parts)
      : parts.back() == "pred" ? Logic(op)
      : parts.back() == "f16"
          ? OfHalf(op)
          : WithType(parts.back(), [&]<typename T>(T) { return Common<T>(op); });
  if (function == nullptr) throw Violation("an unknown instruction: " + op + "." + parts.back());
  return function;
}

Function Extension(const std::string& type) {
  return WithType(type, []<typename T>(T) -> Function { return MEANS(x); });
}

}  // namespace stitchjit::test::ptx
