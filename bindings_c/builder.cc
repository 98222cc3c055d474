#include "capture/program/builder.h"

#include <algorithm>

#include "bindings_c/loops.h"
#include "bindings_c/programs.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using capture::Argument;
using capture::Port;
using capture::ProgramBuilder;

struct sj_builder {
  ProgramBuilder builder;
  Failure failure;
};

namespace {

static_assert(SJ_NONE == ProgramBuilder::kNone);

// Far more than any op has.
constexpr int64_t kMaxResults = 1 << 20;

// Runs the body of a call on a builder, unless an earlier one has failed.
template <typename Body>
auto Building(const char* function, sj_builder* b, Body body) noexcept {
  try {
    if (b != nullptr && !b->failure) return body(b->builder);
  } catch (...) {
    b->failure = FailureOf(function);
  }
  return decltype(body(b->builder))();
}

absl::Span<const sj_value> Values(const sj_value* values, int64_t count) {
  CheckList(values, count, "values");
  return {values, static_cast<size_t>(count)};
}

void Clear(sj_value* results, int64_t count) {
  if (results != nullptr && count <= kMaxResults) std::fill_n(results, count, SJ_NONE);
}

}  // namespace

sj_error* sj_builder_create(sj_device* device, sj_builder** builder) {
  return MakeInto(__func__, builder, "the builder", [&] {
    return new sj_builder{ProgramBuilder(*Required(Unwrap(device), "the device"), BindOperator),
                          {}};
  });
}

void sj_builder_destroy(sj_builder* builder) { delete builder; }

sj_error* sj_builder_error(const sj_builder* builder) {
  if (builder != nullptr) return ToError(builder->failure);
  return CatchErrors(__func__, [&] { Required(builder, "the builder"); });
}

sj_value sj_builder_input(sj_builder* builder, const char* name, sj_dtype dtype,
                          const int64_t* shape, const char* const* size_names, int64_t rank) {
  return Building(__func__, builder, [&](ProgramBuilder& b) {
    std::vector<Port::Axis> axes;
    for (const int64_t size : PerAxis(shape, rank, "shape")) {
      if (size < SJ_DYNAMIC) Fail(ErrorCode::kValue, size, " is neither a size nor SJ_DYNAMIC");
      const char* const size_name = size_names ? size_names[axes.size()] : nullptr;
      axes.push_back(size_name ? Port::Axis{Port::kDynamic, size_name} : Port::Axis{size, ""});
    }
    return b.Input({Required(name, "the name"), ToDType(dtype), std::move(axes)});
  });
}

sj_value sj_builder_named_size(sj_builder* builder, const char* name) {
  return Building(__func__, builder,
                  [&](ProgramBuilder& b) { return b.NamedSize(Required(name, "the name")); });
}

sj_value sj_builder_constant(sj_builder* builder, const sj_tensor* tensor) {
  return Building(__func__, builder, [&](ProgramBuilder& b) {
    capture::Scope scope(*b.place().context, capture::Scope::Kind::kOwning);
    return b.Constant(Arguments(Wrap(&scope))(tensor));
  });
}

sj_value sj_builder_integer(sj_builder* builder, int64_t integer) {
  return Building(__func__, builder, [&](ProgramBuilder& b) { return b.Integer(integer); });
}

sj_value sj_builder_real(sj_builder* builder, double real) {
  return Building(__func__, builder,
                  [&](ProgramBuilder& b) { return b.Literal({"", Argument::Reals{real}}); });
}

sj_value sj_builder_text(sj_builder* builder, const char* text) {
  return Building(__func__, builder, [&](ProgramBuilder& b) {
    return b.Literal({"", Argument::Texts{Required(text, "the text")}});
  });
}

sj_value sj_builder_list(sj_builder* builder, const sj_value* items, int64_t count) {
  return Building(__func__, builder,
                  [&](ProgramBuilder& b) { return b.List(Values(items, count)); });
}

sj_value sj_builder_append(sj_builder* builder, const char* op, const sj_value* arguments,
                           int64_t count, sj_value* results, int64_t result_count) {
  const std::vector<sj_value> made = Building(__func__, builder, [&](ProgramBuilder& b) {
    CheckList(&b, result_count, "results", kMaxResults);
    return b.Append(Required(op, "the op"), Values(arguments, count), result_count);
  });
  Clear(results, result_count);
  if (results != nullptr) std::ranges::copy(made, results);
  return made.empty() ? SJ_NONE : made[0];
}

void sj_builder_set_label(sj_builder* builder, const char* label) {
  Building(__func__, builder, [&](ProgramBuilder& b) { b.SetLabel(label ? label : ""); });
}

void sj_builder_if(sj_builder* builder, sj_value condition) {
  Building(__func__, builder, [&](ProgramBuilder& b) { b.BeginIf(condition); });
}

void sj_builder_else(sj_builder* builder, const sj_value* values, int64_t count) {
  Building(__func__, builder, [&](ProgramBuilder& b) { b.Else(Values(values, count)); });
}

void sj_builder_end_if(sj_builder* builder, const sj_value* values, int64_t count,
                       sj_value* results) {
  const std::vector<sj_value> made = Building(__func__, builder, [&](ProgramBuilder& b) {
    CheckList(results, count, "results", kMaxResults);
    return b.EndIf(Values(values, count));
  });
  Clear(results, count);
  std::ranges::copy(made, results);
}

void sj_builder_loop(sj_builder* builder, const sj_value* carries, int64_t carry_count,
                     const sj_value* scanned, int64_t scanned_count, sj_value length, int32_t flags,
                     sj_value* arguments) {
  const std::vector<sj_value> made = Building(__func__, builder, [&](ProgramBuilder& b) {
    const auto first = Values(carries, carry_count), rows = Values(scanned, scanned_count);
    CheckList(arguments, carry_count + scanned_count, "arguments", kMaxResults);
    const auto [reversed, has_condition] = LoopFlags(flags);
    return b.BeginLoop(first, rows, length, reversed, has_condition);
  });
  if (std::min(carry_count, scanned_count) >= 0 &&
      std::max(carry_count, scanned_count) <= kMaxResults)
    Clear(arguments, carry_count + scanned_count);
  std::ranges::copy(made, arguments);
}

void sj_builder_end_loop(sj_builder* builder, const sj_value* values, int64_t count,
                         sj_value* results) {
  const std::vector<sj_value> made = Building(__func__, builder, [&](ProgramBuilder& b) {
    CheckList(results, count, "results", kMaxResults);
    return b.EndLoop(Values(values, count));
  });
  Clear(results, count);
  std::ranges::copy(made, results);
}

void sj_builder_output(sj_builder* builder, const char* name, sj_value tensor) {
  Building(__func__, builder,
           [&](ProgramBuilder& b) { b.Output(Required(name, "the name"), tensor); });
}

sj_error* sj_builder_finish(const sj_builder* builder, sj_program** program) {
  return MakeInto(__func__, program, "the program", [&] {
    if (Required(builder, "the builder")->failure) throw EarlierError(*builder->failure);
    return new sj_program(builder->builder.Finish(), builder->builder.place());
  });
}
