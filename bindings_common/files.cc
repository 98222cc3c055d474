// Files of tensors, and programs.
#include "bindings_common/functions.h"

namespace stitchjit::common {
namespace {

using Texts = const char* const*;

auto OpenSafetensors(const char* path) {
  sj_safetensors* file = nullptr;
  Check(sj_safetensors_open(path, &file));
  return std::unique_ptr<sj_safetensors, decltype(&sj_safetensors_close)>(file,
                                                                          sj_safetensors_close);
}

// Replies with all the tensors, and then their names.
void LoadSafetensors(Call& call, sj_scope* scope, const char* path, sj_device* device) {
  const auto file = OpenSafetensors(path);
  for (int64_t i = 0; const char* const name = sj_safetensors_name(file.get(), i); ++i)
    call.Finish(sj_safetensors_load(scope, device, file.get(), name));
  for (int64_t i = 0; const char* const name = sj_safetensors_name(file.get(), i); ++i)
    call.Finish(name);
}

// Replies with each key, followed by its value.
void ReadMetadata(Call& call, const char* path) {
  const auto file = OpenSafetensors(path);
  for (int64_t i = 0; const char* const key = sj_safetensors_metadata_key(file.get(), i); ++i) {
    call.Finish(key);
    call.Finish(sj_safetensors_metadata_value(file.get(), i));
  }
}

sj_error* LoadOnnx(const char* path, sj_device* device, sj_program** program) {
  return sj_onnx_load(device, path, program);
}

sj_error* LoadOnnxBytes(Call& call, sj_device* device, sj_program** program) {
  return sj_onnx_load_bytes(device, call.bulk().data(), std::ssize(call.bulk()), program);
}

sj_error* LoadExport(const char* path, sj_device* device, const char* target,
                     sj_program** program) {
  const sj_load_options options = {sizeof options, target};
  return sj_program_load(device, path, &options, program);
}

sj_error* Export(const sj_program* program, const char* path, const sj_size_range* ranges,
                 int64_t count, const char* targets) {
  const sj_export_options options = {sizeof options, ranges, count, targets};
  return sj_program_export(program, path, &options);
}

// Replies with each input's name, dtype and sizes. The sizes are none if any rank will do. A
// dynamic size is sent as its name, or as none if it has no name.
void Inputs(Call& call, const sj_program* program) {
  Reply& reply = call.reply();
  for (int64_t i = 0; i < sj_program_input_count(program); ++i) {
    std::array<int64_t, SJ_MAX_RANK> shape{};
    const int64_t rank = sj_program_input_shape(program, i, shape.data(), SJ_MAX_RANK);
    reply.Put(Kind::kList, 3);
    reply.Put(sj_program_input_name(program, i));
    reply.Put(sj_program_input_dtype(program, i));
    reply.Put(rank < 0 ? Kind::kNone : Kind::kList, rank);
    for (int64_t axis = 0; axis < rank; ++axis) {
      shape[axis] == SJ_DYNAMIC ? reply.Put(sj_program_input_size_name(program, i, axis))
                                : reply.Put(shape[axis]);
    }
  }
}

void Outputs(Call& call, const sj_program* program) {
  for (int64_t i = 0; i < sj_program_output_count(program); ++i)
    call.Finish(sj_program_output_name(program, i));
}

int64_t GeneratorOf(Call& call, const sj_program* program) {
  return call.handles().Add(Object(sj_generator_retain(sj_program_generator(program))));
}

sj_error* RunProgram(Call& call, sj_scope* scope, const sj_program* program, Texts names,
                     sj_tensor* const* inputs, int64_t count) {
  const int64_t outputs = sj_program_output_count(program);
  return sj_program_run(scope, program, names, inputs, count, call.Places(outputs), outputs);
}

}  // namespace

std::span<const Function> FileFunctions() {
  static constexpr Function kFunctions[] = {
      {"npy_load", "device path", Bound<sj_npy_load>},
      {"save_safetensors", "path names tensors keys metadata", Bound<sj_safetensors_save>},
      {"load_safetensors", "path device", Bound<LoadSafetensors>},
      {"safetensors_metadata", "path", Bound<ReadMetadata>},
      {"save_npy", "path x", Bound<sj_npy_save>},
      {"load_onnx", "path device", Bound<LoadOnnx>},
      {"load_onnx_bytes", "device", Bound<LoadOnnxBytes>},
      {"load_export", "path device target", Bound<LoadExport>},
      {"export", "program path ranges targets", Bound<Export>},
      {"inputs", "program", Bound<Inputs>},
      {"outputs", "program", Bound<Outputs>},
      {"program_device", "program", Bound<sj_program_device>},
      {"program_generator", "program", Bound<GeneratorOf>},
      {"target", "program", Bound<sj_program_target>},
      {"describe", "program", Bound<sj_program_describe>},
      {"run", "program names inputs", Bound<RunProgram>},
  };
  return kFunctions;
}

}  // namespace stitchjit::common
