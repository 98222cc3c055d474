// Complex numbers and vectors of them, and the layout that the transforms work in.
//
// A block holds kBlockLines lines side by side: row k has element k of each. So a transform is
// written as for one line, and does whole vectors of lines with no shuffles.
#pragma once

#include <cstdint>

namespace stitchjit::devices::cpu::fft {

// A row of a block is one cache line.
template <typename T>
inline constexpr int kBlockLines = 64 / sizeof(T);

// V is a float or a vector of floats. Unlike std::complex, a product has no case for infinities.
template <typename V>
struct Complex {
  V re, im;

  Complex operator+(const Complex& z) const { return {re + z.re, im + z.im}; }
  Complex operator-(const Complex& z) const { return {re - z.re, im - z.im}; }
  template <typename U>
  Complex operator*(const Complex<U>& z) const {
    return {re * z.re - im * z.im, re * z.im + im * z.re};
  }
  template <typename T>
  Complex Scaled(T factor) const {
    return {re * factor, im * factor};
  }
  Complex Conjugate() const { return {re, -im}; }
  Complex TimesMinusI() const { return {im, -re}; }
};

// An array of complex numbers. A real array has no `im`.
template <typename T>
struct Planes {
  T *re, *im;

  Complex<T> operator[](int64_t i) const { return {re[i], im[i]}; }
  void Set(int64_t i, const Complex<T>& z) const {
    re[i] = z.re;
    im[i] = z.im;
  }
  Planes operator+(int64_t offset) const { return {re + offset, im + offset}; }
  // Swapping the parts of its operand and of its result turns a transform into its inverse.
  Planes Swapped() const { return {im, re}; }
};

// The room for a plane of `count` elements: an odd number of cache lines, so that consecutive
// planes use different sets of the cache.
template <typename T>
constexpr int64_t Pitch(int64_t count) {
  return ((count + kBlockLines<T> - 1) / kBlockLines<T> | 1) * kBlockLines<T>;
}

}  // namespace stitchjit::devices::cpu::fft
