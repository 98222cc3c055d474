#include "bindings_common/call.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>

namespace stitchjit::common {
namespace {

constexpr int64_t kMost = std::numeric_limits<int64_t>::max();
constexpr int64_t kLeast = std::numeric_limits<int64_t>::min();

const char* Describe(Kind kind) {
  constexpr std::array kNames = {"null",
                                 "a boolean",
                                 "an integer",
                                 "an integer of 2^63 or more",
                                 "a fraction or a very large number",
                                 "an object of the library's",
                                 "a list",
                                 "text"};
  return kNames.at(static_cast<size_t>(kind));
}

// Hosts spell names so.
std::string CamelCase(std::string_view name) {
  std::string result;
  for (size_t i = 0; i < name.size(); ++i) {
    const bool joins = name[i] == '_' && i + 1 < name.size();
    result += joins ? static_cast<char>(std::toupper(name[++i])) : name[i];
  }
  return result;
}

std::string_view WordAt(std::string_view words, int number) {
  for (; number > 0; --number) words.remove_prefix(words.find(' ') + 1);
  return words.substr(0, words.find(' '));
}

}  // namespace

void Call::Fail(int32_t code, const std::string& message) const {
  throw Failure(code, CamelCase(function_.name) + ": " + message);
}

void Call::Refuse(int32_t code, const std::string& complaint) const {
  Fail(code, CamelCase(WordAt(function_.parameters, arguments_taken_ - 1)) + " " + complaint);
}

void Call::RefuseKind(const Cell& cell, const char* needed) const {
  Refuse(SJ_ERROR_TYPE, std::string("needs ") + needed + ", but got " + Describe(cell.kind));
}

void* Call::AllocateCells(size_t count) {
  Cell* const cells = count > room_.size() - room_used_
                          ? more_room_.emplace_back(count).data()
                          : room_.data() + std::exchange(room_used_, room_used_ + count);
  return std::memset(cells, 0, count * sizeof(Cell));
}

inline const Object& Call::Hold(Object object) {
  Object& place = held_count_ < held_.size() ? held_[held_count_++] : more_held_.emplace_back();
  return place = std::move(object);
}

inline const Cell& Call::Take() {
  if (rest_.empty()) Fail(SJ_ERROR_VALUE, "it has too few arguments");
  return std::exchange(rest_, rest_.subspan(1)).front();
}

const Cell& Call::TakeArgument() {
  ++arguments_taken_;
  return Take();
}

// JavaScript has no other way to write the ends of a slice than as infinities.
int64_t Call::IntegerOf(const Cell& cell) const {
  if (cell.kind == Kind::kInteger) return cell.value;
  const auto real = std::bit_cast<double>(cell.value);
  if (cell.kind != Kind::kReal || (real != 0 && !std::isinf(real))) RefuseKind(cell, "an integer");
  if (real == 0) return 0;
  return real > 0 ? kMost : kLeast;
}

const char* Call::TextOf(const Cell& cell) {
  if (cell.kind == Kind::kNone) return nullptr;
  if (cell.kind != Kind::kText) RefuseKind(cell, "text");
  const size_t bytes = std::min<size_t>(static_cast<uint32_t>(cell.value), rest_.size_bytes());
  char* const text = Allocate<char>(bytes + 1);
  std::memcpy(text, rest_.data(), bytes);
  rest_ = rest_.subspan(CellsFor(bytes));
  if (std::strlen(text) != bytes) Refuse(SJ_ERROR_VALUE, "has a zero character");
  return text;
}

template <typename T>
T* Call::ObjectOf(const Cell& cell, const char* needed) {
  if (cell.kind != Kind::kHandle) RefuseKind(cell, needed);
  const Object& object = Hold(handles_.Find(cell.value));
  if (!object) Refuse(kErrorClosed, "has been freed, by itself or with its scope");
  if (object.As<T>() == nullptr) Refuse(SJ_ERROR_TYPE, std::string("needs ") + needed);
  return object.As<T>();
}

sj_tensor* Call::TensorOf(const Cell& cell) {
  const auto hold = [&](sj_tensor* scalar) { return Hold(Object(scalar)).As<sj_tensor>(); };
  switch (cell.kind) {
    case Kind::kNone:
      return nullptr;
    case Kind::kBool:
      return hold(sj_scalar_bool(caller_.scope(), cell.value != 0));
    case Kind::kInteger:
      return hold(sj_scalar_i64(caller_.scope(), cell.value));
    case Kind::kUnsigned:
      return hold(sj_scalar_u64(caller_.scope(), cell.value));
    case Kind::kReal:
      return hold(sj_scalar_f64(caller_.scope(), std::bit_cast<double>(cell.value)));
    default:
      return ObjectOf<sj_tensor>(cell, "a tensor or a number");
  }
}

// None is null, and a single value is a list of one.
template <typename T, typename Read>
T* Call::NextList(Read read_item) {
  const Cell& first = TakeArgument();
  if (first.kind == Kind::kNone) {
    count_ = count_.value_or(SJ_ALL_AXES);
    return nullptr;
  }
  const bool is_list = first.kind == Kind::kList;
  const int64_t count = is_list ? std::clamp<int64_t>(first.value, 0, std::ssize(rest_)) : 1;
  if (count_ > SJ_ALL_AXES && *count_ != count) {
    Refuse(SJ_ERROR_VALUE, "has " + std::to_string(count) + " items, but the list before it has " +
                               std::to_string(*count_));
  }
  count_ = count;
  T* const items = Allocate<T>(count + 1);
  for (int64_t i = 0; i < count; ++i) items[i] = read_item(is_list ? Take() : first);
  return items;
}

template <>
sj_scope* Call::Next() {
  sj_scope* const scope = caller_.scope();
  sj_scope_set_grad_enabled(scope, request_.records_gradients != 0);
  return scope;
}

template <>
sj_context* Call::Next() {
  return Context();
}

template <>
sj_device* Call::Next() {
  return DeviceNamed(TextOf(TakeArgument()));
}

template <>
bool Call::Next() {
  const Cell& cell = TakeArgument();
  if (cell.kind != Kind::kBool) RefuseKind(cell, "a boolean");
  return cell.value != 0;
}

template <>
int64_t Call::Next() {
  return count_ ? *std::exchange(count_, std::nullopt) : IntegerOf(TakeArgument());
}

template <>
int32_t Call::Next() {
  const int64_t integer = IntegerOf(TakeArgument());
  if (!std::in_range<int32_t>(integer)) Refuse(SJ_ERROR_VALUE, "does not fit in 32 bits");
  return static_cast<int32_t>(integer);
}

// Java has no unsigned type, so a negative integer stands for its bits.
template <>
uint64_t Call::Next() {
  const Cell& cell = TakeArgument();
  return cell.kind == Kind::kUnsigned ? cell.value : IntegerOf(cell);
}

template <>
double Call::Next() {
  const Cell& cell = TakeArgument();
  if (cell.kind == Kind::kInteger) return static_cast<double>(cell.value);
  if (cell.kind != Kind::kReal) RefuseKind(cell, "a number");
  return std::bit_cast<double>(cell.value);
}

template <>
const char* Call::Next() {
  return TextOf(TakeArgument());
}

template <>
sj_tensor* Call::Next() {
  return TensorOf(TakeArgument());
}

template <>
sj_generator* Call::Next() {
  return ObjectOf<sj_generator>(TakeArgument(), "a generator");
}

template <>
const sj_program* Call::Next() {
  return ObjectOf<sj_program>(TakeArgument(), "a program");
}

template <>
const sj_custom_op* Call::Next() {
  return ObjectOf<sj_custom_op>(TakeArgument(), "a custom op");
}

template <>
const int64_t* Call::Next() {
  return NextList<int64_t>([&](const Cell& cell) { return IntegerOf(cell); });
}

template <>
const char* const* Call::Next() {
  return NextList<const char*>([&](const Cell& cell) { return TextOf(cell); });
}

template <>
sj_tensor* const* Call::Next() {
  return NextList<sj_tensor*>([&](const Cell& cell) { return TensorOf(cell); });
}

// Each item, here and below, is a list of the struct's fields.
template <>
const sj_subscript* Call::Next() {
  return NextList<sj_subscript>([&](const Cell&) {
    return sj_subscript{static_cast<int32_t>(IntegerOf(Take())), IntegerOf(Take()),
                        IntegerOf(Take()), IntegerOf(Take()), TensorOf(Take())};
  });
}

template <>
const sj_size_range* Call::Next() {
  return NextList<sj_size_range>([&](const Cell&) {
    return sj_size_range{TextOf(Take()), IntegerOf(Take()), IntegerOf(Take()), IntegerOf(Take()),
                         TextOf(Take())};
  });
}

sj_tensor** Call::Places(size_t count) {
  sj_tensor** const places = Allocate<sj_tensor*>(count + 1);
  for (size_t i = 0; i < count; ++i) places_.emplace_back(places + i);
  return places;
}

void Call::Finish(sj_tensor* tensor) {
  Object result(tensor);
  if (sj_tensor_dtype(tensor) == SJ_NO_DTYPE) Check(sj_tensor_error(tensor));
  reply_.Put(Kind::kHandle, handles_.Add(std::move(result)));
}

void Call::Finish(sj_error* error) {
  Check(error);
  const auto put = [&]<typename T>(T** place) {
    if constexpr (std::is_same_v<T, sj_string>) {
      const std::unique_ptr<sj_string, decltype(&sj_string_release)> text(*place,
                                                                          sj_string_release);
      reply_.Put(sj_string_data(text.get()));
    } else {
      const Kind kind = std::is_same_v<T, sj_tensor> ? Kind::kHandle : Kind::kInteger;
      reply_.Put(kind, handles_.Add(Object(*place)));
    }
  };
  for (const auto& place : places_) std::visit(put, place);
}

}  // namespace stitchjit::common
