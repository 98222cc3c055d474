#include "bindings_python/native/base/session.h"

#include <cxxabi.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/string.h>
#include <pthread.h>
#include <unistd.h>

#include <atomic>
#include <chrono>
#include <memory>
#include <optional>
#include <thread>
#include <utility>

namespace stitchjit::python {

Hooks hooks;

namespace {

using Text = std::optional<std::string>;

constexpr int64_t kSignalCheckMilliseconds = 20;

sj_context* context = nullptr;
bool labels_errors = false;
std::atomic<bool> shutting_down = false;

// At shutdown, CPython ends any other thread that asks for the GIL by unwinding its stack, which
// the frames beneath us cannot allow. The thread sleeps until the process ends instead.
template <typename Acquire>
auto AcquireOrSleep(Acquire acquire) {
  try {
    return acquire();
  } catch (abi::__forced_unwind&) {
    for (;;) pause();
  }
}

bool Waiter(void*, sj_wait* wait) {
  if (PyGILState_Check() == 0) return true;
  while (PyErr_CheckSignals() == 0) {
    const WithoutGil others_run;
    if (sj_wait_for(wait, kSignalCheckMilliseconds)) return true;
  }
  return false;
}

void CreateContext(const sj_context_options* options) {
  Check(sj_context_create(options, &context));
  sj_context_set_waiter(context, Waiter, nullptr);
}

nb::handle ExceptionFor(int32_t code) {
  switch (code) {
      // clang-format off
    case SJ_ERROR_VALUE: return PyExc_ValueError;
    case SJ_ERROR_TYPE: return PyExc_TypeError;
    case SJ_ERROR_INDEX: return PyExc_IndexError;
    case SJ_ERROR_MEMORY: return PyExc_MemoryError;
    case SJ_ERROR_IO: return PyExc_OSError;
    case SJ_ERROR_AXIS: return hooks.axis_error;
    case SJ_ERROR_OVERFLOW: return PyExc_OverflowError;
    case SJ_ERROR_LINALG: return nb::module_::import_("numpy.linalg").attr("LinAlgError");
    default: return PyExc_RuntimeError;
      // clang-format on
  }
}

struct OwnedScopes : Scopes {
  OwnedScopes() : Scopes{sj_scope_create_manual(Context()), sj_scope_create_collected(Context())} {
    sj_scope_set_views_enabled(results, true);
    if (results && scalars) return;
    Destroy();
    throw std::bad_alloc();
  }
  OwnedScopes(const OwnedScopes&) = delete;
  OwnedScopes& operator=(const OwnedScopes&) = delete;
  ~OwnedScopes() { Destroy(); }

  void Destroy() const {
    sj_scope_destroy(results);
    sj_scope_destroy(scalars);
  }
};

void Start(const Text& device, const Text& cache_dir, const Text& log, const Text& hot_kernels,
           const Text& cublas, int32_t num_threads, int64_t cpu_devices, std::optional<bool> check,
           const Text& mpi_plugin, int64_t mpi_timeout) {
  if (context != nullptr) {
    Raise(PyExc_RuntimeError,
          "configure: all settings but memory_limit and error_lines can be set only once, before "
          "the first array is made");
  }
  const auto c_str = [](const Text& text) { return text ? text->c_str() : nullptr; };
  const sj_context_options options = {.struct_size = sizeof options,
                                      .device = c_str(device),
                                      .cache_dir = c_str(cache_dir),
                                      .log = c_str(log),
                                      .profile = nullptr,
                                      .hot_kernels = c_str(hot_kernels),
                                      .num_threads = num_threads,
                                      .check = !check   ? SJ_DEFAULT
                                               : *check ? SJ_ON
                                                        : SJ_OFF,
                                      .cublas = c_str(cublas),
                                      .cpu_devices = cpu_devices,
                                      .mpi_plugin = c_str(mpi_plugin),
                                      .mpi_timeout = mpi_timeout};
  CreateContext(&options);
}

nb::dict Stats() {
  sj_stats stats = {};
  stats.struct_size = sizeof stats;
  Check(sj_context_stats(Context(), &stats));
  nb::dict result;
#define STITCHJIT_COUNTER(field) result[#field] = stats.field;
#include "schema/counters.inc"
#undef STITCHJIT_COUNTER
  return result;
}

nb::list DeviceNames() {
  nb::list names;
  for (int64_t i = 0; i < sj_context_device_count(Context()); ++i) {
    names.append(sj_device_name(sj_context_device(Context(), i)));
  }
  return names;
}

struct Job {
  void (*work)(void*);
  void* argument;
  Job* next;
};

std::atomic<Job*> jobs = nullptr;
std::atomic<bool> is_serving = false;

// A busy interpreter gives up the GIL only every few milliseconds, so each turn does all the jobs.
void ServeJobs() {
  for (jobs.wait(nullptr); !shutting_down; jobs.wait(nullptr)) {
    AcquireOrSleep([] {
      const PyGILState_STATE state = PyGILState_Ensure();
      is_serving = true;
      for (Job* job = jobs.exchange(nullptr); job != nullptr; delete std::exchange(job, job->next))
        if (!shutting_down) job->work(job->argument);
      PyGILState_Release(state);  // It frees what the jobs left in thread-local storage.
      is_serving = false;
    });
  }
}

// A job that lets go of the GIL, as PyTorch's deleter does, must have it back before shutdown. It
// would otherwise be unwound in frames that AcquireOrSleep cannot protect.
void FinishJobs() {
  shutting_down = true;
  while (is_serving) {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    const WithoutGil job_runs;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
}

// Runs in a fork's child, because the pending jobs belong to the parent.
void DropJobs() {
  jobs = nullptr;
  is_serving = false;
}

}  // namespace

sj_context* Context() {
  if (context == nullptr) CreateContext(nullptr);
  return context;
}

const Scopes& MakeThreadScopes() {
  static thread_local const OwnedScopes scopes;
  return scopes;
}

sj_scope* LabelledScope() {
  sj_scope* const scope = ThreadScopes().results;
  static thread_local bool labelled = false;
  if (labels_errors) {
    Check(sj_scope_set_label(scope, nb::bytes(hooks.caller()).c_str()));
  } else if (labelled) {
    Check(sj_scope_set_label(scope, nullptr));
  }
  labelled = labels_errors;
  return scope;
}

PyTypeObject* NumpyType(const char* name) {
  return reinterpret_cast<PyTypeObject*>(
      nb::object(nb::module_::import_("numpy").attr(name)).release().ptr());
}

const char* ToText(nb::handle value) {
  const char* text = nullptr;
  if (PyArg_Parse(value.ptr(), PyBytes_Check(value.ptr()) ? "y" : "s", &text) == 0)
    throw nb::python_error();
  return text;
}

sj_device* ToDevice(nb::handle name) {
  if (name.is_none()) return sj_scope_default_device(ThreadScopes().results);
  sj_device* device = nullptr;
  Check(sj_context_find_device(Context(), ToText(name), &device));
  return device;
}

nb::object Decoded(const char* text) {
  return text ? nb::steal(PyUnicode_DecodeFSDefault(text)) : nb::none();
}

nb::object TakeText(sj_string* text) {
  const std::unique_ptr<sj_string, decltype(&sj_string_release)> owned(text, sj_string_release);
  return Decoded(sj_string_data(text));
}

void Raise(nb::handle type, const std::string& message) {
  PyErr_SetObject(type.ptr(), Decoded(message.c_str()).ptr());
  throw nb::python_error();
}

void Check(sj_error* error) {
  if (error == nullptr) return;
  const std::unique_ptr<sj_error, decltype(&sj_error_release)> owned(error, sj_error_release);
  // A signal handler's exception is what interrupted the wait.
  if (sj_error_code(error) == SJ_ERROR_INTERRUPTED && PyErr_Occurred()) throw nb::python_error();
  if (sj_error_os_code(error) == 0)
    Raise(ExceptionFor(sj_error_code(error)), sj_error_message(error));
  PyErr_SetObject(PyExc_OSError,
                  nb::make_tuple(sj_error_os_code(error), Decoded(sj_error_message(error))).ptr());
  throw nb::python_error();
}

WithoutGil::~WithoutGil() {
  AcquireOrSleep([&] { PyEval_RestoreThread(state_); });
}

void PostWithGil(void (*work)(void*), void* argument) noexcept try {
  if (shutting_down) return;
  auto* const job = new Job{work, argument, jobs.load()};
  while (!jobs.compare_exchange_weak(job->next, job)) continue;
  jobs.notify_one();
  static pid_t served = 0;  // A fork's child starts a thread of its own.
  if (served != getpid()) std::thread(ServeJobs).detach();
  served = getpid();
} catch (...) {  // NOLINT(bugprone-empty-catch): the next call tries to start the thread again.
}

void DefineSession(nb::module_& module) {
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(FinishJobs));
  pthread_atfork(nullptr, nullptr, DropJobs);

  module.def("install", [](nb::object asarray, nb::object as_operand, nb::object as_assigned,
                           nb::object as_index, nb::object caller, nb::object axis_error,
                           nb::object dtype, nb::object save_buffer_error) {
    hooks = {asarray.release(),  as_operand.release(),       as_assigned.release(),
             as_index.release(), caller.release(),           axis_error.release(),
             dtype.release(),    save_buffer_error.release()};
  });
  module.def("start", Start, nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg().none(),
             nb::arg().none(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg());
  module.def("version", sj_version);
  module.def("stats", Stats);
  module.def("device_names", DeviceNames);
  module.def("find_device", [](nb::handle name) { return sj_device_name(ToDevice(name)); });
  module.def("default_device", [] { return sj_device_name(ToDevice(nb::none())); });
  module.def("set_default_device", [](nb::handle name) {
    Check(sj_scope_set_default_device(ThreadScopes().results, ToDevice(name)));
  });
  module.def("promote", sj_dtype_promote);
  module.def("promote_scalar", sj_dtype_promote_scalar);
  module.def("evaluate_held", [] { Check(sj_context_evaluate(Context())); });
  module.def("wait_for_all", [] { Check(sj_context_wait(Context())); });
  module.def("set_memory_limit",
             [](int64_t bytes) { Check(sj_context_set_memory_limit(Context(), bytes)); });
  module.def("set_profile",
             [](const nb::bytes& path) { Check(sj_context_set_profile(Context(), path.c_str())); });
  module.def("set_error_lines", [](bool on) { labels_errors = on; });
  module.def("grad_enabled", [] { return sj_scope_grad_enabled(ThreadScopes().results); });
  module.def("set_grad_enabled",
             [](bool on) { sj_scope_set_grad_enabled(ThreadScopes().results, on); });
}

}  // namespace stitchjit::python
