// Definitions of custom ops, and the plug-ins that bring them.
#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <mutex>
#include <set>

#include "bindings_c/custom.h"
#include "devices/host_callbacks.h"
#include "devices/lifecycle.h"

using namespace stitchjit;
using namespace stitchjit::bindings_c;

struct sj_plugin {
  std::vector<OpRef> ops;
};

namespace {

constexpr int64_t kMaxParameters = 256;
constexpr int64_t kMaxPluginOps = 65536;

// What is wrong with the parameter, or null.
const char* FindProblem(const sj_parameter& parameter, bool has_rule) {
  if (parameter.kind < SJ_PARAMETER_INPUT || parameter.kind > SJ_PARAMETER_OBJECT)
    return "has no SJ_PARAMETER_ kind";
  if ((parameter.flags & ~SJ_UNSAVED) != 0)
    return "has a flag that this version of the library lacks";
  if (parameter.kind > SJ_PARAMETER_OUTPUT) return nullptr;
  if (parameter.dtype < SJ_NO_DTYPE || parameter.dtype > SJ_FLOAT64)
    return "needs a dtype that is not complex";
  if (parameter.rank < SJ_ANY_RANK || parameter.rank > SJ_MAX_RANK) return "has an impossible rank";
  const bool is_open = parameter.dtype == SJ_NO_DTYPE || parameter.rank == SJ_ANY_RANK;
  return parameter.kind == SJ_PARAMETER_OUTPUT && is_open && !has_rule
             ? "needs a dtype and a rank, as the op has no shape rule"
             : nullptr;
}

// Whether a plug-in's entry is new to us. A host may reopen a plug-in, or have loaded it itself.
bool IsNew(void* entry) {
  static std::mutex mutex;
  static std::set<void*> seen;
  const std::lock_guard lock(mutex);
  return seen.insert(entry).second;
}

sj_plugin_entry* Load(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) FailIo("read", path);
  // A bare name would be searched for along the loader's path.
  void* const library =
      dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) Fail(ErrorCode::kValue, "cannot load \"", path, "\": ", dlerror());
  void* const entry = dlsym(library, "stitchjit_plugin_op");
  dlclose(library);
  if (entry == nullptr)
    Fail(ErrorCode::kValue, "\"", path, "\" is no plug-in: it lacks stitchjit_plugin_op");
  if (IsNew(entry)) devices::FinishWorkAtExit();  // Before exit destroys its globals.
  return reinterpret_cast<sj_plugin_entry*>(entry);
}

}  // namespace

sj_custom_op::sj_custom_op(const sj_op_definition* given) {
  ReadVersioned(Required(given, "the definition"), &definition, sizeof definition,
                offsetof(sj_op_definition, deleter) + sizeof definition.deleter);
  const auto copy = [&](const char* text) { return texts.emplace_back(text).c_str(); };
  definition.name = copy(Required(definition.name, "the op's name"));
  function = absl::StrCat("sj_", definition.name);
  CheckList(definition.parameters, definition.parameter_count, "parameters", kMaxParameters);
  parameters.assign(definition.parameters, definition.parameters + definition.parameter_count);
  definition.parameters = parameters.data();
  for (sj_parameter& parameter : parameters) {
    parameter.name = copy(Required(parameter.name, "a parameter's name"));
    if (parameter.type_name != nullptr) parameter.type_name = copy(parameter.type_name);
    if (const char* const fault = FindProblem(parameter, definition.shape_rule != nullptr))
      Fail(ErrorCode::kValue, "in ", definition.name, ", ", parameter.name, " ", fault);
  }
  output_count = std::ranges::count(parameters, SJ_PARAMETER_OUTPUT, &sj_parameter::kind);
  if (output_count == 0) Fail(ErrorCode::kValue, definition.name, " has no output");
  devices::PrepareHostCallbacks();
}

sj_error* sj_custom_op_create(const sj_op_definition* definition, sj_custom_op** op) {
  return MakeInto(__func__, op, "the op", [&] {
    auto* const made = new sj_custom_op(definition);
    made->lease.Arm(definition->deleter, definition->user);
    return made;
  });
}

sj_custom_op* sj_custom_op_retain(sj_custom_op* op) { return OpRef::Share(op).release(); }

void sj_custom_op_release(sj_custom_op* op) { OpRef::Adopt(op); }

const sj_op_definition* sj_custom_op_definition(const sj_custom_op* op) {
  return op ? &op->definition : nullptr;
}

sj_error* sj_plugin_open(const char* path, sj_plugin** plugin) {
  return MakeInto(__func__, plugin, "the plug-in", [&] {
    sj_plugin_entry* const entry = Load(Required(path, "the path"));
    auto opened = std::make_unique<sj_plugin>();
    while (const sj_op_definition* const definition = entry(std::ssize(opened->ops))) {
      if (std::ssize(opened->ops) == kMaxPluginOps)
        Fail(ErrorCode::kValue, "\"", path, "\" has more than ", kMaxPluginOps, " ops");
      opened->ops.push_back(OpRef::Adopt(new sj_custom_op(definition)));
    }
    return opened.release();
  });
}

sj_custom_op* sj_plugin_op(const sj_plugin* plugin, int64_t number) {
  const bool exists = plugin != nullptr && number >= 0 && number < std::ssize(plugin->ops);
  return exists ? plugin->ops[number].get() : nullptr;
}

void sj_plugin_close(sj_plugin* plugin) { delete plugin; }
