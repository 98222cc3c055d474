#include "jit/native/loader.h"

#include <llvm/ExecutionEngine/Orc/AbsoluteSymbols.h>
#include <llvm/ExecutionEngine/Orc/Core.h>
#include <llvm/ExecutionEngine/Orc/MapperJITLinkMemoryManager.h>
#include <llvm/ExecutionEngine/Orc/ObjectLinkingLayer.h>
#include <llvm/ExecutionEngine/Orc/SelfExecutorProcessControl.h>

#include <atomic>
#include <utility>

#include "devices/cpu/objects.h"
#include "devices/headroom.h"
#include "ir/error.h"
#include "jit/native/dialect.h"

namespace stitchjit::jit::native {
namespace {

namespace orc = llvm::orc;
namespace jitlink = llvm::jitlink;

constexpr size_t kSlabBytes = size_t{4} << 20;

void Check(llvm::Error error) {
  if (error) Fail(ErrorCode::kInternal, "cannot load a kernel: ", toString(std::move(error)));
}

template <typename T>
T Check(llvm::Expected<T> expected) {
  Check(expected.takeError());
  return std::move(*expected);
}

// ORC allocates even while it frees. If memory has run out, skip the work and leak instead.
template <typename Work>
void IfThereIsRoom(Work work) noexcept {
  Quietly([&] {
    const devices::Headroom headroom;
    work();
  });
}

// Maps constants as executable, like code, so that the pages of neighbouring kernels merge into one
// mapping. Otherwise each kernel would use two of the 65,530 mappings that Linux allows a process.
class ShareProtection final : public orc::ObjectLinkingLayer::Plugin {
 public:
  void modifyPassConfig(orc::MaterializationResponsibility&, jitlink::LinkGraph&,
                        jitlink::PassConfiguration& passes) override {
    passes.PostPrunePasses.emplace_back([](jitlink::LinkGraph& graph) {
      for (jitlink::Section& section : graph.sections()) {
        section.setMemProt(
            llvm::BitmaskEnumDetail::operator|(orc::MemProt::Read, orc::MemProt::Exec));
      }
      return llvm::Error::success();
    });
  }
  llvm::Error notifyFailed(orc::MaterializationResponsibility&) override {
    return llvm::Error::success();
  }
  llvm::Error notifyRemovingResources(orc::JITDylib&, orc::ResourceKey) override {
    return llvm::Error::success();
  }
  void notifyTransferringResources(orc::JITDylib&, orc::ResourceKey, orc::ResourceKey) override {}
};

// The only external symbols that a kernel can call.
orc::SymbolMap Fallbacks(orc::ExecutionSession& session) {
  orc::SymbolMap symbols;
  for (const auto& [name, function] : devices::cpu::Fallbacks()) {
    symbols[session.intern(name)] = {orc::ExecutorAddr::fromPtr(function),
                                     llvm::JITSymbolFlags::Exported};
  }
  return symbols;
}

}  // namespace

struct Loader::Session {
  Session()
      : orc(Check(orc::SelfExecutorProcessControl::Create(
            nullptr, std::make_unique<orc::InPlaceTaskDispatcher>()))),
        linker(orc,
               Check(orc::MapperJITLinkMemoryManager::CreateWithMapper<orc::InProcessMemoryMapper>(
                   kSlabBytes))),
        fallbacks(orc.createBareJITDylib("fallbacks")) {
    // The lookup in Load fails too, and reports the error.
    orc.setErrorReporter([](llvm::Error error) { consumeError(std::move(error)); });
    linker.addPlugin(std::make_shared<ShareProtection>());
    Check(fallbacks.define(orc::absoluteSymbols(Fallbacks(orc))));
  }
  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;
  ~Session() { consumeError(orc.endSession()); }

  orc::ExecutionSession orc;
  orc::ObjectLinkingLayer linker;
  orc::JITDylib& fallbacks;
  std::atomic<int64_t> loaded = 0;
};

Loader::Loader() {
  const devices::Headroom headroom;
  session_.reset(new Session, [](Session* done) { IfThereIsRoom([&] { delete done; }); });
}

// Each kernel is its own JITDylib, so all can use kEntryName, and each can be freed separately.
std::shared_ptr<void> Loader::Load(const std::string& object) const {
  const devices::Headroom headroom;
  const std::shared_ptr<orc::JITDylib> library(
      &session_->orc.createBareJITDylib(std::to_string(session_->loaded++)),
      [session = session_](orc::JITDylib* done) {
        IfThereIsRoom([&] { consumeError(session->orc.removeJITDylib(*done)); });
      });
  library->addToLinkOrder(session_->fallbacks);
  Check(session_->linker.add(*library, llvm::MemoryBuffer::getMemBufferCopy(object)));
  const auto entry = Check(session_->orc.lookup({library.get()}, kEntryName));
  return {library, entry.getAddress().toPtr<void*>()};
}

}  // namespace stitchjit::jit::native
