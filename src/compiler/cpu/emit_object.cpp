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

/// An object with those functions and all variables. The module is left with the other functions.
/// One run of LLVM has one register allocator, and the good one is slow on a large function.
std::string generateInHaste(llvm::Module& module, const Target& target,
                            llvm::ArrayRef<llvm::Function*> hasty) {
  for (llvm::GlobalObject& object : module.global_objects()) {
    if (object.hasLocalLinkage()) {
      object.setName(object.hasName() ? object.getName().str() : "anywarp.constant");
      object.setLinkage(llvm::GlobalValue::ExternalLinkage);
      object.setVisibility(llvm::GlobalValue::HiddenVisibility);
    }
  }
  // LLVM generates nothing for what is available externally.
  const auto generateOnly = [&](bool ofHasty) {
    for (llvm::Function* function : definedFunctions(module)) {
      function->setLinkage(llvm::is_contained(hasty, function) == ofHasty
                               ? llvm::GlobalValue::ExternalLinkage
                               : llvm::GlobalValue::AvailableExternallyLinkage);
    }
  };
  generateOnly(true);
  llvm::TargetMachine& machine = target.machine();
  const llvm::CodeGenOptLevel level = machine.getOptLevel();
  machine.setOptLevel(llvm::CodeGenOptLevel::None);
  std::string object = generate(module, target, llvm::CodeGenFileType::ObjectFile);
  machine.setOptLevel(level);
  machine.setFastISel(false);
  generateOnly(false);
  llvm::for_each(hasty, std::mem_fn(&llvm::Function::deleteBody));
  for (llvm::GlobalVariable& variable : module.globals()) {
    variable.setInitializer(nullptr);
  }
  return object;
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

std::string emitSharedObject(const Pipeline& pipeline, const Target& target,
                             llvm::ArrayRef<llvm::Function*> hasty) {
  setLlvmOption("enable-misched", hasty.empty() && !keepsOrder(pipeline));
  setLlvmOption("disable-post-ra", true);  // the processor orders instructions by itself
  if (pipeline.dumpsAssembly()) {
    llvm::errs() << generate(*llvm::CloneModule(pipeline.module()), target,
                             llvm::CodeGenFileType::AssemblyFile);
  }
  std::vector<std::string> objects;
  pipeline.run("generate", [&] {
    if (!hasty.empty()) {
      objects.push_back(generateInHaste(pipeline.module(), target, hasty));
    }
    objects.push_back(generate(pipeline.module(), target, llvm::CodeGenFileType::ObjectFile));
  });
  std::string code;
  pipeline.run("link", [&] { code = linkSharedObject(objects); });
  return code;
}

}  // namespace anywarp::compiler
