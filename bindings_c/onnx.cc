#include "bindings_c/programs.h"
#include "formats/onnx/reader.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;

sj_error* sj_onnx_load(sj_device* device, const char* path, sj_program** program) {
  return CatchErrors(__func__, [&] {
    *Required(program, "the place for the program") = nullptr;
    capture::Place& place = *Required(Unwrap(device), "the device");
    *program = new sj_program(formats::onnx::ReadFile(place, Required(path, "the path")), place);
  });
}

sj_error* sj_onnx_load_bytes(sj_device* device, const void* data, int64_t bytes,
                             sj_program** program) {
  return CatchErrors(__func__, [&] {
    *Required(program, "the place for the program") = nullptr;
    capture::Place& place = *Required(Unwrap(device), "the device");
    CheckList(data, bytes, "bytes", INT64_MAX);
    *program = new sj_program(formats::onnx::ReadBytes(place, data, bytes), place);
  });
}
