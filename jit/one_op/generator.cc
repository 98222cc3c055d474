// Runs when the library is built: `generator TARGET FILE` writes the image of the one-op kernels
// for one of the named targets. An image is a table (devices/one_op/kernels.h), and then the code.
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <exception>
#include <fstream>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "devices/cpu/objects.h"
#include "devices/cpu/thread_pool.h"
#include "devices/targets.h"
#include "jit/backend/backend.h"
#include "jit/backend/targets.h"
#include "jit/cpu/lower.h"
#include "jit/one_op/structures.h"

namespace stitchjit::jit::one_op {
namespace {

using devices::one_op::Kernels;

// The address of a fallback, such as the conversion from f64 to f16, differs in each process.
bool CallsFallback(const std::string& object) {
  return std::ranges::any_of(devices::cpu::Fallbacks(), [&](const auto& fallback) {
    return object.find('\0' + std::string(fallback.name) + '\0') != std::string::npos;
  });
}

std::string MakeImage(const devices::NamedTarget& named) {
  const Target target = ExportTarget(named);
  const std::vector<Structure> structures = AllStructures(target.facts);
  const std::shared_ptr<Backend> backend = ExportBackend(target);
  const devices::Telemetry telemetry;
  std::vector<std::string> objects(structures.size());
  const auto pool = devices::cpu::ThreadPool::Create(
      static_cast<int>(std::max(std::thread::hardware_concurrency(), 1U)));
  pool->ForEach(std::ssize(objects), [&](int64_t i, int) {
    objects[i] = backend->Compile(structures[i].kernel, telemetry);
  });

  // AArch64 code finds its constants by their page.
  const int64_t alignment = named.family == devices::NamedTarget::Family::kArm ? 4096 : 64;
  const auto table = std::make_unique<Kernels>();
  std::string image(sizeof(Kernels), '\0');
  for (size_t i = 0; i < objects.size(); ++i) {
    if (CallsFallback(objects[i])) continue;
    const devices::cpu::LinkedCode code = devices::cpu::Link(objects[i]);
    const cpu::CallingNeeds needs = cpu::NeedsOf(structures[i].kernel);
    image.resize(ir::CeilQuotient(std::ssize(image), alignment) * alignment);
    devices::one_op::Kernel& record = (*table)[structures[i].key];
    const auto place = reinterpret_cast<char*>(&record) - reinterpret_cast<char*>(table.get());
    record = {.entry = static_cast<int32_t>(image.size() + code.entry - place),
              .scratch_bytes = static_cast<int32_t>(needs.scratch_bytes),
              .scratch_rows = static_cast<int16_t>(needs.scratch_rows),
              .rows_per_block = static_cast<int16_t>(structures[i].rows_per_block)};
    image += code.bytes;
  }
  std::memcpy(image.data(), table.get(), sizeof(Kernels));
  return image;
}

}  // namespace
}  // namespace stitchjit::jit::one_op

int main(int count, char** arguments) try {
  const auto* const target = count == 3 ? stitchjit::devices::FindTarget(arguments[1]) : nullptr;
  if (target == nullptr) throw std::invalid_argument("usage: generator TARGET FILE");
  std::ofstream file(arguments[2], std::ios::binary);
  file.exceptions(std::ios::failbit | std::ios::badbit);
  file << stitchjit::jit::one_op::MakeImage(*target);
  file.close();
  std::_Exit(0);  // LLVM's state is never destroyed, which a leak checker would report.
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
