#include "tests/faults/fuzz_targets.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>
#include <cstring>
#include <sstream>

#include "absl/strings/escaping.h"
#include "devices/cpu/objects.h"
#include "ir/error.h"
#include "ir/text.h"
#include "jit/cache/disk_cache.h"
#include "tests/faults/every_op.h"
#include "tests/support/files.h"
#include "tests/support/graph_parser.h"
#include "tools/gen/check.h"
#include "tools/gen/cpp_files.h"
#include "tools/gen/parser.h"
#include "tools/gen/python_files.h"

namespace stitchjit::test {
namespace {

using Seeds = std::vector<std::string>;

const sj::Context& TheContext() {
  static const sj::Context context = [] {
    const char* const cache = std::getenv("STITCHJIT_FUZZ_CACHE");
    sj::Context made({.device = "cpu",
                      .cache_dir = cache != nullptr ? cache : "off",
                      .hot_kernels = "off",
                      .num_threads = 1});
    sj::check(sj_context_set_memory_limit(made.get(), 256 << 20));
    return made;
  }();
  return context;
}

const std::filesystem::path& Folder() {
  static const TemporaryFolder folder;
  return folder.path;
}

std::string FileOf(std::string_view contents) {
  WriteFile(Folder() / "input", std::string(contents));
  return Folder() / "input";
}

// What a function writes to the path that it is given.
std::string Written(const std::function<void(const std::string&)>& write) {
  write(Folder() / "seed");
  return ReadFile(Folder() / "seed");
}

std::string SourceFile(const std::string& path) {
  return ReadFile(STITCHJIT_SOURCE_DIR "/" + path);
}

bool Succeeds(const std::function<void()>& work) try {
  work();
  return true;
} catch (const sj::Error& error) {
  if (error.code() == SJ_ERROR_INTERNAL) throw;
  return false;
}

// Records and plans it. Compiling would leave little time for anything else.
void Exercise(const sj::Program& program) {
  program.describe();
  Succeeds([&] {
    std::vector<Tensor> inputs;
    for (int64_t i = 0; i < sj_program_input_count(program.get()); ++i) {
      Shape shape(SJ_MAX_RANK);
      shape.resize(std::max<int64_t>(
          sj_program_input_shape(program.get(), i, shape.data(), SJ_MAX_RANK), 0));
      std::ranges::replace(shape, SJ_DYNAMIC, 2);
      const sj_dtype dtype = sj_program_input_dtype(program.get(), i);
      inputs.push_back(TheContext().ones(dtype == SJ_NO_DTYPE ? SJ_FLOAT32 : dtype, shape));
    }
    explain(program.run(inputs));
  });
}

bool Onnx(std::string_view input) {
  return Succeeds([&] {
    sj_program* program = nullptr;
    sj::check(sj_onnx_load_bytes(TheContext().device(), input.data(), std::ssize(input), &program));
    Exercise({TheContext(), program});
  });
}

// The file is written in hexadecimal, with comments.
Seeds OnnxSeeds() {
  std::string digits;
  std::istringstream lines(SourceFile("tests/bindings_common/add.onnx.hex"));
  for (std::string line; std::getline(lines, line);)
    std::ranges::copy_if(line.substr(0, line.find('#')), std::back_inserter(digits), isxdigit);
  return {absl::HexStringToBytes(digits)};
}

bool Safetensors(std::string_view input) {
  return Succeeds([&] {
    sj_safetensors* opened = nullptr;
    sj::check(sj_safetensors_open(FileOf(input).c_str(), &opened));
    const std::unique_ptr<sj_safetensors, decltype(&sj_safetensors_close)> file(
        opened, sj_safetensors_close);
    for (int64_t i = 0; const char* const name = sj_safetensors_name(opened, i); ++i)
      Bytes(TheContext().call(sj_safetensors_load, TheContext().device(), opened, name));
  });
}

Seeds SafetensorsSeeds() {
  const std::vector<Tensor> tensors = {TheContext().ones(SJ_FLOAT16, {2, 3}),
                                       TheContext().ones(SJ_COMPLEX64, {}),
                                       TheContext().ones(SJ_BOOL, {0, 1})};
  const char* const names[] = {"a", "b", "c"};
  return {Written([&](const std::string& path) {
    sj::check(sj_safetensors_save(path.c_str(), names, sj::detail::handles(tensors).data(), 3,
                                  names, names, 1));
  })};
}

bool Npy(std::string_view input) {
  return Succeeds(
      [&] { Bytes(TheContext().call(sj_npy_load, TheContext().device(), FileOf(input).c_str())); });
}

Seeds NpySeeds() {
  Seeds seeds;
  for (const sj_dtype dtype : {SJ_BOOL, SJ_INT32, SJ_COMPLEX128}) {
    seeds.push_back(Written([&](const std::string& path) {
      sj::check(sj_npy_save(path.c_str(), TheContext().ones(dtype, {2, 3}).get()));
    }));
  }
  return seeds;
}

// It mends the file's size and checksum, to get past them. Stored kernels are trusted code, so they
// are linked but not run.
bool Export(std::string_view input) {
  if (input.starts_with("\177ELF")) {
    try {
      return !devices::cpu::Link(input).bytes.empty();
    } catch (const std::exception&) {
      return false;
    }
  }
  std::string file(input);
  if (const uint64_t size = file.size(); size >= 48 && file.back() != '!') {
    std::memcpy(&file[16], &size, sizeof size);
    const uint64_t checksum = XXH3_64bits(file.data(), size - sizeof checksum);
    std::memcpy(&file[size - sizeof checksum], &checksum, sizeof checksum);
  }
  const std::string path = FileOf(file);
  Succeeds([&] { sj::Program::load(TheContext(), path).describe(); });
  return Succeeds([&] { Exercise(sj::Program::load(TheContext(), path, "none")); });
}

Seeds ExportSeeds() {
  sj::Builder b(TheContext());
  const sj_value x = b.input("x", SJ_FLOAT32, {"rows", 200});
  const sj_value rows = b.append("size", {x, b.integer(0)});
  const sj_value weights = b.constant(TheContext().tensor(std::vector(200, 2.0F)));
  const auto y = b.branch(
      b.append("size_less", {rows, b.integer(3)}),
      [&] { return sj::Builder::Values{b.append("reshape", {x, b.list({b.integer(-1), rows})})}; },
      [&] {
        return sj::Builder::Values{
            b.append("softmax", {b.append("add", {x, weights}), b.integer(1)})};
      });
  b.output("y", y[0]);
  const auto exported = [&](const char* targets) {
    return Written(
        [&](const std::string& path) { b.finish().export_to(path, {{"rows", 2, 4}}, targets); });
  };
  const std::string compiled = exported("host");
  return {exported("none"), compiled, compiled.substr(compiled.find("\177ELF")),
          SourceFile("tests/export/format_1.sjx")};
}

// The folder has one entry, which each input replaces.
std::pair<jit::DiskCache&, std::filesystem::path> CacheAndEntry() {
  static jit::DiskCache cache(Folder() / "cache", "a processor");
  cache.Insert("a key", "a value");
  return {cache, *std::filesystem::directory_iterator(Folder() / "cache")};
}

bool CacheEntry(std::string_view input) {
  const auto [cache, entry] = CacheAndEntry();
  WriteFile(entry, std::string(input));
  const std::optional<std::string> found = cache.Find("a key");
  if (!found) return false;
  // A fuzzer can learn a checksum from its comparison, and so make a sound entry of another value.
  cache.Insert("a key", *found);
  if (ReadFile(entry) != input) throw std::logic_error("a damaged entry was taken");
  return true;
}

Seeds CacheEntrySeeds() { return {ReadFile(CacheAndEntry().second)}; }

bool Dsl(std::string_view input) try {
  gen::Ops ops = gen::Parse(gen::Tokenize(std::string(input)));
  gen::Check(ops);
  gen::Project project;
  gen::AddCppFiles(ops, project);
  gen::AddPythonFiles(ops, project);
  return true;
} catch (const gen::Mistake&) {
  return false;
}

Seeds DslSeeds() {
  return {SourceFile("examples/graph_network/kernel.dsl"),
          SourceFile("tests/custom/assorted/kernel.dsl")};
}

bool IrText(std::string_view input) {
  std::string printed;
  try {
    printed = ToText(ir::ParseGraph(std::string(input)));
  } catch (const Error&) {
    return false;
  }
  if (ToText(ir::ParseGraph(printed)) != printed) throw std::logic_error("it does not parse back");
  return true;
}

Seeds IrTextSeeds() {
  return {
      "%0 = input f32[s0,s1*s3] {0}\n%1 = constant f32[] (s2)\n%2 = multiply f32[s0,s1*s3] %0 %1\n"
      "%3 = sum f32[s0,1] %2 {1,2}\n%4 = permute_dims f32[1,s0] %3 {1,0}\nreturn %3 %4\n"};
}

// An empty tensor may have long axes too.
bool IsLarge(const Tensor& x, int64_t most) {
  int64_t count = 1;
  for (const int64_t size : x.shape()) count *= std::max<int64_t>(size, 1);
  return count > most;
}

// Out and in again, with any flags.
Tensor ThroughDlpack(RandomSteps& r, const Tensor& x) {
  const auto legacy = static_cast<int32_t>(r.Chance(30) ? SJ_DLPACK_LEGACY : 0);
  void* managed = nullptr;
  sj::check(sj_tensor_to_dlpack(x.get(), legacy | (r.Chance(50) ? SJ_DLPACK_SHARE : 0), &managed));
  const int32_t flags = static_cast<int32_t>(r.Below(64)) & ~(SJ_DLPACK_LEGACY | SJ_DLPACK_UNOWNED);
  try {
    return r.context.call(sj_tensor_from_dlpack, nullptr, managed, flags | legacy);
  } catch (const sj::Error&) {
    sj_dlpack_release(managed, legacy);
    throw;
  }
}

// A result that outlives its scope.
Tensor FromAScope(RandomSteps& r, const Tensor& x) {
  sj_scope* const scope = sj_scope_create(r.context.get());
  sj_scope_set_grad_enabled(scope, r.Chance(50));
  sj_tensor* const y = sj_add(scope, sj_copy(scope, x.get()), r.Pick(r.live).get());
  (r.Chance(50) ? sj_tensor_keep : sj_tensor_retain)(y);
  sj_scope_destroy(scope);
  return {r.context, y};
}

// One call of the host's. What is large is planned, but not computed.
void MakeCall(RandomSteps& r) {
  const int64_t which = r.Below(std::ssize(r.live));
  Tensor x = r.live[which];
  switch (r.Below(32)) {
      // clang-format off
    case 0: return x.wait();
    case 1: return x.assign(r.Pick(r.live));
    case 2: return void(explain(r.live));
    case 3: return r.live.push_back(r.Input(r.NewShape(), r.Pick(kDTypes)));
    case 4: return r.live.push_back(require_grad(x));
    case 5: return r.live.push_back(grad(sum(x), {r.Pick(r.live)}, static_cast<int32_t>(r.Below(5)))[0]);
    case 6: return sj::AdamW({x}).step({r.Pick(r.live)});
    case 7: if (r.live.size() > 1) r.live.erase(r.live.begin() + which); return;
    case 8: return r.live.push_back(ThroughDlpack(r, x));
    case 9: if (const Tensor y = FromAScope(r, x); !IsLarge(y, r.most_elements())) r.live.push_back(y); return;
    default: break;
      // clang-format on
  }
  const Tensor y = r.Pick(EveryOp())(r, x, true);
  if (IsLarge(y, r.most_elements())) return void(sj::explain({y}));
  r.live.push_back(r.Chance(70) ? Temporary(y) : y);
}

bool Calls(std::string_view input) {
  RandomSteps r(TheContext(), 0, false);
  r.script = input;
  r.live.push_back(r.Input(r.NewShape(), SJ_FLOAT32));
  for (int calls = 0; calls < 30 && !r.script.empty(); ++calls) Succeeds([&] { MakeCall(r); });
  return Succeeds([&] { explain(r.live); });
}

Seeds CallsSeeds() {
  std::mt19937 rng(1);
  Seeds seeds(20, std::string(100, '\0'));
  for (std::string& seed : seeds) std::ranges::generate(seed, std::ref(rng));
  return seeds;
}

constexpr FuzzTarget kTargets[] = {
    {"onnx", Onnx, OnnxSeeds},
    {"safetensors", Safetensors, SafetensorsSeeds},
    {"npy", Npy, NpySeeds},
    {"export", Export, ExportSeeds},
    {"cache_entry", CacheEntry, CacheEntrySeeds},
    {"dsl", Dsl, DslSeeds},
    {"ir_text", IrText, IrTextSeeds},
    {"calls", Calls, CallsSeeds},
};

}  // namespace

std::span<const FuzzTarget> FuzzTargets() { return kTargets; }

}  // namespace stitchjit::test
