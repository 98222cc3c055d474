// The binary encoding of an export. An integer is a zigzag varint, and a real is 8 bytes. Text and
// lists begin with their length, an optional is a list of 0 or 1 items, and a variant begins with
// its index. A struct is its fields in order.
//
// One function, `Fields(archive, value)` in this namespace, serves a struct in both directions.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include "ir/dtype.h"
#include "ir/error.h"

namespace stitchjit::formats {

static_assert(std::endian::native == std::endian::little);

// The binding must name every field, so a struct cannot gain a field that exports leave out.
#define STITCHJIT_FIELDS(type, ...)         \
  void Fields(auto& archive, type& value) { \
    auto& [__VA_ARGS__] = value;            \
    archive(__VA_ARGS__);                   \
  }

template <typename T>
concept Integral = std::is_integral_v<T> || std::is_enum_v<T>;
template <typename T>
concept Text = std::same_as<T, std::string> || std::same_as<T, std::string_view>;
template <typename T>
concept List = std::ranges::range<T> && !Text<T> && requires(T list) { list.resize(0); };

class Encoder {
 public:
  void operator()(const auto&... values) { (Put(values), ...); }
  std::string Finish() && { return std::move(bytes_); }

 private:
  template <typename T>
  void Put(const T& value) {
    if constexpr (Integral<T>) {
      const auto integer = static_cast<int64_t>(value);
      uint64_t rest = static_cast<uint64_t>(integer) << 1 ^ static_cast<uint64_t>(integer >> 63);
      for (; rest >= 0x80; rest >>= 7) bytes_.push_back(static_cast<char>(rest | 0x80));
      bytes_.push_back(static_cast<char>(rest));
    } else if constexpr (std::same_as<T, double>) {
      bytes_.append(std::bit_cast<std::array<char, sizeof value>>(value).data(), sizeof value);
    } else if constexpr (Text<T>) {
      Put(value.size());
      bytes_ += value;
    } else if constexpr (std::ranges::range<T>) {
      if constexpr (List<T>) Put(value.size());
      for (const auto& item : value) Put(item);
    } else if constexpr (!std::is_empty_v<T>) {
      Fields(*this, const_cast<T&>(value));
    }
  }

  template <typename T>
  void Put(const std::optional<T>& value) {
    Put(value.has_value());
    if (value) Put(*value);
  }

  template <typename... Ts>
  void Put(const std::variant<Ts...>& value) {
    Put(value.index());
    std::visit([&](const auto& content) { Put(content); }, value);
  }

  std::string bytes_;
};

// Throws if the bytes are malformed. A decoded string_view points into the bytes.
class Decoder {
 public:
  explicit Decoder(std::string_view bytes) : rest_(bytes) {}
  void operator()(auto&... values) { (Get(values), ...); }

  static void Require(bool holds) {
    if (!holds) Fail(ErrorCode::kValue, "the export is malformed");
  }

 private:
  static constexpr int kMaxDepth = 256;  // Of structs.

  int64_t Integer() {
    uint64_t word = 0;
    for (int shift = 0;; shift += 7) {
      Require(shift < 64);
      const auto byte = static_cast<uint8_t>(Take(1)[0]);
      word |= uint64_t{byte & 0x7FU} << shift;
      if (byte < 0x80) return static_cast<int64_t>(word >> 1 ^ -(word & 1));
    }
  }

  // Every item takes a byte at least.
  size_t Length() {
    const auto length = static_cast<uint64_t>(Integer());
    Require(length <= rest_.size());
    return length;
  }

  std::string_view Take(size_t count) {
    Require(count <= rest_.size());
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  template <typename T>
  void Get(T& value) {
    if constexpr (Integral<T>) {
      const int64_t integer = Integer();
      value = static_cast<T>(integer);
      Require(static_cast<int64_t>(value) == integer);
      if constexpr (std::same_as<T, ir::DType>)
        Require(value >= ir::DType::kBool && value <= ir::DType::kC128);
    } else if constexpr (std::same_as<T, double>) {
      std::memcpy(&value, Take(sizeof value).data(), sizeof value);
    } else if constexpr (Text<T>) {
      value = Take(Length());
    } else if constexpr (std::ranges::range<T>) {
      if constexpr (List<T>) value.resize(Length());
      for (auto& item : value) Get(item);
    } else if constexpr (!std::is_empty_v<T>) {
      Require(++depth_ <= kMaxDepth);
      Fields(*this, value);
      --depth_;
    }
  }

  template <typename T>
  void Get(std::optional<T>& value) {
    if (Integer() != 0) Get(value.emplace());
  }

  template <typename... Ts>
  void Get(std::variant<Ts...>& value) {
    int64_t countdown = Integer();
    Require(((countdown-- == 0 && (Get(value.template emplace<Ts>()), true)) || ...));
  }

  std::string_view rest_;
  int depth_ = 0;
};

std::string Encode(const auto&... values) {
  Encoder encoder;
  encoder(values...);
  return std::move(encoder).Finish();
}

}  // namespace stitchjit::formats
