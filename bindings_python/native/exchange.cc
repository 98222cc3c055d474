// Data in and out: the buffer protocol, DLPack capsules and safetensors files.
#include <nanobind/stl/optional.h>

#include <algorithm>
#include <bit>
#include <memory>
#include <vector>

#include "bindings_python/native/base/arguments.h"
#include "bindings_python/native/definitions.h"

namespace stitchjit::python {
namespace {

// A shorter copy ends too soon for releasing the GIL to help another thread.
constexpr Py_ssize_t kMinBytesWithoutGil = 1 << 20;

class Buffer {
 public:
  Buffer(nb::handle object, int flags) {
    if (PyObject_GetBuffer(object.ptr(), &view_, flags) != 0) throw nb::python_error();
  }
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() { PyBuffer_Release(&view_); }

  const Py_buffer* operator->() const { return &view_; }

  template <typename Copy>
  auto Copying(Copy copy) const {
    return view_.len < kMinBytesWithoutGil ? copy() : WhileOthersRun(copy);
  }

 private:
  Py_buffer view_;
};

sj_device* ToOptionalDevice(nb::handle name) { return name.is_none() ? nullptr : ToDevice(name); }

// The strides are multiples of the item size. With no device the array is uncommitted: ops
// move it to the device of their other operands.
nb::object FromBuffer(nb::handle object, sj_dtype dtype, nb::handle device_name, bool borrow) {
  static_assert(std::same_as<Py_ssize_t, int64_t>);
  sj_device* const device = ToOptionalDevice(device_name);
  sj_scope* const scope = ThreadScopes().results;
  auto owner = std::make_unique<Buffer>(object, PyBUF_STRIDES);
  const Buffer& buffer = *owner;
  if (buffer->itemsize != sj_dtype_size(dtype) || buffer->ndim > SJ_MAX_RANK) {
    Raise(PyExc_ValueError, "the buffer does not hold an array of this dtype");
  }
  int64_t strides[SJ_MAX_RANK];
  for (int axis = 0; axis < buffer->ndim; ++axis)
    strides[axis] = buffer->strides[axis] / buffer->itemsize;
  const bool dense = PyBuffer_IsContiguous(buffer.operator->(), 'C') != 0;
  if (!borrow) {
    nb::object copy = NewArray(buffer.Copying([&] {
      return sj_tensor_from_host_strided(scope, device, dtype, buffer->shape, strides, buffer->ndim,
                                         buffer->buf);
    }));
    return dense ? copy : InOrderOf(std::move(copy), std::span<const int64_t>(strides));
  }
  const auto release = [](void* user) {
    PostWithGil([](void* lent) { delete static_cast<Buffer*>(lent); }, user);
  };
  sj_tensor* const tensor =
      sj_tensor_borrow(scope, device, dtype, buffer->shape, dense ? nullptr : strides, buffer->ndim,
                       buffer->buf, release, owner.get());
  if (sj_tensor_dtype(tensor) != SJ_NO_DTYPE) std::ignore = owner.release();
  return NewArray(tensor);
}

void ReadInto(nb::handle array, nb::handle destination) {
  RequireValues(array);
  const Operand x(array);
  const Buffer buffer(destination, PyBUF_WRITABLE);
  Check(sj_tensor_wait(x.get()));
  Check(buffer.Copying([&] { return sj_tensor_read(x.get(), buffer->buf, buffer->len); }));
}

// A producer's deleter may take the GIL, so the library's own thread must not call it.
template <int32_t kFlags>
void ReleaseWithGil(void* managed) {
  PostWithGil([](void* lent) { sj_dlpack_release(lent, kFlags); }, managed);
}

// A consumer renames the capsule when it takes the tensor over.
struct CapsuleKind {
  const char* name;
  const char* used_name;
  int32_t flags;
  void (*release)(void* managed);
};
constexpr CapsuleKind kCapsuleKinds[] = {
    {"dltensor_versioned", "used_dltensor_versioned", 0, ReleaseWithGil<0>},
    {"dltensor", "used_dltensor", SJ_DLPACK_LEGACY, ReleaseWithGil<SJ_DLPACK_LEGACY>}};

const CapsuleKind* KindOfUnused(PyObject* capsule) {
  for (const CapsuleKind& kind : kCapsuleKinds) {
    if (PyCapsule_IsValid(capsule, kind.name) != 0) return &kind;
  }
  return nullptr;
}

nb::object ToCapsule(nb::handle array, bool legacy, int32_t sharing, bool to_host,
                     std::optional<uintptr_t> stream) {
  const CapsuleKind& kind = kCapsuleKinds[legacy ? 1 : 0];
  void* managed = nullptr;
  RequireValues(array);
  const Operand x(array);
  const int32_t flags = kind.flags | sharing | (to_host ? SJ_DLPACK_HOST : 0);
  Check(stream
            ? sj_tensor_to_dlpack_on_stream(x.get(), flags, std::bit_cast<void*>(*stream), &managed)
            : sj_tensor_to_dlpack(x.get(), flags, &managed));
  PyObject* const capsule = PyCapsule_New(managed, kind.name, [](PyObject* self) {
    if (const CapsuleKind* const unused = KindOfUnused(self)) {
      sj_dlpack_release(PyCapsule_GetPointer(self, unused->name), unused->flags);
    }
  });
  if (capsule != nullptr) return nb::steal(capsule);
  sj_dlpack_release(managed, kind.flags);
  throw nb::python_error();
}

nb::tuple DlpackDevice(nb::handle name) {
  int32_t type = 0;
  int32_t number = 0;
  Check(sj_device_to_dlpack(ToDevice(name), &type, &number));
  return nb::make_tuple(type, number);
}

uintptr_t StreamOf(nb::handle name) {
  void* stream = nullptr;
  Check(sj_device_stream(ToDevice(name), &stream));
  return std::bit_cast<uintptr_t>(stream);
}

nb::object FromCapsule(nb::handle capsule, nb::handle device_name, int32_t flags) {
  const CapsuleKind* const kind = KindOfUnused(capsule.ptr());
  if (kind == nullptr)
    Raise(PyExc_BufferError, "from_dlpack: __dlpack__ gave no unused DLPack capsule");
  sj_scope* const scope = ThreadScopes().results;
  sj_device* const device = ToOptionalDevice(device_name);
  void* const managed = PyCapsule_GetPointer(capsule.ptr(), kind->name);
  const bool takes_over = (flags & SJ_DLPACK_UNOWNED) == 0;
  flags |= kind->flags;
  sj_tensor* const tensor =
      takes_over && (flags & SJ_DLPACK_SHARE) != 0
          ? sj_tensor_borrow_dlpack(scope, device, managed, flags, kind->release, managed)
          : sj_tensor_from_dlpack(scope, device, managed, flags);
  if (sj_tensor_dtype(tensor) != SJ_NO_DTYPE && takes_over)
    PyCapsule_SetName(capsule.ptr(), kind->used_name);
  return NewArray(tensor);
}

std::vector<const char*> ToTexts(const nb::tuple& strings) {
  std::vector<const char*> texts(strings.size());
  std::transform(strings.begin(), strings.end(), texts.begin(), ToText);
  return texts;
}

void SaveSafetensors(nb::handle path, const nb::dict& arrays, const nb::dict& metadata) {
  const nb::tuple strings[] = {nb::tuple(arrays.keys()), nb::tuple(metadata.keys()),
                               nb::tuple(metadata.values())};
  const std::vector<const char*> texts[] = {ToTexts(strings[0]), ToTexts(strings[1]),
                                            ToTexts(strings[2])};
  for (const nb::handle array : arrays.values()) RequireValues(array);
  const Operands list(arrays.values());
  const char* const file = ToText(path);
  Check(sj_evaluate(list.data(), list.count()));
  for (int64_t i = 0; i < list.count(); ++i) Check(sj_tensor_wait(list.data()[i]));
  CheckWithoutGil([&] {
    return sj_safetensors_save(file, texts[0].data(), list.data(), list.count(), texts[1].data(),
                               texts[2].data(), std::ssize(texts[1]));
  });
}

auto OpenSafetensors(nb::handle path) {
  sj_safetensors* file = nullptr;
  Check(sj_safetensors_open(ToText(path), &file));
  return std::unique_ptr<sj_safetensors, decltype(&sj_safetensors_close)>(file,
                                                                          sj_safetensors_close);
}

nb::dict LoadSafetensors(nb::handle path, nb::handle device_name) {
  const auto file = OpenSafetensors(path);
  sj_device* const device = ToDevice(device_name);
  sj_scope* const scope = ThreadScopes().results;
  nb::dict arrays;
  for (int64_t i = 0; const char* const name = sj_safetensors_name(file.get(), i); ++i) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    arrays[name] = NewArray(
        WhileOthersRun([&] { return sj_safetensors_load(scope, device, file.get(), name); }));
  }
  return arrays;
}

nb::dict SafetensorsMetadata(nb::handle path) {
  const auto file = OpenSafetensors(path);
  nb::dict metadata;
  for (int64_t i = 0; const char* const key = sj_safetensors_metadata_key(file.get(), i); ++i) {
    metadata[key] = sj_safetensors_metadata_value(file.get(), i);
  }
  return metadata;
}

}  // namespace

void DefineExchange(nb::module_& module) {
  module.def("from_buffer", FromBuffer, nb::arg(), nb::arg(), nb::arg().none(), nb::arg());
  module.def("read_into", ReadInto);
  module.def("to_capsule", ToCapsule, nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("from_capsule", FromCapsule, nb::arg(), nb::arg().none(), nb::arg());
  module.attr("DLPACK_SHARE") = +SJ_DLPACK_SHARE;
  module.attr("DLPACK_NEVER_COPY") = +SJ_DLPACK_NEVER_COPY;
  module.attr("DLPACK_UNOWNED") = +SJ_DLPACK_UNOWNED;
  module.attr("DLPACK_CONSTANT") = +SJ_DLPACK_CONSTANT;
  module.def("dlpack_device", DlpackDevice);
  module.def("stream_of", StreamOf);
  module.def("save_safetensors", SaveSafetensors);
  module.def("load_safetensors", LoadSafetensors, nb::arg(), nb::arg().none());
  module.def("safetensors_metadata", SafetensorsMetadata);
}

}  // namespace stitchjit::python
