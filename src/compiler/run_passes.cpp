#include "compiler/run_passes.h"

#include <llvm/ADT/StringExtras.h>
#include <llvm/AsmParser/Parser.h>
#include <llvm/Support/SourceMgr.h>
#include <ranges>

#include "compiler/compile.h"
#include "compiler/gpu/lone_passes.h"
#include "compiler/gpu/resolve_spaces.h"
#include "compiler/ir/llvm_passes.h"
#include "compiler/ir/operation.h"
#include "compiler/lower/lower.h"
#include "compiler/passes/lone_passes.h"
#include "compiler/passes/normalize_control_flow.h"
#include "ptx/program.h"

namespace anywarp::compiler {
namespace {

template <const Form& kForm>
void validateAlone(const LoneRun& run) {
  validate(run.pipeline.module(), "the passes before it", &kForm);
}

constexpr std::array kValidators = std::to_array<LonePass>({
    {"validate-thread-ir", validateAlone<kThreadIr>},
    {"validate-addresses", validateAlone<kFlatAddresses>},
    {"validate-control-flow", validateAlone<kNormalizedControlFlow>},
    {"validate-spaces", validateAlone<kResolvedSpaces>},
});

LonePass passNamed(std::string_view name) {
  llvm::SmallVector<std::span<const LonePass>> tables{kValidators, loneCommonPasses(),
                                                      loneGpuPasses()};
  for (const BackEnd* backEnd : backEnds()) {
    tables.push_back(backEnd->lonePasses());
  }
  llvm::SmallVector<llvm::StringRef> known;
  for (const LonePass& pass : std::views::join(tables)) {
    if (pass.name == name) {
      return pass;
    }
    known.emplace_back(pass.name);
  }
  fail(Status::InvalidValue, "there is no pass '{}'. Use any of: {}.", name,
       llvm::join(known, ", "));
}

std::unique_ptr<llvm::Module> lowerOnlyKernel(const std::string& text, llvm::LLVMContext& context) {
  const ptx::Program program({text});
  if (program.kernelCount() != 1) {
    fail(Status::InvalidValue, "the file has {} kernels, and must have one", program.kernelCount());
  }
  return lowerKernel(program.slice(0).source, context).module;
}

std::unique_ptr<llvm::Module> parseThreadIr(const std::string& text, llvm::LLVMContext& context) {
  setLlvmOption("allow-incomplete-ir", true);
  llvm::SMDiagnostic problem;
  std::unique_ptr<llvm::Module> module = llvm::parseAssemblyString(text, problem, context);
  if (module == nullptr) {
    fail(Status::InvalidValue, "line {}: {}", problem.getLineNo(), problem.getMessage().str());
  }
  if (module->getDataLayoutStr().empty()) {
    module->setDataLayout(kThreadDataLayout);
  }
  describeIntrinsics(*module);
  for (llvm::Function* function : definedFunctions(*module)) {
    const auto linkage = function->getLinkage();
    makeThreadFunction(*function);
    function->setLinkage(linkage);
  }
  return module;
}

/// Looked up before each pass, as some replace it.
llvm::Function& kernelOf(llvm::Module& module) {
  auto functions = definedFunctions(module);
  if (functions.size() > 1) {
    llvm::erase_if(functions, [](const llvm::Function* each) { return each->hasLocalLinkage(); });
  }
  if (functions.size() != 1) {
    fail(Status::InvalidValue, "there must be exactly one function that is not internal");
  }
  return *functions.front();
}

}  // namespace

void runPasses(std::string_view names, const std::string& text, bool isPtx,
               const std::array<uint32_t, 3>& block) {
  setLlvmOptions();
  llvm::LLVMContext context;
  const std::unique_ptr<llvm::Module> module =
      isPtx ? lowerOnlyKernel(text, context) : parseThreadIr(text, context);
  validate(*module, "reading it");
  const Pipeline pipeline(*module, PassOptions::from(settings()));
  bool printsIr = true;
  for (const llvm::StringRef name : llvm::split(names, ',')) {
    passNamed(name).run({pipeline, kernelOf(*module), block, llvm::outs()});
    validate(*module, name);
    printsIr = !name.starts_with("print-");
  }
  if (printsIr) {
    llvm::outs() << *module;
  }
}

}  // namespace anywarp::compiler
