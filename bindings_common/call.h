// Turns a request into a call of a C function, as that function's signature directs.
#pragma once

#include <stitchjit/stitchjit.h>

#include <array>
#include <concepts>
#include <memory>
#include <optional>
#include <string_view>
#include <tuple>

#include "bindings_common/context.h"
#include "bindings_common/failure.h"
#include "bindings_common/handles.h"
#include "bindings_common/message.h"

namespace stitchjit::common {

class Call;

struct Function {
  std::string_view name;
  std::string_view parameters;  // The names of a request's arguments, separated by spaces.
  void (*run)(Call&);
};

// Hands out the C arguments of one call, in order, and owns what they point to.
class Call {
 public:
  Call(const Function& function, const Request& request, std::span<std::byte> bulk,
       Handles& handles, Caller& caller)
      : function_(function),
        request_(request),
        rest_(request.arguments()),
        bulk_(bulk),
        handles_(handles),
        caller_(caller),
        reply_(caller.reply) {}

  // The next C argument. A request omits scopes, contexts, counts of lists and result pointers.
  template <typename T>
  T Next();

  // An array of the host's, which a function reads or writes in place.
  std::span<std::byte> bulk() const { return bulk_; }
  Handles& handles() const { return handles_; }
  Reply& reply() const { return reply_; }

  // Zeroed, and freed with the call.
  template <typename T>
  T* Allocate(size_t count) {
    return static_cast<T*>(AllocateCells(CellsFor(count * sizeof(T))));
  }

  // Places for tensors, which are added to the reply if the function returns no error.
  sj_tensor** Places(size_t count);

  // These reply with what a function returned, or throw it.
  void Finish(sj_tensor* tensor);
  void Finish(sj_error* error);
  void Finish(const sj_device* device) { reply_.Put(sj_device_name(device)); }
  void Finish(const char* text) { reply_.Put(text); }
  void Finish(std::integral auto number) { reply_.Put(number); }

  [[noreturn]] void Fail(int32_t code, const std::string& message) const;
  // Fails with a complaint about the argument that was taken last.
  [[noreturn]] void Refuse(int32_t code, const std::string& complaint) const;

  // The rest of the arguments are those of another function, which errors then name.
  void ContinueAs(std::string_view name, std::string_view parameters) {
    function_ = {name, parameters, nullptr};
    arguments_taken_ = 0;
  }

 private:
  void* AllocateCells(size_t count);
  const Object& Hold(Object object);

  const Cell& Take();
  const Cell& TakeArgument();
  [[noreturn]] void RefuseKind(const Cell& cell, const char* needed) const;

  int64_t IntegerOf(const Cell& cell) const;
  const char* TextOf(const Cell& cell);
  sj_tensor* TensorOf(const Cell& cell);
  template <typename T>
  T* ObjectOf(const Cell& cell, const char* needed);
  template <typename T, typename Read>
  T* NextList(Read read_item);

  Function function_;
  const Request& request_;
  std::span<const Cell> rest_;
  const std::span<std::byte> bulk_;
  Handles& handles_;
  Caller& caller_;
  Reply& reply_;

  int arguments_taken_ = 0;
  std::optional<int64_t> count_;  // Of the lists just taken, which share it.

  // Most calls need no more than the arrays, and so no allocation.
  std::array<Object, 3> held_;
  size_t held_count_ = 0;
  std::vector<Object> more_held_;
  std::array<Cell, 16> room_;
  size_t room_used_ = 0;
  std::vector<std::vector<Cell>> more_room_;

  std::vector<std::variant<sj_tensor**, sj_generator**, sj_program**, sj_string**>> places_;
};

// clang-format off
template <> inline Call& Call::Next() { return *this; }
template <> sj_scope* Call::Next();
template <> sj_context* Call::Next();
template <> sj_device* Call::Next();
template <> bool Call::Next();
template <> int32_t Call::Next();
template <> int64_t Call::Next();
template <> uint64_t Call::Next();
template <> double Call::Next();
template <> const char* Call::Next();
template <> sj_tensor* Call::Next();
template <> sj_generator* Call::Next();
template <> const sj_program* Call::Next();
template <> const sj_custom_op* Call::Next();
template <> const int64_t* Call::Next();
template <> const char* const* Call::Next();
template <> sj_tensor* const* Call::Next();
template <> const sj_subscript* Call::Next();
template <> const sj_size_range* Call::Next();
template <> inline sj_tensor** Call::Next() { return Places(1); }
template <> inline const sj_tensor* Call::Next() { return Next<sj_tensor*>(); }
template <> inline const sj_generator* Call::Next() { return Next<sj_generator*>(); }
// clang-format on

// Any other parameter is the place for a result, such as an sj_program**.
template <typename T>
T Call::Next() {
  return std::get<T>(places_.emplace_back(Allocate<std::remove_pointer_t<T>>(1)));
}

// Out of line, so that all functions of one signature share it.
template <typename Result, typename... Parameters>
[[gnu::noinline]] void Apply(Call& call, Result (*function)(Parameters...)) {
  // Braces make the arguments be read from left to right.
  const std::tuple<Parameters...> arguments{call.Next<Parameters>()...};
  if constexpr (std::is_void_v<Result>) {
    std::apply(function, arguments);
  } else {
    call.Finish(std::apply(function, arguments));
  }
}

template <auto kFunction>
void Bound(Call& call) {
  Apply(call, kFunction);
}

}  // namespace stitchjit::common
