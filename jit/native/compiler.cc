#include "jit/native/compiler.h"

#include <llvm/Config/llvm-config.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/IR/LLVMContext.h>
#include <llvm/IR/LegacyPassManager.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/Verifier.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/raw_ostream.h>
#include <llvm/Target/TargetMachine.h>

#include <utility>

#include "devices/headroom.h"
#include "ir/error.h"
#include "jit/native/linker.h"
#include "jit/native/render.h"
#include "jit/native/setup.h"

namespace stitchjit::jit::native {
namespace {

using devices::Telemetry;
using devices::Topic;

// LLVM is built without exceptions, so an exception that unwinds through it leaves its objects
// inconsistent. A workspace is therefore destroyed only after success, and otherwise leaked.
struct Workspace {
  llvm::LLVMContext context;
  llvm::Module module{"", context};
  llvm::SmallVector<char, 0> code;
  llvm::raw_svector_ostream code_stream{code};
  llvm::legacy::PassManager passes;
};

// LLVM's default handler would print each diagnostic, and exit the process on an error.
void KeepErrors(const llvm::DiagnosticInfo* diagnostic, void* stream) {
  if (diagnostic->getSeverity() != llvm::DS_Error) return;
  llvm::DiagnosticPrinterRawOStream printer(*static_cast<llvm::raw_string_ostream*>(stream));
  diagnostic->print(printer);
}

// Appends the code generator's errors to `errors`.
std::string Generate(const loop::Function& source, const Target& target,
                     llvm::TargetMachine& machine, llvm::CodeGenFileType type, bool log_ir,
                     std::string& errors) {
  auto* const workspace = new Workspace;
  auto& [context, module, code, code_stream, passes] = *workspace;
  context.setDiscardValueNames(true);
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  llvm::Function* const function = Render(source, target, module);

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

  if (machine.addPassesToEmitFile(passes, code_stream, nullptr, type)) {
    Unreachable("LLVM cannot emit code for this target");
  }
  llvm::raw_string_ostream error_stream(errors);
  context.setDiagnosticHandlerCallBack(KeepErrors, &error_stream);
  passes.run(module);
  std::string image(code.begin(), code.end());
  delete workspace;
  return image;
}

}  // namespace

Compiler::Compiler(Target target) : target_(std::move(target)) { SetUpLlvm(target_.facts.is_simt); }

Compiler::~Compiler() = default;

std::string Compiler::Identity() const {
  return absl::StrCat("LLVM " LLVM_VERSION_STRING " ", target_.triple, " ", target_.cpu, " ",
                      target_.features, " ", target_.facts.vector_bytes,
                      target_.native_half ? " half " : " ", target_.warp);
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
  // LLVM would exit the process if it did not know the CPU's name.
  if (!std::unique_ptr<llvm::MCSubtargetInfo>(found->createMCSubtargetInfo(triple, "", ""))
           ->isCPUStringValid(target_.cpu))
    Fail(ErrorCode::kDevice, "cannot compile for ", target_.cpu);
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Standard;  // Only llvm.fmuladd may fuse.
  return std::unique_ptr<llvm::TargetMachine>(found->createTargetMachine(
      triple, target_.cpu, target_.features, options, llvm::Reloc::PIC_, llvm::CodeModel::Small,
      triple.isAMDGCN() ? llvm::CodeGenOptLevel::Default : llvm::CodeGenOptLevel::Less));
}

std::string Compiler::Compile(const loop::Function& function, const Telemetry& telemetry) {
  const devices::Headroom headroom;
  std::shared_lock options(OptionsLock());
  llvm::TargetMachine* const machine =
      TakeMachine().release();  // Leaked on failure; see Workspace.
  const llvm::Triple triple = machine->getTargetTriple();
  std::string errors;
  std::string object = Generate(
      function, target_, *machine,
      triple.isNVPTX() ? llvm::CodeGenFileType::AssemblyFile : llvm::CodeGenFileType::ObjectFile,
      telemetry.Logs(Topic::kLlvm), errors);
  if (telemetry.Logs(Topic::kAsm)) {
    Telemetry::Log(Topic::kAsm, Generate(function, target_, *machine,
                                         llvm::CodeGenFileType::AssemblyFile, false, errors));
  }
  options.unlock();
  {
    const std::lock_guard lock(mutex_);
    idle_.emplace_back(machine);
  }
  if (!errors.empty()) Fail(ErrorCode::kInternal, "internal error in LLVM: ", errors);
  return triple.isAMDGCN() ? LinkSharedObject(object) : object;
}

}  // namespace stitchjit::jit::native
