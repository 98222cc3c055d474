// Runs a loop with the widest vectors that the processor has, and with fused multiply-adds.
#pragma once

#include <type_traits>

namespace stitchjit::devices::cpu::linalg {

template <int kCount>
using Width = std::integral_constant<int, kCount>;

#ifdef __x86_64__
template <typename Body>
[[gnu::target("avx512f,avx512vl,avx512dq,fma"), gnu::flatten]] void With64Bytes(Body given) {
  const Body body = given;
  body(Width<64>());
}

template <typename Body>
[[gnu::target("avx2,fma"), gnu::flatten]] void With32Bytes(Body given) {
  const Body body = given;
  body(Width<32>());
}
#endif

template <typename Body>
void WithWidestVectors(Body body) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl")) return With64Bytes(body);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return With32Bytes(body);
#endif
  body(Width<16>());
}

template <int kBytes>
struct Doubles {
  using Vector [[gnu::vector_size(kBytes)]] = double;
  struct [[gnu::packed, gnu::may_alias]] InMemory {
    Vector vector;
  };
  static constexpr int kLanes = kBytes / sizeof(double);

  static InMemory& At(void* first) { return *static_cast<InMemory*>(first); }
  static const InMemory& At(const void* first) { return *static_cast<const InMemory*>(first); }
};

}  // namespace stitchjit::devices::cpu::linalg
