// _core.Program, which stitchjit.Program wraps, and _core.Builder, which makes programs.
#include <memory>
#include <vector>

#include "bindings_python/native/base/arguments.h"
#include "bindings_python/native/definitions.h"

namespace stitchjit::python {
namespace {

struct ProgramObject {
  std::shared_ptr<sj_program> handle;
};

// Takes over the handle.
nb::object NewProgram(sj_program* handle) {
  return nb::cast(ProgramObject{{handle, sj_program_release}});
}

sj_program* ToProgram(nb::handle program) {
  if (!nb::isinstance<ProgramObject>(program)) Raise(PyExc_TypeError, "needs a program");
  return nb::cast<ProgramObject&>(program).handle.get();
}

nb::object InputShape(const sj_program* program, int64_t input) {
  std::vector<int64_t> sizes(SJ_MAX_RANK);
  const int64_t rank = sj_program_input_shape(program, input, sizes.data(), SJ_MAX_RANK);
  if (rank < 0 || rank > SJ_MAX_RANK) return nb::none();
  nb::list shape;
  for (int64_t axis = 0; axis < rank; ++axis) {
    shape.append(sizes[axis] != SJ_DYNAMIC
                     ? nb::int_(sizes[axis])
                     : Decoded(sj_program_input_size_name(program, input, axis)));
  }
  return nb::tuple(shape);
}

nb::list Inputs(nb::handle self) {
  const sj_program* const program = ToProgram(self);
  nb::list inputs;
  for (int64_t i = 0; const char* const name = sj_program_input_name(program, i); ++i) {
    const sj_dtype dtype = sj_program_input_dtype(program, i);
    inputs.append(nb::make_tuple(Decoded(name), dtype == SJ_NO_DTYPE ? nb::none() : nb::cast(dtype),
                                 InputShape(program, i)));
  }
  return inputs;
}

nb::list Outputs(nb::handle self) {
  nb::list names;
  for (int64_t i = 0; const char* const name = sj_program_output_name(ToProgram(self), i); ++i)
    names.append(Decoded(name));
  return names;
}

// With no names, the arrays are in the program's order.
nb::list Run(nb::handle self, nb::handle names, nb::handle arrays) {
  RefuseInTrace("running a program");
  const Operands inputs(arrays);
  std::vector<const char*> texts;
  if (!names.is_none()) {
    for (const nb::handle name : nb::cast<nb::tuple>(names)) texts.push_back(ToText(name));
    if (std::ssize(texts) != inputs.count()) Raise(PyExc_ValueError, "each input needs one name");
  }
  const int64_t count = sj_program_output_count(ToProgram(self));
  Results results(count);
  return results.Take(sj_program_run(LabelledScope(), ToProgram(self),
                                     texts.empty() ? nullptr : texts.data(), inputs.data(),
                                     inputs.count(), results.at(0), count));
}

nb::object Describe(nb::handle self) {
  sj_string* text = nullptr;
  Check(sj_program_describe(ToProgram(self), &text));
  return TakeText(text);
}

const char* ToOptionalText(nb::handle text) { return text.is_none() ? nullptr : ToText(text); }

void Export(nb::handle self, nb::handle path, const nb::list& sizes, nb::handle targets) {
  std::vector<sj_size_range> ranges;
  for (const nb::handle size : sizes) {
    ranges.push_back({ToText(size[0]), nb::cast<int64_t>(size[1]), nb::cast<int64_t>(size[2]),
                      nb::cast<int64_t>(size[3]), ToOptionalText(size[4])});
  }
  const sj_export_options options = {sizeof options, ranges.data(), std::ssize(ranges),
                                     ToOptionalText(targets)};
  CheckWithoutGil([&, program = ToProgram(self), file = ToText(path)] {
    return sj_program_export(program, file, &options);
  });
}

nb::object Load(nb::handle path, nb::handle device_name, nb::handle target) {
  const sj_load_options options = {sizeof options, ToOptionalText(target)};
  sj_program* program = nullptr;
  CheckWithoutGil([&, device = ToDevice(device_name), file = ToText(path)] {
    return sj_program_load(device, file, &options, &program);
  });
  return NewProgram(program);
}

nb::object LoadOnnx(const nb::bytes& source, bool is_path, nb::handle device_name) {
  const char* const data = is_path ? ToText(source) : source.c_str();
  const auto size = static_cast<int64_t>(source.size());
  sj_program* program = nullptr;
  CheckWithoutGil([&, device = ToDevice(device_name)] {
    return is_path ? sj_onnx_load(device, data, &program)
                   : sj_onnx_load_bytes(device, data, size, &program);
  });
  return NewProgram(program);
}

std::vector<sj_value> ToValues(const nb::list& items) {
  std::vector<sj_value> values;
  for (const nb::handle item : items) values.push_back(ToInteger(item));
  return values;
}

class BuilderObject {
 public:
  explicit BuilderObject(nb::handle device) {
    sj_builder* created = nullptr;
    Check(sj_builder_create(ToDevice(device), &created));
    builder_.reset(created);
  }

  // Each size is an integer, or the name of a dynamic one.
  sj_value Input(nb::handle name, sj_dtype dtype, const nb::list& sizes) {
    std::vector<int64_t> shape;
    std::vector<const char*> names;
    for (const nb::handle size : sizes) {
      names.push_back(nb::isinstance<nb::str>(size) ? ToText(size) : nullptr);
      shape.push_back(names.back() ? SJ_DYNAMIC : ToInteger(size));
    }
    return Checked(sj_builder_input(get(), ToText(name), dtype, shape.data(), names.data(),
                                    std::ssize(shape)));
  }

  sj_value NamedSize(nb::handle name) {
    return Checked(sj_builder_named_size(get(), ToText(name)));
  }

  // An array, integer, float, text, or list of values.
  sj_value Literal(nb::handle x) {
    if (IsArray(x)) return Checked(sj_builder_constant(get(), HandleOf(x)));
    if (nb::isinstance<nb::float_>(x)) return Checked(sj_builder_real(get(), ToReal(x)));
    if (nb::isinstance<nb::int_>(x)) return Checked(sj_builder_integer(get(), ToInteger(x)));
    if (!nb::isinstance<nb::list>(x)) return Checked(sj_builder_text(get(), ToText(x)));
    const std::vector<sj_value> items = ToValues(nb::borrow<nb::list>(x));
    return Checked(sj_builder_list(get(), items.data(), std::ssize(items)));
  }

  nb::list Append(nb::handle op, const nb::list& arguments, size_t count, nb::handle label) {
    const std::vector<sj_value> values = ToValues(arguments);
    std::vector<sj_value> results(count);
    sj_builder_set_label(get(), ToText(label));
    sj_builder_append(get(), ToText(op), values.data(), std::ssize(values), results.data(),
                      std::ssize(results));
    return CheckedList(results);
  }

  nb::list Loop(const nb::list& given_carries, const nb::list& given_scanned, sj_value length,
                int32_t flags) {
    const std::vector<sj_value> carries = ToValues(given_carries),
                                scanned = ToValues(given_scanned);
    std::vector<sj_value> arguments(carries.size() + scanned.size());
    sj_builder_loop(get(), carries.data(), std::ssize(carries), scanned.data(), std::ssize(scanned),
                    length, flags, arguments.data());
    return CheckedList(arguments);
  }

  nb::list EndLoop(const nb::list& given, nb::handle label) {
    const std::vector<sj_value> values = ToValues(given);
    std::vector<sj_value> results(values.size());
    sj_builder_set_label(get(), ToText(label));
    sj_builder_end_loop(get(), values.data(), std::ssize(values), results.data());
    return CheckedList(results);
  }

  void Output(nb::handle name, sj_value value) { sj_builder_output(get(), ToText(name), value); }

  nb::object Finish() const {
    sj_program* program = nullptr;
    Check(sj_builder_finish(get(), &program));
    return NewProgram(program);
  }

 private:
  sj_builder* get() const { return builder_.get(); }
  sj_value Checked(sj_value value) const {
    Check(sj_builder_error(get()));
    return value;
  }
  nb::list CheckedList(const std::vector<sj_value>& values) const {
    Check(sj_builder_error(get()));
    nb::list list;
    for (const sj_value value : values) list.append(value);
    return list;
  }

  std::unique_ptr<sj_builder, decltype(&sj_builder_destroy)> builder_{nullptr, sj_builder_destroy};
};

}  // namespace

void DefinePrograms(nb::module_& module) {
  nb::class_<ProgramObject>(module, "Program")
      .def("device",
           [](nb::handle self) { return sj_device_name(sj_program_device(ToProgram(self))); })
      .def("inputs", Inputs)
      .def("outputs", Outputs)
      .def("target", [](nb::handle self) { return Decoded(sj_program_target(ToProgram(self))); })
      .def("describe", Describe)
      .def("export", Export, nb::arg(), nb::arg(), nb::arg().none())
      .def("run", Run, nb::arg().none(), nb::arg());
  nb::class_<BuilderObject>(module, "Builder")
      .def(nb::init<nb::handle>())
      .def("input", &BuilderObject::Input)
      .def("named_size", &BuilderObject::NamedSize)
      .def("literal", &BuilderObject::Literal)
      .def("append", &BuilderObject::Append)
      .def("loop", &BuilderObject::Loop)
      .def("end_loop", &BuilderObject::EndLoop)
      .def("output", &BuilderObject::Output)
      .def("finish", &BuilderObject::Finish);
  module.def("load_program", Load, nb::arg(), nb::arg().none(), nb::arg().none());
  module.def("load_onnx", LoadOnnx, nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace stitchjit::python
