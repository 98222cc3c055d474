#include "bindings_c/programs.h"

#include <algorithm>

#include "absl/strings/str_join.h"
#include "capture/program/builtins.h"
#include "formats/export/reader.h"
#include "formats/onnx/operators.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;
using capture::Port;

capture::Operator bindings_c::BindOperator(const capture::Call& call) {
  if (capture::Operator found = BindBuiltin(call)) return found;
  if (capture::Operator found = BindPublicOp(call)) return found;
  if (capture::Operator found = formats::onnx::Bind(call)) return found;
  Fail(ErrorCode::kValue, "programs have no such op");
}

sj_program::sj_program(capture::Code code, capture::Place& place,
                       std::shared_ptr<formats::Export> file)
    : program(std::move(code), place, BindOperator,
              file ? capture::Program::Folding::kDone : capture::Program::Folding::kDue),
      file(std::move(file)) {}

namespace {

const Port* Numbered(const std::vector<Port>& ports, int64_t number) {
  return number >= 0 && number < std::ssize(ports) ? &ports[number] : nullptr;
}

const Port* InputOf(const sj_program* program, int64_t number) {
  return program ? Numbered(program->program.code().inputs, number) : nullptr;
}

// Returns the inputs. If any of the optional ones is given, `optional` gets a place for each.
std::vector<Tensor> InOrder(const capture::Code& code, const char* const* names,
                            std::vector<Tensor> given, std::vector<Tensor>& optional) {
  const std::vector<Port>& ports = code.inputs;
  std::vector<Tensor> ordered(ports.size());
  const auto place_for = [&](std::string_view name) -> Tensor* {
    const auto port = std::ranges::find(ports, name, &Port::name);
    if (port != ports.end()) return &ordered[port - ports.begin()];
    optional.resize(code.optional_inputs.size());
    for (size_t i = 0; i < optional.size(); ++i) {
      if (code.optional_inputs[i].port.name == name) return &optional[i];
    }
    return nullptr;
  };
  for (size_t i = 0; i < given.size(); ++i) {
    Tensor* const place = place_for(Required(names[i], "the name of an input"));
    if (place == nullptr) {
      const auto quote = [](std::string* text, const Port& p) { *text += '"' + p.name + '"'; };
      Fail(ErrorCode::kValue, "there is no input \"", names[i], "\"; the program has ",
           ports.empty() ? "none" : absl::StrJoin(ports, ", ", quote));
    }
    if (std::exchange(*place, std::move(given[i])))
      Fail(ErrorCode::kValue, "the input \"", names[i], "\" is given twice");
  }
  for (size_t i = 0; i < ports.size(); ++i) {
    if (ordered[i]) continue;
    Fail(ErrorCode::kValue, "the input \"", ports[i].name, "\", ", Describe(ports[i]),
         ", is missing");
  }
  return ordered;
}

}  // namespace

sj_program* sj_program_retain(sj_program* program) {
  return capture::Ref<sj_program>::Share(program).release();
}

void sj_program_release(sj_program* program) { capture::Ref<sj_program>::Adopt(program); }

sj_device* sj_program_device(const sj_program* program) {
  return program ? Wrap(&program->program.place()) : nullptr;
}

sj_generator* sj_program_generator(const sj_program* program) {
  return program ? Wrap(&program->program.generator()) : nullptr;
}

int64_t sj_program_input_count(const sj_program* program) {
  return program ? std::ssize(program->program.code().inputs) : 0;
}

int64_t sj_program_output_count(const sj_program* program) {
  return program ? std::ssize(program->program.code().outputs) : 0;
}

const char* sj_program_input_name(const sj_program* program, int64_t input) {
  const Port* const port = InputOf(program, input);
  return port ? port->name.c_str() : nullptr;
}

const char* sj_program_output_name(const sj_program* program, int64_t output) {
  const Port* const port = program ? Numbered(program->program.code().outputs, output) : nullptr;
  return port ? port->name.c_str() : nullptr;
}

sj_dtype sj_program_input_dtype(const sj_program* program, int64_t input) {
  const Port* const port = InputOf(program, input);
  return port && port->dtype ? static_cast<sj_dtype>(*port->dtype) : SJ_NO_DTYPE;
}

int64_t sj_program_input_shape(const sj_program* program, int64_t input, int64_t* shape,
                               int64_t capacity) {
  static_assert(SJ_DYNAMIC == Port::kDynamic);
  const Port* const port = InputOf(program, input);
  if (port == nullptr || !port->axes) return -1;
  const int64_t rank = std::ssize(*port->axes);
  for (int64_t axis = 0; shape && axis < std::min(rank, capacity); ++axis)
    shape[axis] = (*port->axes)[axis].size;
  return rank;
}

const char* sj_program_input_size_name(const sj_program* program, int64_t input, int64_t axis) {
  const Port* const port = InputOf(program, input);
  if (port == nullptr || !port->axes || axis < 0 || axis >= std::ssize(*port->axes)) return nullptr;
  const std::string& name = (*port->axes)[axis].name;
  return name.empty() ? nullptr : name.c_str();
}

sj_error* sj_program_run(sj_scope* s, const sj_program* program, const char* const* names,
                         sj_tensor* const* inputs, int64_t input_count, sj_tensor** outputs,
                         int64_t output_count) {
  return RunOpInto(__func__, s, outputs, output_count, [&](const Arguments& in) {
    const capture::Program& p = Required(program, "the program")->program;
    if (p.place().context != &in.scope().context())
      Fail(ErrorCode::kValue, "the program and the scope belong to different contexts");
    if (output_count != std::ssize(p.code().outputs)) {
      Fail(ErrorCode::kValue, "the program has ", p.code().outputs.size(),
           " outputs, but got room for ", output_count);
    }
    std::vector<Tensor> given = in.List(inputs, input_count);
    std::vector<Tensor> optional;
    if (names) given = InOrder(p.code(), names, std::move(given), optional);
    if (!optional.empty()) return p.Run(given, optional);
    return program->file ? program->file->Run(p, given) : p.Run(given);
  });
}
