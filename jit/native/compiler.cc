#include "jit/native/compiler.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/CommandLine.h>
#include <llvm/Support/TargetSelect.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Target/TargetMachine.h>

#include <utility>

#include "ir/error.h"
#include "jit/native/render.h"

namespace stitchjit::jit::native {
namespace {

using devices::Telemetry;
using devices::Topic;

std::string Generate(const loop::Function& source, const cpu::Target& target,
                     llvm::TargetMachine& machine, llvm::CodeGenFileType type, bool log_ir) {
  llvm::LLVMContext context;
  context.setDiscardValueNames(true);
  llvm::Module module("", context);
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  llvm::Function* const function = Render(source, kEntryName, module);
  const std::string width = std::to_string(8 * target.facts.vector_bytes);
  function->addFnAttr("prefer-vector-width", width);
  function->addFnAttr("min-legal-vector-width", width);

  std::string text;
  llvm::raw_string_ostream text_stream(text);
  // The code generator would abort the process on IR that is not well formed.
  if (llvm::verifyFunction(*function, &text_stream)) {
    Fail(ErrorCode::kInternal, "internal error: bad LLVM IR: ", text);
  }
  if (log_ir) {
    function->print(text_stream);
    Telemetry::Log(Topic::kLlvm, text);
  }

  llvm::SmallVector<char, 0> code;
  llvm::raw_svector_ostream code_stream(code);
  llvm::legacy::PassManager passes;
  if (machine.addPassesToEmitFile(passes, code_stream, nullptr, type)) {
    Unreachable("LLVM cannot emit code for this target");
  }
  passes.run(module);
  return {code.begin(), code.end()};
}

}  // namespace

Compiler::Compiler(cpu::Target target) : target_(std::move(target)) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    llvm::InitializeNativeTarget();
    llvm::InitializeNativeTargetAsmPrinter();
    // Loop strength reduction takes a fifth of a compile, and our addresses already have the form
    // that it would find. This copy of LLVM, with its options, is ours alone.
    const char* const options[] = {"stitchjit", "-disable-lsr"};
    llvm::cl::ParseCommandLineOptions(std::size(options), options, "", &llvm::nulls());
  });
}

Compiler::~Compiler() = default;

std::string Compiler::Identity() const {
  return absl::StrCat("LLVM " LLVM_VERSION_STRING " ", target_.triple, " ", target_.cpu, " ",
                      target_.features, " ", target_.facts.vector_bytes,
                      target_.native_half ? " half" : "");
}

std::unique_ptr<llvm::TargetMachine> Compiler::TakeMachine() {
  if (const std::lock_guard lock(mutex_); !idle_.empty()) {
    auto machine = std::move(idle_.back());
    idle_.pop_back();
    return machine;
  }
  const llvm::Triple triple(target_.triple);
  std::string error;
  const llvm::Target* const found = llvm::TargetRegistry::lookupTarget(triple, error);
  if (found == nullptr)
    Fail(ErrorCode::kInternal, "cannot compile for ", target_.triple, ": ", error);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Standard;  // Only llvm.fmuladd may fuse.
  return std::unique_ptr<llvm::TargetMachine>(
      found->createTargetMachine(triple, target_.cpu, target_.features, options, llvm::Reloc::PIC_,
                                 llvm::CodeModel::Small, llvm::CodeGenOptLevel::Less));
}

std::string Compiler::Compile(const loop::Function& function, const Telemetry& telemetry) {
  if (telemetry.Logs(Topic::kIr)) Telemetry::Log(Topic::kIr, "\n" + function.ToString());
  std::unique_ptr<llvm::TargetMachine> machine = TakeMachine();
  std::string object = Generate(function, target_, *machine, llvm::CodeGenFileType::ObjectFile,
                                telemetry.Logs(Topic::kLlvm));
  if (telemetry.Logs(Topic::kAsm)) {
    Telemetry::Log(Topic::kAsm, Generate(function, target_, *machine,
                                         llvm::CodeGenFileType::AssemblyFile, false));
  }
  const std::lock_guard lock(mutex_);
  idle_.push_back(std::move(machine));
  return object;
}

}  // namespace stitchjit::jit::native
