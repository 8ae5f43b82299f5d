#include "compiler/amdgpu/machine.h"

#include <llvm/IR/DiagnosticHandler.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/IR/DiagnosticPrinter.h>
#include <llvm/MC/MCSubtargetInfo.h>
#include <llvm/MC/TargetRegistry.h>
#include <llvm/Support/TargetSelect.h>

#include "compiler/amdgpu/code_generation.h"
#include "compiler/ir/llvm_passes.h"
#include "compiler/link/shared_object.h"

namespace anywarp::compiler::amdgpu {
namespace {

/// What ROCr 6.3 loads.
constexpr uint32_t kCodeObjectVersion = 500;

/// An input that costs registers and setting up, unless a function promises not to read it.
struct Input {
  const char* promise;
  id::ID reader = id::not_intrinsic;
};

constexpr std::array kInputs = std::to_array<Input>({
    {"amdgpu-no-workgroup-id-y", id::amdgcn_workgroup_id_y},
    {"amdgpu-no-workgroup-id-z", id::amdgcn_workgroup_id_z},
    {"amdgpu-no-cluster-id-y", id::amdgcn_workgroup_id_y},
    {"amdgpu-no-cluster-id-z", id::amdgcn_workgroup_id_z},
    {"amdgpu-no-dispatch-ptr", id::amdgcn_dispatch_ptr},
    {"amdgpu-no-workitem-id-y"},
    {"amdgpu-no-workitem-id-z"},
    {"amdgpu-no-queue-ptr"},
    {"amdgpu-no-dispatch-id"},
    {"amdgpu-no-implicitarg-ptr"},
    {"amdgpu-no-lds-kernel-id"},
    {"amdgpu-no-flat-scratch-init"},
    {"amdgpu-no-hostcall-ptr"},
    {"amdgpu-no-heap-ptr"},
    {"amdgpu-no-multigrid-sync-arg"},
    {"amdgpu-no-default-queue"},
    {"amdgpu-no-completion-action"},
});

bool isRead(llvm::Module& module, const Input& input) {
  return input.reader != id::not_intrinsic && llvm::any_of(module, [&](const llvm::Function& each) {
           return each.getIntrinsicID() == input.reader && !each.use_empty();
         });
}

/// Normalized control flow has a block on each critical edge, and LLVM would give it a flag.
void removeEmptyEdges(llvm::Function& function) {
  for (llvm::BasicBlock& block : llvm::make_early_inc_range(function)) {
    if (block.size() == 1 && block.getSinglePredecessor() != nullptr &&
        block.getSingleSuccessor() != nullptr) {
      llvm::TryToSimplifyUncondBranchFromEmptyBlock(&block);
    }
  }
}

/// Without one, LLVM ends the process at an error.
struct ErrorCatcher : llvm::DiagnosticHandler {
  std::string first;

  bool handleDiagnostics(const llvm::DiagnosticInfo& diagnostic) override {
    if (diagnostic.getSeverity() == llvm::DS_Error && first.empty()) {
      llvm::raw_string_ostream stream(first);
      llvm::DiagnosticPrinterRawOStream printer(stream);
      diagnostic.print(printer);
    }
    return true;
  }
};

}  // namespace

Machine::Machine(const Target& target) : target_(target) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  LLVMInitializeAMDGPUAsmPrinter();
  const llvm::Triple triple("amdgcn-amd-amdhsa");
  std::string problem;
  const llvm::Target* found = llvm::TargetRegistry::lookupTarget(triple, problem);
  require(found != nullptr, "LLVM was built with AMDGPU");
  llvm::TargetOptions options;
  options.AllowFPOpFusion = llvm::FPOpFusion::Strict;
  machine_.reset(found->createTargetMachine(triple, target.name, "", options, llvm::Reloc::PIC_,
                                            std::nullopt, llvm::CodeGenOptLevel::Aggressive));
}

void Machine::adopt(llvm::Module& module) const {
  module.setTargetTriple(machine_->getTargetTriple());
  module.setDataLayout(machine_->createDataLayout());
  module.addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version", kCodeObjectVersion);
}

void Machine::describe(llvm::Module& module, const Waves& waves) const {
  for (llvm::Function* function : definedFunctions(module)) {
    function->addFnAttr("target-cpu", target_.name);
    function->addFnAttr("amdgpu-flat-work-group-size", formatted("{0},{0}", waves.workItems()));
    function->addFnAttr("uniform-work-group-size", "true");
    // Without that mode a minimum passes over any NaN, as PTX's does.
    function->addFnAttr("amdgpu-ieee", "false");
    // Flushing floats leaves the other widths alone here.
    function->removeFnAttr("denormal-fp-math");
    for (const Input& input : kInputs) {
      if (!isRead(module, input)) {
        function->addFnAttr(input.promise);
      }
    }
  }
}

void Machine::optimize(llvm::Module& module) const {
  runLlvmPasses(module,
                "early-cse<memssa>,instcombine<no-verify-fixpoint>,"
                "loop-mssa(licm<allowspeculation>),infer-alignment,early-cse,adce",
                machine_.get());
  runLlvmPasses(module, "instsimplify");
  for (llvm::Function* function : definedFunctions(module)) {
    removeEmptyEdges(*function);
  }
}

void Machine::pairFloats(llvm::Module& module) const {
  if (machine_->getMCSubtargetInfo()->checkFeatures("+packed-fp32-ops")) {
    runLlvmPasses(module, "slp-vectorizer,early-cse", machine_.get());
  }
}

void Machine::mergeAccesses(llvm::Module& module) const {
  runLlvmPasses(module, "load-store-vectorizer", machine_.get());
}

std::string Machine::generate(const Pipeline& pipeline, llvm::Module& module,
                              llvm::CodeGenFileType type) const {
  auto catcher = std::make_unique<ErrorCatcher>();
  const std::string& error = catcher->first;
  module.getContext().setDiagnosticHandler(std::move(catcher));
  llvm::SmallString<0> bytes;
  llvm::raw_svector_ostream stream(bytes);
  CodeGeneration passes({pipeline.enabled("sink-offsets"), pipeline.enabled("hoist-bases")});
  require(!machine_->addPassesToEmitFile(passes, stream, nullptr, type), "the target emits files");
  require(passes.hasBothGuards(), "the target has the passes that we guard");
  passes.run(module);
  if (!error.empty()) {
    throw Refusal(formatted("LLVM says: {}", llvm::StringRef(error).trim().str()));
  }
  return std::string(bytes);
}

std::string Machine::emitCodeObject(const Pipeline& pipeline) const {
  // We lay out the LDS ourselves.
  setLlvmOption("disable-promote-alloca-to-lds", true);
  // With it, LLVM 22.1 drops the masks from a 64-bit multiply-add of factors of 24 bits.
  setLlvmOption("amdgpu-codegenprepare-mul24", false);
  // From gfx11 on, LLVM 22.1 may commute an instruction with DPP, and so move the wrong operand.
  setLlvmOption("amdgpu-dpp-combine", target_.generation < 11);
  // Other instructions cannot reach the accumulator registers, and sums would be copied to and fro.
  setLlvmOption("amdgpu-mfma-vgpr-form", true);
  setLlvmOption("amdgpu-num-vgprs-for-wwm-alloc", CodeGeneration::kMostSpillRegisters);
  if (pipeline.dumpsAssembly()) {
    llvm::errs() << generate(pipeline, *llvm::CloneModule(pipeline.module()),
                             llvm::CodeGenFileType::AssemblyFile);
  }
  std::string code;
  pipeline.run("generate", [&] {
    code = generate(pipeline, pipeline.module(), llvm::CodeGenFileType::ObjectFile);
  });
  pipeline.run("link", [&] { code = linkSharedObject({&code, 1}); });
  return code;
}

}  // namespace anywarp::compiler::amdgpu
