#include "compiler/lower/lower.h"

#include "compiler/lower/builtins.h"
#include "compiler/lower/instruction_set.h"
#include "compiler/lower/source_lines.h"
#include "compiler/lower/subnormal_use.h"

namespace anywarp::compiler {
namespace {

using lowering::FunctionScope;
using lowering::SourceLines;
using lowering::SubnormalUse;

bool blockHasEnded(llvm::IRBuilderBase& builder) {
  return builder.GetInsertBlock()->getTerminator() != nullptr;
}

void placeLabel(FunctionScope& function, const ptx::Label& label) {
  llvm::IRBuilderBase& builder = function.builder();
  auto* block = std::get<llvm::BasicBlock*>(function.find(label.name));
  if (!blockHasEnded(builder)) {
    builder.CreateBr(block);
  }
  block->moveAfter(builder.GetInsertBlock());
  builder.SetInsertPoint(block);
}

void lowerBlock(FunctionScope& function, const ptx::Block& block, SourceLines* lines) {
  llvm::IRBuilderBase& builder = function.builder();
  function.open(block);
  for (const ptx::Statement& statement : block.statements) {
    if (const auto* instruction = std::get_if<ptx::Instruction>(&statement)) {
      if (blockHasEnded(builder)) {
        builder.SetInsertPoint(newBlock(builder));
      }
      if (lines != nullptr) {
        builder.SetCurrentDebugLocation(lines->locate(*instruction));
      }
      lowering::lowerInstruction(function, *instruction);
    } else if (const auto* label = std::get_if<ptx::Label>(&statement)) {
      placeLabel(function, *label);
    } else if (const auto* variable = std::get_if<ptx::Variable>(&statement)) {
      function.declare(*variable);
    } else if (const auto* inner = std::get_if<ptx::Block>(&statement)) {
      lowerBlock(function, *inner, lines);
    } else if (const auto* location = std::get_if<ptx::Location>(&statement);
               location != nullptr && lines != nullptr) {
      lines->moveTo(*location);
    }
  }
  function.close();
}

SubnormalUse greatestUseIn(const ptx::Block& block) {
  SubnormalUse use = SubnormalUse::Indifferent;
  for (const ptx::Statement& statement : block.statements) {
    if (const auto* instruction = std::get_if<ptx::Instruction>(&statement)) {
      use = std::max(use, lowering::subnormalUseOf(*instruction));
    } else if (const auto* inner = std::get_if<ptx::Block>(&statement)) {
      use = std::max(use, greatestUseIn(*inner));
    }
  }
  return use;
}

void define(lowering::ModuleScope& module, lowering::Global& global, SourceLines* lines) {
  const ptx::Function& syntax = *global.asFunction();
  if (!syntax.body) {
    lowering::defineBuiltin(syntax, *global.function);
    return;
  }
  FunctionScope function(module, global);
  if (lines != nullptr) {
    lines->enter(global);
  }
  lowerBlock(function, *syntax.body, lines);
  if (!blockHasEnded(function.builder())) {
    function.emitReturn();
  }
  llvm::EliminateUnreachableBlocks(*global.function);
}

}  // namespace

ThreadModule lowerKernel(const ptx::KernelSource& source, llvm::LLVMContext& context,
                         Scrutiny scrutiny) {
  auto module = std::make_unique<llvm::Module>(source.kernel, context);
  module->setDataLayout(kThreadDataLayout);
  lowering::ModuleScope scope(source, *module, scrutiny == Scrutiny::Checks);
  const bool located = scope.checked() || (scrutiny == Scrutiny::Debugger && !source.files.empty());
  const auto lines = located ? std::make_unique<SourceLines>(source, *module) : nullptr;
  llvm::Function* kernel = scope.functionOf(scope.kernel());
  kernel->setLinkage(llvm::Function::ExternalLinkage);
  SubnormalUse use = SubnormalUse::Indifferent;
  while (lowering::Global* next = scope.nextToDefine()) {
    define(scope, *next, lines.get());
    if (const std::optional<ptx::Block>& body = next->asFunction()->body) {
      use = std::max(use, greatestUseIn(*body));
    }
  }
  scope.shortAddresses().restore(scope);
  if (lines) {
    lines->finish();
  }
  return {std::move(module),         kernel,
          scope.staticSharedBytes(), use == SubnormalUse::Flushes,
          scope.sharedVariables(),   scope.dynamicSharedOffset(),
          scope.clusterAddresses(),  scope.ordersForSystem()};
}

}  // namespace anywarp::compiler
