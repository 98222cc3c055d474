#include "bindings_python/native/array/sharing.h"

#include <algorithm>
#include <memory>
#include <string_view>
#include <vector>

#include "bindings_python/native/base/arguments.h"

namespace stitchjit::python {
namespace {

// The struct module's format for each dtype. bfloat16 has none, and is exported as its bits.
constexpr const char* kFormats[] = {nullptr, "?", "b", "h", "i", "l", "B",  "H",
                                    "I",     "L", "e", "H", "f", "d", "Zf", "Zd"};

struct Export {
  std::unique_ptr<sj_share, decltype(&sj_share_release)> share{nullptr, sj_share_release};
  std::vector<Py_ssize_t> shape, strides;
  uint64_t element = 0;  // The whole buffer of a scalar that has no tensor.
};

// Exports the buffer of an array of any dtype and device, skipping the checks of GetBuffer.
struct Exporter {
  nb::object array;
};

bool Satisfies(const Py_buffer& view, int flags) {
  const auto asks = [&](int what) { return (flags & what) == what; };
  const char order = !asks(PyBUF_STRIDES) || asks(PyBUF_C_CONTIGUOUS) ? 'C'
                     : asks(PyBUF_F_CONTIGUOUS)                       ? 'F'
                     : asks(PyBUF_ANY_CONTIGUOUS)                     ? 'A'
                                                                      : 0;
  return order == 0 || PyBuffer_IsContiguous(&view, order) != 0;
}

// A scalar is immutable, and a program could not repeat another library's write, so both export a
// copy.
void Fill(nb::handle owner, nb::handle array, Py_buffer& view, int flags) {
  RequireValues(array);
  const sj_tensor* const own = HandleOf(array);
  const bool is_read_only = Tracer() || sj_tensor_requires_grad(own) || !sj_tensor_is_writable(own);
  if (is_read_only && (flags & PyBUF_WRITABLE) != 0)
    Raise(PyExc_BufferError, "the array is read-only, or on the gradient tape, or being traced");
  const nb::object lent = Tracer() || IsScalarValue(array)
                              ? NewArray(sj_copy(ThreadScopes().results, own))
                              : nb::borrow(array);
  sj_tensor* const x = HandleOf(lent);
  const sj_dtype dtype = sj_tensor_dtype(x);
  const int64_t rank = sj_tensor_shape(x, nullptr, 0);
  auto exported = std::make_unique<Export>();
  exported->shape.resize(rank);
  exported->strides.resize(rank);
  sj_tensor_shape(x, exported->shape.data(), rank);
  if (sj_tensor_strides(x, exported->strides.data(), rank) < 0) throw std::bad_alloc();
  for (Py_ssize_t& stride : exported->strides) stride *= sj_dtype_size(dtype);

  view = {};
  view.itemsize = sj_dtype_size(dtype);
  view.len = sj_tensor_element_count(x) * view.itemsize;
  view.readonly = is_read_only ? 1 : 0;
  view.ndim = static_cast<int>(rank);
  view.shape = exported->shape.data();
  view.strides = exported->strides.data();
  if (!Satisfies(view, flags)) Raise(PyExc_BufferError, "the array is not contiguous");
  if ((flags & PyBUF_FORMAT) != 0) view.format = const_cast<char*>(kFormats[dtype]);
  if ((flags & PyBUF_STRIDES) != PyBUF_STRIDES) view.strides = nullptr;
  if ((flags & PyBUF_ND) == 0) {
    view.ndim = 1;
    view.shape = nullptr;
  }
  sj_share* share = nullptr;
  Check(sj_tensor_share(x, &view.buf, &share));
  exported->share.reset(share);
  view.internal = exported.release();
  view.obj = owner.inc_ref().ptr();
}

// NumPy asks for the buffer of each scalar in a list, so this makes no tensor.
bool TryFillFromElement(nb::handle array, Py_buffer& view, int flags) {
  const ArrayObject& scalar = Fields(array);
  const sj_dtype dtype = scalar.element.dtype;
  if (scalar.handle != nullptr || dtype == SJ_BFLOAT16 || dtype >= SJ_COMPLEX64) return false;
  auto* const exported = new Export{.shape = {}, .strides = {}, .element = scalar.element.bits};
  view = {};
  view.buf = &exported->element;
  view.len = view.itemsize = sj_dtype_size(dtype);
  if ((flags & PyBUF_FORMAT) != 0) view.format = const_cast<char*>(kFormats[dtype]);
  view.internal = exported;
  view.obj = array.inc_ref().ptr();
  return true;
}

int GetExportersBuffer(PyObject* self, Py_buffer* view, int flags) {
  return Catching(-1, [&] {
    Fill(self, nb::inst_ptr<Exporter>(self)->array, *view, flags);
    return 0;
  });
}

}  // namespace

sj_dtype DtypeOfFormat(std::string_view format) {
  static_assert(sizeof(long) == 8);
  const auto* const found = std::find(kFormats + SJ_BOOL, std::end(kFormats), format);
  return found == std::end(kFormats) ? SJ_NO_DTYPE : static_cast<sj_dtype>(found - kFormats);
}

// If this refuses, NumPy calls __array__, which chooses between copying and sharing.
int GetBuffer(PyObject* self, Py_buffer* view, int flags) {
  view->obj = nullptr;
  return Catching(-1, [&] {
    if (!Tracer() && TryFillFromElement(self, *view, flags)) return 0;
    const sj_tensor* const x = HandleOf(self);
    if (sj_tensor_dtype(x) == SJ_BFLOAT16)
      Raise(PyExc_BufferError, "the buffer protocol has no format for bfloat16");
    if (!std::string_view(sj_device_name(sj_tensor_device(x))).starts_with("cpu"))
      Raise(PyExc_BufferError, "the array is not in host memory; use numpy.asarray");
    if (sj_tensor_is_borrowed(x))
      Raise(PyExc_BufferError, "the array shows another library's memory; use numpy.asarray");
    try {
      Fill(self, self, *view, flags);
    } catch (const nb::python_error& error) {
      if (!error.matches(PyExc_BufferError)) hooks.save_buffer_error(error.value());
      throw;
    }
    return 0;
  });
}

void ReleaseBuffer(PyObject*, Py_buffer* view) { delete static_cast<Export*>(view->internal); }

void DefineSharing(nb::module_& module) {
  static PyType_Slot slots[] = {{Py_bf_getbuffer, reinterpret_cast<void*>(GetExportersBuffer)},
                                {Py_bf_releasebuffer, reinterpret_cast<void*>(ReleaseBuffer)},
                                {}};
  const nb::class_<Exporter> type(module, "Exporter", nb::type_slots(slots));
  module.def("share", [](nb::object x) {
    if (!IsArray(x)) Raise(PyExc_TypeError, "share: needs an array");
    return Adopt(PyMemoryView_FromObject(nb::cast(Exporter{std::move(x)}).ptr()));
  });
  module.def("is_borrowed",
             [](nb::handle x) { return IsArray(x) && sj_tensor_is_borrowed(HandleOf(x)); });
}

}  // namespace stitchjit::python
