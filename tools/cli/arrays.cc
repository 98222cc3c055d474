#include "tools/cli/arrays.h"

#include <algorithm>
#include <set>
#include <sstream>

#include "tools/cli/command_line.h"

namespace stitchjit::cli {
namespace {

using Names = std::vector<const char*>;

Names NamesOf(const sj::Program& program, const char* (*name_of)(const sj_program*, int64_t)) {
  Names names;
  while (const char* const name = name_of(program.get(), std::ssize(names))) names.push_back(name);
  return names;
}

bool IsSafetensors(const std::string& path) { return path.ends_with(".safetensors"); }

// Which of the inputs or outputs a .npy file is for.
size_t PositionOf(const Assignment& file, const Names& names, const std::string& kind) {
  if (!file.name && names.size() == 1) return 0;
  std::string all;
  for (size_t i = 0; i < names.size(); ++i) {
    if (file.name == names[i]) return i;
    all.append(i == 0 ? "\"" : ", \"").append(names[i]).append("\"");
  }
  throw UsageError((file.name ? "there is no " + kind + " \"" + *file.name + '"'
                              : "write NAME=" + file.value + " to say which " + kind + " that is") +
                   "; the model has " + (all.empty() ? "none" : all));
}

NamedTensors ReadSafetensors(const sj::Context& context, const std::string& path) {
  sj_safetensors* file = nullptr;
  sj::check(sj_safetensors_open(path.c_str(), &file));
  const std::unique_ptr<sj_safetensors, void (*)(sj_safetensors*)> owned(file,
                                                                         sj_safetensors_close);
  NamedTensors tensors;
  while (const char* const name = sj_safetensors_name(file, std::ssize(tensors)))
    tensors.emplace(name, context.call(sj_safetensors_load, context.device(), file, name));
  return tensors;
}

// The sizes that a program's inputs leave open, by name or as in "image:0".
class OpenSizes {
 public:
  OpenSizes(const sj::Program& program, const std::vector<std::string>& given,
            const NamedTensors& inputs)
      : program_(program.get()) {
    std::set<std::string> names;
    for (int64_t input = 0; input < sj_program_input_count(program_); ++input) {
      const auto present = inputs.find(sj_program_input_name(program_, input));
      const sj::Shape shape = Declared(input);
      for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
        if (shape[axis] != SJ_DYNAMIC) continue;
        names.insert({NameOf(input, axis), PlaceOf(input, axis)});
        if (present != inputs.end()) known_[NameOf(input, axis)] = present->second.size(axis);
      }
    }
    for (const std::string& text : given) {
      const auto [name, value] = Assignment(text);
      const int64_t size = ToInteger(value).value_or(-1);
      if (!name || size < 0) throw UsageError("--size needs NAME=N, but got " + text);
      if (!names.contains(*name)) throw UsageError("the model has no dynamic size " + *name);
      known_[*name] = size;
    }
  }

  sj::Shape ShapeOf(int64_t input) const {
    sj::Shape shape = Declared(input);
    for (int64_t axis = 0; axis < std::ssize(shape); ++axis) {
      if (shape[axis] != SJ_DYNAMIC) continue;
      auto found = known_.find(PlaceOf(input, axis));
      if (found == known_.end()) found = known_.find(NameOf(input, axis));
      if (found == known_.end()) throw UsageError("give --size " + NameOf(input, axis) + "=N");
      shape[axis] = found->second;
    }
    return shape;
  }

 private:
  sj::Shape Declared(int64_t input) const {
    sj::Shape shape(std::max<int64_t>(sj_program_input_shape(program_, input, nullptr, 0), 0));
    sj_program_input_shape(program_, input, shape.data(), std::ssize(shape));
    return shape;
  }
  std::string PlaceOf(int64_t input, int64_t axis) const {
    return sj_program_input_name(program_, input) + (':' + std::to_string(axis));
  }
  std::string NameOf(int64_t input, int64_t axis) const {
    const char* const name = sj_program_input_size_name(program_, input, axis);
    return name ? name : PlaceOf(input, axis);
  }

  const sj_program* program_;
  std::map<std::string, int64_t> known_;
};

bool IsFloat(sj_dtype dtype) { return dtype >= SJ_FLOAT16 && dtype <= SJ_FLOAT64; }

}  // namespace

NamedTensors ReadInputs(const sj::Program& program, const std::vector<std::string>& sources) {
  const sj::Context& context = program.context();
  const Names names = NamesOf(program, sj_program_input_name);
  NamedTensors inputs;
  for (const std::string& source : sources) {
    NamedTensors more;
    if (IsSafetensors(source)) {
      more = ReadSafetensors(context, source);
    } else {
      const Assignment file(source);
      const char* const name = names[PositionOf(file, names, "input")];
      more.emplace(name, context.call(sj_npy_load, context.device(), file.value.c_str()));
    }
    inputs.merge(more);
    if (!more.empty()) throw UsageError("the input \"" + more.begin()->first + "\" is given twice");
  }
  return inputs;
}

void InventInputs(const sj::Program& program, const std::vector<std::string>& sizes,
                  NamedTensors& inputs) {
  const sj::Context& context = program.context();
  const OpenSizes open(program, sizes, inputs);
  const sj::Generator generator(0);
  for (int64_t i = 0; const char* const name = sj_program_input_name(program.get(), i); ++i) {
    if (inputs.contains(name)) continue;
    const sj_dtype dtype = sj_program_input_dtype(program.get(), i);
    if (dtype == SJ_NO_DTYPE || sj_program_input_shape(program.get(), i, nullptr, 0) < 0) {
      throw UsageError("the model states no dtype or rank for \"" + std::string(name) +
                       "\"; give it with --input");
    }
    // From the host, as a real input would come, so that no part of it is a constant.
    const sj::Shape shape = open.ShapeOf(i);
    const sj::Tensor made = IsFloat(dtype) ? sj::random_uniform(context, generator, shape, dtype)
                                           : context.zeros(dtype, shape);
    std::vector<std::byte> bytes(made.element_count() * sj_dtype_size(dtype));
    sj::check(sj_tensor_read(made.get(), bytes.data(), std::ssize(bytes)));
    inputs.emplace(name, context.tensor(dtype, shape, bytes.data()));
  }
}

Outputs::Outputs(const sj::Program& program, const std::vector<std::string>& destinations)
    : names_(NamesOf(program, sj_program_output_name)) {
  for (const std::string& destination : destinations) {
    const Assignment file(destination);
    if (IsSafetensors(destination)) {
      wholes_.push_back(destination);
    } else if (destination.ends_with(".npy")) {
      singles_.emplace_back(PositionOf(file, names_, "output"), file.value);
    } else {
      throw UsageError("--output " + destination + " must end in .npy or .safetensors");
    }
  }
}

void Outputs::Write(const std::vector<sj::Tensor>& outputs) const {
  for (const auto& [output, path] : singles_)
    sj::check(sj_npy_save(path.c_str(), outputs[output].get()));
  std::vector<sj_tensor*> handles(outputs.size());
  std::ranges::transform(outputs, handles.begin(), &sj::Tensor::get);
  for (const std::string& path : wholes_) {
    sj::check(sj_safetensors_save(path.c_str(), names_.data(), handles.data(), std::ssize(handles),
                                  nullptr, nullptr, 0));
  }
}

std::string Summary(const sj::Tensor& x) {
  constexpr int64_t kShown = 6;
  static const std::map<sj_dtype, const char*> kNames = {
      {SJ_BOOL, "bool"},   {SJ_INT8, "i8"},       {SJ_INT16, "i16"},      {SJ_INT32, "i32"},
      {SJ_INT64, "i64"},   {SJ_UINT8, "u8"},      {SJ_UINT16, "u16"},     {SJ_UINT32, "u32"},
      {SJ_UINT64, "u64"},  {SJ_FLOAT16, "f16"},   {SJ_BFLOAT16, "bf16"},  {SJ_FLOAT32, "f32"},
      {SJ_FLOAT64, "f64"}, {SJ_COMPLEX64, "c64"}, {SJ_COMPLEX128, "c128"}};
  std::ostringstream text;
  text << kNames.at(x.dtype()) << '[';
  const char* separator = "";
  for (const int64_t size : x.shape()) text << std::exchange(separator, ",") << size;
  text << ']';
  if (x.dtype() == SJ_COMPLEX64 || x.dtype() == SJ_COMPLEX128) return text.str();

  const sj::Tensor first =
      sj::slice(sj::reshape(x, {-1}), 0, 0, std::min(kShown, x.element_count()));
  const auto print = [&](const auto& elements) {
    for (const auto element : elements) text << ' ' << element;
  };
  if (IsFloat(x.dtype())) {
    x.dtype() == SJ_FLOAT64 ? print(first.read<double>()) : print(first.read<float>());
  } else {
    x.dtype() == SJ_UINT64 ? print(first.read<uint64_t>()) : print(first.read<int64_t>());
  }
  if (x.element_count() > kShown) text << " ...";
  return text.str();
}

}  // namespace stitchjit::cli
