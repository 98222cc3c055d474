// Lets portable loops use the vector instructions of the processor that they run on.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <type_traits>

namespace stitchjit::devices::cpu {

template <typename T, int kBytes = 32>
using Vector [[gnu::vector_size(kBytes)]] = T;
// For loads and stores at any element of an array. GCC would split a memcpy into halves.
template <typename T, int kBytes = 32>
struct [[gnu::packed, gnu::may_alias]] Unaligned {
  Vector<T, kBytes> vector;
};
template <typename T>
inline constexpr int kLanes = sizeof(Vector<T>) / sizeof(T);

// As memcpy, which GCC would make a slow string instruction for a few hundred bytes.
template <size_t kBytes>
void CopyFixed(std::byte* to, const std::byte* from) {
  constexpr size_t kStep = kBytes < 16 ? kBytes : 16;
#pragma GCC unroll 32
  for (size_t i = 0; i < kBytes; i += kStep) std::memcpy(to + i, from + i, kStep);
}

// Calls visit(first, size) on runs of items, where `size` is a constant. Many hosts forbid a load
// to pass an earlier store whose address is unknown. A loop that stores to computed addresses is
// then twice as fast if it does the loads of a whole batch first.
void InBatches(int64_t count, auto visit) {
  constexpr int kBatch = 8;
  int64_t first = 0;
  for (; first + kBatch <= count; first += kBatch)
    visit(first, std::integral_constant<int, kBatch>());
  for (; first < count; ++first) visit(first, std::integral_constant<int, 1>());
}

#ifdef __x86_64__
inline bool HasAvx2() {
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
         __builtin_cpu_supports("bmi2");
}

template <typename Body>
[[gnu::target("avx2,fma,bmi,bmi2,popcnt"), gnu::flatten]] auto CompiledForAvx2(Body given) {
  const Body body = given;  // Stores cannot alias a local, so its captures stay in registers.
  return body();
}

template <typename Body>
[[gnu::target("avx512f,avx512dq,avx512vl,fma"), gnu::flatten]] void CompiledForAvx512(Body given) {
  const Body body = given;
  body();
}

// Few processors lack AVX2, so their copy of the code is kept small.
template <typename Body>
[[gnu::cold, gnu::noinline, gnu::flatten]] auto CompiledForBaseline(Body body) {
  return body();
}
#else
auto CompiledForBaseline(auto body) { return body(); }
#endif

// Runs `body`. On x86-64 it is compiled twice, with all that it calls: with AVX2 and without.
template <typename Body>
auto Vectorized(Body body) {
#ifdef __x86_64__
  if (HasAvx2()) return CompiledForAvx2(body);
#endif
  return CompiledForBaseline(body);
}

// Runs body(bytes), where `bytes` is a constant: the size of the processor's widest vectors. On
// x86-64 it is compiled three times, with all that it calls.
template <typename Body>
void WithWidestVectors(Body body) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512dq") && __builtin_cpu_supports("avx512vl"))
    return CompiledForAvx512([body] { body(std::integral_constant<int, 64>()); });
  if (HasAvx2()) return CompiledForAvx2([body] { body(std::integral_constant<int, 32>()); });
#endif
  CompiledForBaseline([body] { body(std::integral_constant<int, 16>()); });
}

}  // namespace stitchjit::devices::cpu
