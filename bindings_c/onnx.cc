#include "bindings_c/programs.h"
#include "formats/onnx/reader.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;

sj_error* sj_onnx_load(sj_device* device, const char* path, sj_program** program) {
  return MakeInto(__func__, program, "the program", [&] {
    capture::Place& place = *Required(Unwrap(device), "the device");
    return new sj_program(formats::onnx::ReadFile(place, Required(path, "the path")), place);
  });
}

sj_error* sj_onnx_load_bytes(sj_device* device, const void* data, int64_t bytes,
                             sj_program** program) {
  return MakeInto(__func__, program, "the program", [&] {
    capture::Place& place = *Required(Unwrap(device), "the device");
    CheckList(data, bytes, "bytes", INT64_MAX);
    return new sj_program(formats::onnx::ReadBytes(place, data, bytes), place);
  });
}
