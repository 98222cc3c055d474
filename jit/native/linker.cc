#include "jit/native/linker.h"

#include <lld/Common/Driver.h>
#include <llvm/Support/raw_ostream.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <mutex>

#include "absl/cleanup/cleanup.h"
#include "ir/error.h"
#include "jit/native/setup.h"

LLD_HAS_DRIVER(elf)

namespace stitchjit::jit::native {

// lld works only on files. It also resets LLVM's global options, so we pass ours again.
std::string LinkSharedObject(const std::string& object) {
  std::error_code ignored;
  std::string folder = std::filesystem::temp_directory_path(ignored) / "stitchjit-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) FailIo("make a folder to link a kernel in", folder);
  const absl::Cleanup remover = [&] { std::filesystem::remove_all(folder, ignored); };
  const std::string input = folder + "/kernel.o";
  const std::string output = folder + "/kernel.so";
  if (!(std::ofstream(input, std::ios::binary) << object << std::flush)) FailIo("write", input);

  std::string complaints;
  llvm::raw_string_ostream stream(complaints);
  const std::lock_guard lock(OptionsLock());
  const lld::Result result =
      lld::lldMain({"ld.lld", "-shared", "--no-undefined", "--threads=1", "--no-mmap-output-file",
                    "-mllvm", kLlvmOption, input.c_str(), "-o", output.c_str()},
                   stream, stream, {{lld::Gnu, &lld::elf::link}});
  if (result.retCode != 0) Fail(ErrorCode::kInternal, "cannot link a kernel: ", complaints);
  std::ifstream file(output, std::ios::binary);
  if (!file) FailIo("read", output);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace stitchjit::jit::native
