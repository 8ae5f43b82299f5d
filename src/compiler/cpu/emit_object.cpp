#include "compiler/cpu/emit_object.h"

#include <llvm/IR/LegacyPassManager.h>
#include <llvm/Target/TargetMachine.h>

#include "compiler/cpu/tune/warp_cost.h"
#include "compiler/ir/llvm_passes.h"
#include "compiler/link/shared_object.h"

namespace anywarp::compiler {
namespace {

/// LLVM's scheduler saves registers by finishing one register's lanes before it starts the next's.
/// In the order that we wrote, their chains overlap.
bool keepsOrder(const Pipeline& pipeline) {
  return pipeline.enabled("keep-order") &&
         llvm::any_of(definedFunctions(pipeline.module()),
                      [](const llvm::Function* each) { return hasLongChain(*each); });
}

std::string generate(llvm::Module& module, const Target& target, llvm::CodeGenFileType type) {
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  llvm::legacy::PassManager passes;
  const bool failed = target.machine().addPassesToEmitFile(passes, stream, nullptr, type);
  require(!failed, "the target can emit files");
  passes.run(module);
  return std::string(bytes);
}

}  // namespace

void useTarget(llvm::Module& module, const Target& target) {
  module.setTargetTriple(target.machine().getTargetTriple());
  module.setDataLayout(target.machine().createDataLayout());
}

void exportKernel(llvm::Function& entry, llvm::Function* resume,
                  const cpu::KernelDescriptor& descriptor) {
  static_assert(offsetof(cpu::KernelDescriptor, entry) == 0 &&
                offsetof(cpu::KernelDescriptor, resume) == sizeof(void*));
  // Padding would hold anything, and equal kernels must give equal objects.
  static_assert(std::has_unique_object_representations_v<cpu::KernelDescriptor>);
  const llvm::ArrayRef bytes(reinterpret_cast<const uint8_t*>(&descriptor), sizeof descriptor);
  llvm::Constant* value = llvm::ConstantStruct::getAnon(
      {&entry, resume != nullptr ? resume : llvm::Constant::getNullValue(entry.getType()),
       llvm::ConstantDataArray::get(entry.getContext(), bytes.drop_front(2 * sizeof(void*)))});
  auto* variable = llvm::cast<llvm::GlobalVariable>(
      entry.getParent()->getOrInsertGlobal(cpu::kDescriptorSymbol, value->getType()));
  variable->setInitializer(value);
  variable->setConstant(true);
}

std::string emitSharedObject(const Pipeline& pipeline, const Target& target) {
  setLlvmOption("enable-misched", !keepsOrder(pipeline));
  setLlvmOption("disable-post-ra", true);  // the processor orders instructions by itself
  if (pipeline.dumpsAssembly()) {
    llvm::errs() << generate(*llvm::CloneModule(pipeline.module()), target,
                             llvm::CodeGenFileType::AssemblyFile);
  }
  std::string code;
  pipeline.run("generate", [&] {
    code = generate(pipeline.module(), target, llvm::CodeGenFileType::ObjectFile);
  });
  pipeline.run("link", [&] { code = linkSharedObject(code); });
  return code;
}

}  // namespace anywarp::compiler
